"""The command `closure`."""

import argparse
import json
from typing import Any

from noansatz.cli import options, presenting, reading


def register(subparsers: Any) -> None:
    """Add the command `closure`."""
    summary = "test whether the bands are right for data at these points, with these errors"
    parser = options.add_command(subparsers, "closure", summary, run)
    parser.add_argument("file", metavar="FILE", help="the data")
    add = parser.add_argument_group("the test").add_argument
    add("--truth", metavar="FORMULA", help="such as 'exp(-x)'; by default, samples of the fit")
    add("--trials", type=int, default=50, metavar="N", help="noisy copies to fit (default 50)")
    add("--level", type=int, default=2, choices=(0, 1, 2), help="2 (default) is as in a real fit")
    add("--plot", metavar="FILE", help="draw the outcome: .png, .pdf or .svg")
    options.add_fit_arguments(parser)
    reading.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """Run the test, and print its outcome."""
    from noansatz.api.closure import closure
    from noansatz.cli.formulas import parse_formula
    from noansatz.output.closure import closure_data
    from noansatz.output.files import protect_inputs

    if arguments.plot:
        from noansatz.output.figures import figure_format

        figure_format(arguments.plot)
        protect_inputs([arguments.file, *options.files_named(arguments)], [arguments.plot])
    data = reading.read_data(arguments.file, arguments)
    truth = None if arguments.truth is None else parse_formula(arguments.truth, {})
    with options.fit_options(arguments) as chosen:
        outcome = closure(data, truth, trials=arguments.trials, level=arguments.level, **chosen)
    presenting.print_if_read(json.dumps(closure_data(outcome)) if arguments.json else outcome)
    if arguments.plot:
        outcome.plot(arguments.plot)
