"""The command `export`."""

import argparse
from pathlib import Path
from typing import Any

from noansatz.cli import options, presenting
from noansatz.data.errors import one_of
from noansatz.output.files import protect_inputs

_FIGURES = (".pdf", ".png", ".svg")


def register(subparsers: Any) -> None:
    summary = "write a saved fit as code, a table, a figure or a report"
    parser = options.add_command(subparsers, "export", summary, run)
    add = parser.add_argument
    presenting.add_fit_argument(parser)
    add("out", metavar="OUT", help="ends in .h .hpp .f90 .py .csv .json .tex .pdf .png .svg .html")
    add("--name", metavar="N", help="of the function in code; by default that of OUT")
    add("--function", metavar="NAME", help="one function; by default all")
    add("--range", type=float, nargs=2, metavar=("LOW", "HIGH"), help="of x")
    options.add_points_argument(parser, required=False)
    add("--formula", action="store_true", help="for LaTeX, a formula in place of a table")


def run(arguments: argparse.Namespace) -> None:
    from noansatz.api.loading import load
    from noansatz.output.exports.exporting import SUFFIXES

    known = (*SUFFIXES, *_FIGURES, ".html")
    suffix = one_of("kind of export", Path(arguments.out).suffix.lower(), known)
    protect_inputs([arguments.fit], [arguments.out])
    fit = curve = load(arguments.fit)
    functions = {function.name: fit[function] for function in fit.functions}
    if arguments.function is not None:
        curve = functions[one_of("function", arguments.function, functions)]
    if suffix == ".html":
        options.refuse(arguments, ["name", "at", "formula", "function", "range"], arguments.out)
        fit.report(arguments.out)
    elif suffix in _FIGURES:
        options.refuse(arguments, ["name", "at", "formula"], arguments.out)
        curve.plot(arguments.out, x_range=arguments.range)
    else:
        first = functions.get(arguments.function) or next(iter(functions.values()), fit)
        x = None if arguments.at is None else options.points_for(first, arguments.at)
        choices = {"x": x, "x_range": arguments.range, "formula": arguments.formula}
        curve.export(arguments.out, arguments.name, **choices)
    presenting.present_file(arguments)
