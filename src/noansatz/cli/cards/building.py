"""From a run card to a checked problem."""

import keyword
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from noansatz.cli.cards.schema import CARD
from noansatz.cli.cards.stages import Stages, parsed
from noansatz.cli.formulas import BUILT_IN, Operator, parse_formula
from noansatz.cli.options import fixed_values, method_with
from noansatz.data.errors import InputError
from noansatz.data.paths import as_path
from noansatz.data.readers.options import Options
from noansatz.data.readers.read import read
from noansatz.methods.base import Method
from noansatz.model.expressions import Expression
from noansatz.model.observations import Exactly, Observation
from noansatz.model.problem import Problem
from noansatz.model.support import generic_state
from noansatz.model.unknowns import Function, Parameter

_MATRIX_OPTIONS = [one.name for one in fields(Options) if one.metadata["kind"] == "matrix"]


@dataclass(frozen=True)
class Card:
    """A run card that passed every check. `files` are all that it reads, and itself."""

    problem: Problem
    method: Method
    seed: int
    results: dict[str, Expression]
    files: list[Path]
    text: str


def read_card(path: str) -> Card:
    """The card, or one message with all of its faults that can be told apart."""
    text, table = parsed(path)
    return _Builder(as_path(path), table).card(text)


class _Builder(Stages):
    """Builds the parts of a general card."""

    def __init__(self, path: Path, table: dict[str, Any]) -> None:
        super().__init__(path, table, CARD)
        self._names: dict[str, Any] = {}

    def card(self, text: str) -> Card:
        self._end_stage()
        with self._at("method"):
            method = method_with(*self._method_entry("posterior"))
        self._declare("parameters", lambda name, entry: Parameter(name, **entry))
        self._end_stage()
        self._table.setdefault("functions", {} if "parameters" in self._table else {"f": {}})
        self._declare("functions", self._function)
        self._declare("operators", self._operator)
        self._end_stage()
        problem = Problem(
            self._each("data", self._table["data"], self._observation),
            self._each("constraints", self._table.get("constraints", ()), self._constraint),
        )
        results = {}
        for name, formula in self._table.get("results", {}).items():
            with self._at(f"results.{name}"):
                results[name] = self._result(formula)
        self._end_stage()
        with self._at("the fit"):
            generic_state(problem)
            self._require_used(problem)
        self._end_stage()
        return Card(problem, method, self._table.get("seed", 0), results, self._files, text)

    def _declare(self, section: str, build: Callable[[str, dict[str, Any]], Any]) -> None:
        for name, entry in self._table.get(section, {}).items():
            with self._at(f"{section}.{name}"):
                if not name.isidentifier() or keyword.iskeyword(name):
                    raise InputError("formulas cannot use this name; choose one such as g or F_2")
                if name in self._names or name in BUILT_IN:
                    raise InputError("this name is taken; choose another")
                self._names[name] = build(name, entry)

    def _function(self, name: str, entry: dict[str, Any]) -> Function:
        options = dict(entry)
        for key in options.keys() & {"factor", "baseline"}:
            options[key] = parse_formula(str(options[key]), self._names)
        options["fix"] = fixed_values([(tuple(x), value) for *x, value in entry.get("fix", ())])
        return Function(name, **options)

    def _operator(self, name: str, entry: dict[str, Any]) -> Operator:
        matrix = self._array(entry["matrix"], "the matrix")
        if "grid" not in entry:
            return Operator(matrix)
        grid = self._array(entry["grid"], "the grid")
        grid = grid.ravel() if grid.size == matrix.shape[-1] else grid
        if len(grid) != matrix.shape[-1]:
            raise InputError(
                f"the matrix has {matrix.shape[-1]} columns, but the grid has {len(grid)} points"
            )
        return Operator(matrix, grid)

    def _observation(self, entry: dict[str, Any]) -> Observation:
        options = {key: value for key, value in entry.items() if key not in ("file", "prediction")}
        for key in _MATRIX_OPTIONS:
            # Other text is a table of the source. A file in the working folder never counts.
            name = options.get(key)
            if isinstance(name, str) and any(
                (folder / as_path(name)).is_file() for folder in (self._folder, Path())
            ):
                options[key] = self._file(name)
        data = read(self._file(entry["file"]), **options)
        if "prediction" not in entry and len(self._table["functions"]) != 1:
            raise InputError('say which prediction describes these data: prediction = "..."')
        formula = entry.get("prediction", next(iter(self._table["functions"]), ""))
        try:
            prediction = parse_formula(formula, self._names)
        except InputError:
            # Such as f(x[0]) or x * (K @ f), which are values at the data's own x, not curves.
            if data.x is None or data.bins is not None:
                raise
            prediction = parse_formula(formula, self._names, data.x)
        return Observation(prediction, data)

    def _constraint(self, entry: dict[str, Any]) -> Exactly:
        return Exactly(parse_formula(entry["prediction"], self._names), entry["value"])

    def _result(self, formula: str) -> Expression:
        result = parse_formula(formula, self._names)
        if result.is_curve:
            raise InputError("a result is a value, such as f(1) or integral(f, 0, 1), not a curve")
        return result

    def _require_used(self, problem: Problem) -> None:
        used = {f.name for f in problem.functions} | {p.name for p in problem.layout.parameters}
        for section in ("functions", "parameters"):
            unused = [name for name in self._table.get(section, ()) if name not in used]
            self._faults += [f"{section}.{name}: no prediction uses it" for name in unused]
