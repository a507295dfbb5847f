PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin

.PHONY: demo test test-slow lint docs gallery benchmark

demo: .venv/has-core
	$(BIN)/python examples/demo.py

test: .venv/has-test
	$(BIN)/pytest -q -n auto

test-slow: .venv/has-test .venv/has-benchmarks
	$(BIN)/pytest -q -n auto -m slow

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-docs
	$(BIN)/mkdocs build --strict

gallery: .venv/has-core
	sed -n '/^```python$$/,/^```$$/{/^```/!p;}' docs/gallery.md | (cd docs/images && ../../$(BIN)/python -)

benchmark: .venv/has-benchmarks
	$(BIN)/python -m benchmarks $(ONLY)

.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

.venv/has-core: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/has-%: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@
