"""The commands `noansatz partons …`, and the running of a parton card."""

import argparse
import json
from pathlib import Path
from typing import Any

from noansatz.cli import presenting
from noansatz.cli.options import add_command, given_options, running_options
from noansatz.data.errors import InputError
from noansatz.output.files import protect_inputs

_SET = "noansatz_fit"
_THEORY = {
    "order": (int, "0 is LO, 1 NLO and 2 NNLO (default 2)"),
    "alpha_s": (float, "at the Z mass (default 0.118)"),
    "bottom_threshold": (float, "over the bottom mass (default 1)"),
    "nodes": (int, "of EKO's grid in x (default 50)"),
    "lowest_x": (float, "of that grid (default 2e-7)"),
}
_KNOTS = {
    "scales": (int, "the number of knots in Q (default 40)"),
    "highest_scale": (float, "in GeV (default 10000)"),
}


def register(subparsers: Any) -> None:
    """Add the command `partons`."""
    summary = "parton distributions: χ², FK tables and LHAPDF sets"
    about = f"{summary}. To fit them: noansatz run CARD"
    parser = subparsers.add_parser("partons", help=summary, description=about)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    add = add_command(commands, "chi2", "χ² of a set on the data of a card", chi2).add_argument
    add("card", metavar="CARD", help="a run card with a section [partons]")
    sources = "an LHAPDF folder, a saved fit or a folder of --out; by default the reference"
    add("set", metavar="SET", nargs="?", help=sources)

    writing = add_command(commands, "lhapdf", "write a saved fit as an LHAPDF set", lhapdf)
    presenting.add_fit_argument(writing)
    writing.add_argument("out", metavar="DIR", help="its last part names the set")
    writing.add_argument("--evolve", action="store_true", help="to all scales, by EKO")

    making = add_command(commands, "table", "evolve a PineAPPL grid into an FK table", table)
    making.add_argument("grid", metavar="GRID")
    making.add_argument("out", metavar="OUT", help="such as NAME.pineappl.lz4")
    making.add_argument("--scale", type=float, default=1.65, help="of the fit (default 1.65 GeV)")
    for command, options in ((writing, _THEORY | _KNOTS), (making, _THEORY)):
        add = command.add_argument_group("the theory").add_argument
        for name, (kind, meaning) in options.items():
            add(f"--{name.replace('_', '-')}", type=kind, metavar="N", help=meaning)
        add("--masses", type=float, nargs=3, metavar=("C", "B", "T"), help="pole masses in GeV")


def run_card(arguments: argparse.Namespace) -> None:
    """`noansatz run`, for a card with a section `partons`."""
    from noansatz import partons
    from noansatz.cli.cards.partons import read_parton_card
    from noansatz.partons.lhapdf import require_free
    from noansatz.partons.model import FUNCTIONS

    card = read_parton_card(arguments.card)
    if arguments.check:
        names = [one.name for one in card.sets]
        presenting.approve(arguments, sum(map(len, card.sets)), names, list(FUNCTIONS))
        return
    folders = [] if arguments.out is None else [require_free(Path(arguments.out, _SET))]
    protect_inputs(card.files, folders)
    presenting.prepare_folder(arguments, card.files)
    with running_options(arguments) as running:
        fit = partons.fit(card.sets, **card.options, **running)
    for folder in folders:
        fit.write_lhapdf(folder)
    presenting.present(fit, arguments, {}, card.text, map(str, folders))


def chi2(arguments: argparse.Namespace) -> None:
    from noansatz import partons
    from noansatz.cli.cards.partons import read_parton_card
    from noansatz.output.summary import table_text
    from noansatz.partons.summary import chi2_table

    card = read_parton_card(arguments.card)
    chosen = card.options.get("reference")
    if arguments.set is not None:
        path = Path(arguments.set)
        is_set = (path / f"{path.resolve().name}.info").exists()
        if not is_set and (saved := path / presenting.SAVED).exists():
            path = saved
        chosen = (partons.read_lhapdf if path.is_dir() else partons.load)(path)
    if chosen is None:
        raise InputError("the card has no reference: name an LHAPDF folder or a saved fit")
    if arguments.json:
        print(json.dumps(partons.chi2(card.sets, chosen)))
    else:
        print(table_text(chi2_table(card.sets, {"χ²/N": chosen})))


def lhapdf(arguments: argparse.Namespace) -> None:
    from noansatz import partons

    fit = partons.load(arguments.fit)
    fit.write_lhapdf(arguments.out, evolve=arguments.evolve, theory=_theory(arguments))
    _say_written(arguments)


def table(arguments: argparse.Namespace) -> None:
    from noansatz import partons

    partons.make_table(arguments.grid, arguments.out, _theory(arguments), arguments.scale)
    _say_written(arguments)


def _theory(arguments: argparse.Namespace) -> Any:
    from noansatz.partons import Theory

    return Theory(**given_options(arguments, *_THEORY, *_KNOTS, "masses"))


def _say_written(arguments: argparse.Namespace) -> None:
    print(json.dumps({"files": [arguments.out]}) if arguments.json else f"Wrote {arguments.out}")
