"""Run the benchmarks: `python -m benchmarks [NAME ...]`."""

import sys
from importlib import import_module
from pathlib import Path

SOURCES = sorted(Path(__file__).parent.glob("[a-z]*.py"))
NAMES = [path.stem for path in SOURCES if "\ndef main(" in path.read_text(encoding="utf-8")]

if __name__ == "__main__":
    chosen, sys.argv[1:] = sys.argv[1:] or NAMES, []
    if unknown := set(chosen) - set(NAMES):
        sys.exit(f"unknown benchmark {unknown.pop()}; the choices are: {', '.join(NAMES)}")
    for name in chosen:
        print(f"\n== {name}", flush=True)
        import_module(f"benchmarks.{name}").main()
