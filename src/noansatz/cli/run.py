"""The command `run`."""

import argparse
from typing import Any

from noansatz.cli import options, presenting
from noansatz.data.errors import InputError


def register(subparsers: Any) -> None:
    summary = "fit the data sets, functions and operators of a run card"
    parser = options.add_command(subparsers, "run", summary, run)
    parser.add_argument("card", metavar="CARD", help="a TOML file")
    presenting.add_out_argument(parser)
    parser.add_argument("--check", action="store_true", help="check the card, and stop")
    options.add_running_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from noansatz.api.fitting import fit
    from noansatz.cli.cards.building import read_card
    from noansatz.cli.cards.stages import parsed

    if "partons" in parsed(arguments.card)[1]:
        from noansatz.cli.partons import run_card

        run_card(arguments)
        return
    card = read_card(arguments.card)
    problem = card.problem
    if arguments.check:
        names = [function.name for function in problem.functions]
        presenting.approve(arguments, problem.points, problem.names, names)
        return
    presenting.prepare_folder(arguments, card.files)
    described: dict[str, Any] = {
        "constraints": problem.constraints,
        "method": card.method,
        "seed": card.seed,
    }
    with options.running_options(arguments) as running:
        result = fit(problem.observations, **(described | running))
    results, faults = {}, []
    for name, formula in card.results.items():
        try:
            results[name] = result.predict(formula)
        except InputError as fault:  # The fit and the other results are still wanted.
            faults.append(f"results.{name}: {fault}")
    presenting.present(result, arguments, results, card.text)
    if faults:
        raise InputError("\n".join(faults))
