"""The command `eval`."""

import argparse
import sys
from typing import Any

from noansatz.cli import options, presenting
from noansatz.data.errors import InputError, unknown_name


def register(subparsers: Any) -> None:
    parser = options.add_command(subparsers, "eval", "print a saved fit's value and error", run)
    presenting.add_fit_argument(parser)
    options.add_points_argument(parser, required=True)
    parser.add_argument("--function", metavar="NAME", help="one function; by default all")
    parser.add_argument("--derivative", type=int, default=0, metavar="ORDER", help="by x")
    parser.add_argument("--covariance", action="store_true", help="add that between the points")


def run(arguments: argparse.Namespace) -> None:
    from noansatz.output.exports.points import Values, values_csv, values_json
    from noansatz.output.saving.archive import read_parts
    from noansatz.results.curve import Curve

    distribution, known, support = read_parts(arguments.fit, "distribution", "functions", "support")
    functions = [f for f in known if arguments.function in (None, f.name)]
    if not known:
        raise InputError(f"{arguments.fit} holds parameters alone, and no function of x")
    if not functions:
        raise unknown_name("function", arguments.function, [f.name for f in known])
    curves = {f.name: Curve(distribution, f).derivative(arguments.derivative) for f in functions}
    values = Values(curves, [options.points_for(curve, arguments.at) for curve in curves.values()])
    for function in functions:
        _note_extrapolation(function, support[function.name], values.points[function.name])
    sys.stdout.write((values_json if arguments.json else values_csv)(values, arguments.covariance))


def _note_extrapolation(function: Any, support: Any, points: Any) -> None:
    import numpy as np

    known = np.vstack([*support, *(point for point, _ in function.fix)])
    beyond = ((points < known.min(axis=0)) | (points > known.max(axis=0))).any(axis=1)
    if beyond.any():
        print(
            f"noansatz: {function.name!r} is extrapolated beyond the data at {beyond.sum()} of "
            f"{len(points)} points",
            file=sys.stderr,
        )
