"""What `fit` and `run` print, and the folder that they fill."""

import argparse
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from noansatz.data.paths import as_path
from noansatz.output.files import FilePath, make_folder, protect_inputs

if TYPE_CHECKING:
    from noansatz.api.result import Fit
    from noansatz.results.estimate import Estimate

_FILES = SAVED, _TABLE, _PLOT, _REPORT = "result.fit", "curve.csv", "plot.pdf", "report.html"


def add_out_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", help=f"write {', '.join(_FILES)} there")


def add_fit_argument(parser: argparse.ArgumentParser) -> None:
    def file(path: str) -> str:
        return os.path.join(path, SAVED) if os.path.isdir(path) else path

    parser.add_argument("fit", type=file, metavar="FIT", help="a saved fit, or a folder of --out")


def prepare_folder(arguments: argparse.Namespace, inputs: Iterable[FilePath]) -> None:
    """Make the folder of `--out` before the work, so that a bad one costs nothing."""
    if arguments.out is not None:
        protect_inputs(inputs, [Path(arguments.out, name) for name in _FILES])
        make_folder(arguments.out)


def approve(arguments: argparse.Namespace, points: int, sets: list[str], names: list[str]) -> None:
    """Print the answer to `--check`."""
    text = f"The card is in order: {points} points in {', '.join(sets)}."
    facts = {"points": points, "sets": sets, "functions": names}
    print(json.dumps(facts) if arguments.json else text)


def print_if_read(text: object) -> None:
    """For text that comes before files: they are still wanted if a reader like `head` has left."""
    with suppress(BrokenPipeError):
        print(text)


def present_file(arguments: argparse.Namespace) -> None:
    """What `--json` says of the one file that a command wrote."""
    if arguments.json:
        print(json.dumps({"file": arguments.out, "bytes": as_path(arguments.out).stat().st_size}))


def present(
    fit: Fit,
    arguments: argparse.Namespace,
    results: Mapping[str, Estimate],
    card: str | None = None,
    written_already: Iterable[str] = (),
) -> None:
    """Print the verdict, and write the files of `--out`."""
    from noansatz.output.plain import as_data
    from noansatz.output.summary import estimates_table, table_text

    fit.origin = fit.origin._replace(command=arguments.command_line, card=card)
    if not arguments.json:
        print_if_read(fit)
        if results:
            print_if_read(f"\n{table_text(estimates_table('result', results))}")
    written = [] if arguments.out is None else _write(fit, Path(arguments.out), results)
    written += written_already
    if arguments.json:
        print(json.dumps(as_data(fit.verdict) | as_data({"results": results, "files": written})))
    elif written:
        print(f"\nWrote {', '.join(written)}")


def _write(fit: Fit, folder: Path, results: Mapping[str, Estimate]) -> list[str]:
    fit.save(folder / SAVED)
    # Curves of several variables have no natural grid.
    has_table = {fit[function].columns for function in fit.functions} == {1}
    if has_table:
        fit.export(folder / _TABLE)
    fit.plot(folder / _PLOT)
    fit.report(folder / _REPORT, results=results)
    return [str(folder / name) for name in _FILES if has_table or name != _TABLE]
