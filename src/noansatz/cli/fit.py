"""The command `fit`."""

import argparse
from itertools import combinations
from typing import Any

from noansatz.cli import options, presenting, reading
from noansatz.data.errors import InputError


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
    from noansatz.data.together import are_same

    data = [reading.read_data(path, arguments) for path in arguments.files]
    for (path, one), (other_path, other) in combinations(
        zip(arguments.files, data, strict=True), 2
    ):
        if path == other_path or are_same(one, other):
            raise InputError(f"{path} and {other_path} hold the same data, which would count twice")
    with options.fit_options(arguments) as chosen:
        presenting.prepare_folder(arguments, [*arguments.files, *options.files_named(arguments)])
        result = fit(data, **chosen)
    presenting.present(result, arguments, {})
