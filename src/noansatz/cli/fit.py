"""The command `fit`."""

import argparse
from typing import Any

from noansatz.cli import options, presenting, reading


def register(subparsers: Any) -> None:
    parser = options.add_command(subparsers, "fit", "fit a curve, and print the verdict", run)
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="the data; several files measure one function"
    )
    presenting.add_out_argument(parser)
    options.add_fit_arguments(parser)
    reading.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from noansatz.api.fitting import fit

    data = [reading.read_data(path, arguments) for path in arguments.files]
    with options.fit_options(arguments) as chosen:
        presenting.prepare_folder(arguments, [*arguments.files, *options.files_named(arguments)])
        result = fit(data, **chosen)
    presenting.present(result, arguments, {})
