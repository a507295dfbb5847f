"""The commands `noansatz nucleon …`."""

import argparse
import json
from typing import Any

from noansatz.cli.options import add_command, add_running_arguments, running_options


def register(subparsers: Any) -> None:
    """Add the command `nucleon`."""
    summary = "the electromagnetic form factors of the nucleon"
    parser = subparsers.add_parser("nucleon", help=summary, description=summary)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    summary = "repeat the analysis of Graczyk, Plonski and Sulej, JHEP 09 (2010) 053"
    paper = add_command(commands, "paper", summary, repeat_paper)
    add = paper.add_argument
    add("--out", default="nucleon-paper", metavar="DIR", help="for the figures and tables")
    add("--format", default="png", choices=("png", "pdf", "svg"), help="of the figures")
    add("--starts", type=int, default=1000, metavar="N", help="for each size (default 1000)")
    add("--seed", type=int, default=0, help="the same seed gives the same result (default 0)")
    add_running_arguments(paper)


def repeat_paper(arguments: argparse.Namespace) -> None:
    """Print our tables beside the paper's, and write them and the figures."""
    from noansatz.nucleon.paper.analysis import analyse
    from noansatz.nucleon.paper.comparison import as_csv, as_text, tables
    from noansatz.nucleon.paper.figures import figures
    from noansatz.output.figures import save_figure
    from noansatz.output.files import make_folder, write_text

    folder = make_folder(arguments.out)
    with running_options(arguments) as running:
        analysis = analyse(arguments.starts, seed=arguments.seed, **running)
    found = tables(analysis)
    for name, rows in found.items():
        write_text(folder / f"{name}.csv", as_csv(rows))
    for name, figure in figures(analysis):
        save_figure(figure, folder / f"{name}.{arguments.format}")
    closing = f"\n\nThe figures and tables are in {folder}."
    print(json.dumps(found) if arguments.json else as_text(found) + closing)
