"""The commands `noansatz nucleon …`."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from noansatz.cli import reading
from noansatz.cli.options import (
    add_command,
    add_running_arguments,
    files_named,
    given_options,
    refuse,
    running_options,
)
from noansatz.cli.presenting import present_file
from noansatz.data.errors import InputError
from noansatz.output.files import make_folder, protect_inputs

_SACHS = ["GEp", "GMp", "GEn", "GMn"]
_Q2 = [0, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1, 2, 3, 5, 10, 30]
_SOURCES = "fit (default), dipole, galster, kelly, amt, bbba05, bbba07, ye, graczyk, or a saved fit"
_WEAK = {
    "g_A": "G_A(0), which is negative",
    "M_A": "the axial mass in GeV",
    "delta_s": "the strange quarks' part of the spin",
    "mu_s": "the strange magnetic moment",
    "rho_s": "the slope of the strange G_E in tau",
    "sin2_theta_W": "the weak mixing angle",
}
# Each reaction's call, its variable besides the energy, and its options.
_REACTIONS = {
    "electron": ("rosenbluth", "theta", "target"),
    "cc": ("charged_current", "q2", "lepton", "antineutrino"),
    "nc": ("neutral_current", "q2", "target", "antineutrino"),
}
_SEED = "the same seed gives the same result (default 0)"
_NUMBERS: dict[str, Any] = {"type": float, "nargs": "+", "action": "extend"}


def register(subparsers: Any) -> None:
    """Add the command `nucleon`."""
    summary = "nucleon form factors, radii and cross sections"
    parser = subparsers.add_parser("nucleon", help=summary, description=summary)
    parser.set_defaults(run=print_table, source="fit", names=[], at=None, csv=False, json=False)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(name: str, summary: str, run: Any) -> argparse.ArgumentParser:
        made = add_command(commands, name, summary, run)
        made.add_argument("--source", default="fit", metavar="NAME", help=_SOURCES)
        return made

    table = command("table", "print form factors with their errors (the default)", print_table)
    add = table.add_argument
    add("names", nargs="*", metavar="CURVE", help="such as F1p or GA; by default the Sachs ones")
    add("--at", metavar="Q2", help="in GeV^2", **_NUMBERS)
    add("--csv", action="store_true", help="print CSV; it and JSON hold the covariance too")
    _add_weak_arguments(table)

    command("radii", "print the charge and magnetic radii", print_radii)
    command("verdict", "print chi^2 and the tensions, by experiment", print_verdict)
    _add_scattering_arguments(command("cross-section", "print cross sections", print_cross_section))

    add = command("plot", "draw the curves beside the data and other fits", plot).add_argument
    add("out", metavar="OUT", help="ends in .pdf .png .svg")
    add("--compare", nargs="*", metavar="NAME", help="other sources (default kelly ye graczyk)")

    add = command("export", "write the curves and their variations as code", export).add_argument
    add("out", metavar="OUT", help="ends in .h .hpp .f90 .py")
    add("--name", metavar="N", help="the functions' prefix; by default the name of OUT")

    _add_fit_arguments(command("fit", "repeat the global fit, or add data to it", refit))

    summary = "repeat the analysis of Graczyk, Plonski and Sulej, JHEP 09 (2010) 053"
    paper = add_command(commands, "paper", summary, repeat_paper)
    add = paper.add_argument
    add("--out", default="nucleon-paper", metavar="DIR", help="for the figures and tables")
    add("--format", default="png", choices=("png", "pdf", "svg"), help="of the figures")
    add("--starts", type=int, default=1000, metavar="N", help="for each size (default 1000)")
    add("--seed", type=int, default=0, help=_SEED)
    add_running_arguments(paper)


def _add_weak_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("weak inputs", "Each is a value, and any error.").add_argument
    for name, meaning in _WEAK.items():
        flag = "--" + name.lower().replace("_", "-")
        add(flag, dest=name, type=float, nargs="+", metavar=("VALUE", "ERROR"), help=meaning)


def _add_scattering_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    meaning = "electrons, or neutrinos by the charged or the neutral current"
    add("reaction", choices=_REACTIONS, help=meaning)
    add("--energy", required=True, metavar="E", help="of the beam, in GeV", **_NUMBERS)
    add("--theta", metavar="DEGREES", help="the electron's angle", **_NUMBERS)
    add("--q2", metavar="Q2", help="for neutrinos; without it, the total", **_NUMBERS)
    add("--target", choices=("proton", "neutron"), help="for electron and nc (default proton)")
    add("--lepton", choices=("electron", "muon", "tau"), help="for cc (default muon)")
    add("--antineutrino", action="store_true", default=None, help="for cc and nc")
    _add_weak_arguments(parser)


def _add_fit_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", required=True, metavar="FILE", help="for the fit, which --source then takes")
    meaning = "a table of your own, and what it measures, such as GEn, ratio_p or ep"
    add("--add", nargs=2, action="append", default=[], metavar=("QUANTITY", "FILE"), help=meaning)
    add("--reweight", action="store_true", help="weight the samples in place of a new fit")
    add("--threshold", type=float, metavar="T", help="the prior's scale near Q^2 = 0, in GeV^2")
    add("--samples", type=int, metavar="N", help="to draw (default 3000)")
    add("--seed", type=int, help=_SEED)
    add_running_arguments(parser)
    reading.add_arguments(parser)


def _source(arguments: argparse.Namespace, fitted: bool = False) -> Any:
    from noansatz import nucleon

    inputs = {k: v[0] if len(v) == 1 else v for k, v in given_options(arguments, *_WEAK).items()}
    found = nucleon.form_factors(arguments.source, weak=nucleon.Weak(**inputs))
    if fitted and not isinstance(found, nucleon.FittedFormFactors):
        raise InputError(f"{found.name} is a published formula, and this command needs a fit")
    return found


def _print_rows(header: list[str], rows: Any) -> None:
    from noansatz.output.summary import Table, table_text

    print(table_text(Table(tuple(header), [tuple(row) for row in rows])))


def _shown(value: float, error: float) -> str:
    from noansatz.results.rounding import with_error

    return with_error(value, error) if error > 1e-12 * abs(value) else f"{value:.6g}"


def print_table(arguments: argparse.Namespace) -> None:
    import numpy as np

    from noansatz.output.exports.points import Values, values_csv, values_json

    source, q2 = _source(arguments), np.array(arguments.at or _Q2, float)
    names = arguments.names or [name for name in _SACHS if name in source.names]
    curves = {name: source[name] for name in names}
    values = Values(curves, [q2[:, None]] * len(curves))
    if arguments.json or arguments.csv:
        sys.stdout.write((values_json if arguments.json else values_csv)(values, True))
        return
    columns = [map(_shown, values.means[name], values.errors[name], strict=True) for name in curves]
    _print_rows(["Q²/GeV²", *curves], zip(map("{:g}".format, q2), *columns, strict=True))


def print_radii(arguments: argparse.Namespace) -> None:
    from noansatz.output.plain import as_data

    source = _source(arguments)
    squares = {name: source.mean_square_radius(name) for name in _SACHS if name in source.names}
    radii = {name: source.radius(name) for name in squares if name != "GEn"}
    if arguments.json:
        print(json.dumps(as_data({"radius": radii, "mean_square_radius": squares})))
        return
    columns = [
        [_shown(found[name].value, found[name].std) if name in found else "" for name in squares]
        for found in (radii, squares)
    ]
    _print_rows(["", "r/fm", "⟨r²⟩/fm²"], zip(squares, *columns, strict=True))
    if hasattr(source, "threshold"):
        print(
            f"\nThe errors leave out the choice of --threshold, here {source.threshold:.2g} GeV²."
            "\nIn the shipped fit it moves the proton's radii by three times their error."
        )


def print_verdict(arguments: argparse.Namespace) -> None:
    _print_fit(_source(arguments, fitted=True), arguments)


def _print_fit(fitted: Any, arguments: argparse.Namespace) -> None:
    from noansatz.output.plain import as_data

    print(json.dumps(as_data(fitted.verdict)) if arguments.json else fitted)


def print_cross_section(arguments: argparse.Namespace) -> None:
    import numpy as np

    source, reaction = _source(arguments), arguments.reaction
    call, second, *choices = _REACTIONS[reaction]
    every = ("theta", "q2", "target", "lepton", "antineutrino")
    refuse(arguments, [n for n in every if n not in (second, *choices)], f"the reaction {reaction}")
    options = given_options(arguments, *every)
    if reaction == "electron" and second not in options:
        raise InputError("electron scattering needs --theta")
    axes = {"energy": arguments.energy} | (
        {second: options.pop(second)} if second in options else {}
    )
    grids = dict(zip(axes, map(np.ravel, np.meshgrid(*axes.values(), indexing="ij")), strict=True))
    found = getattr(source, call)(**grids, **options)
    parts = (
        {} if reaction == "electron" else {"vector": found.vector_error, "axial": found.axial_error}
    )
    unit = "nb/sr" if reaction == "electron" else "1e-38 cm²" + "/GeV²" * ("q2" in axes)
    if arguments.json:
        columns = grids | {"value": found.value, "error": found.std}
        columns |= {f"{name}_error": part for name, part in parts.items()}
        print(json.dumps({key: v.tolist() for key, v in columns.items()} | {"unit": unit}))
        return
    titles = {"energy": "E/GeV", "theta": "θ/degrees", "q2": "Q²/GeV²"}
    cells = [
        *(map("{:g}".format, grid) for grid in grids.values()),
        map(_shown, found.value, found.std, strict=True),
        *([f"{e:.2g}" for e in np.where(p > 1e-12 * found.value, p, 0)] for p in parts.values()),
    ]
    header = [*(titles[name] for name in axes), unit, *(f"{name} error" for name in parts)]
    _print_rows(header, zip(*cells, strict=True))


def plot(arguments: argparse.Namespace) -> None:
    protect_inputs([arguments.source, *(arguments.compare or ())], [arguments.out])
    compared = {} if arguments.compare is None else {"compare": arguments.compare}
    _source(arguments).plot(arguments.out, **compared)
    present_file(arguments)


def export(arguments: argparse.Namespace) -> None:
    protect_inputs([arguments.source], [arguments.out])
    _source(arguments, fitted=True).export(arguments.out, arguments.name)
    present_file(arguments)


def refit(arguments: argparse.Namespace) -> None:
    from noansatz import Posterior, nucleon

    inputs = [arguments.source, *(file for _, file in arguments.add), *files_named(arguments)]
    protect_inputs(inputs, [arguments.out])
    if Path(arguments.out).is_dir():
        raise InputError(f"{arguments.out} is a folder; --out takes a file, such as mine.fit")
    more = [nucleon.Measurement(q, reading.read_data(file, arguments)) for q, file in arguments.add]
    options = given_options(arguments, "threshold", "samples", "seed")
    refuse(arguments, options if arguments.reweight else (), "--reweight")
    if "samples" in options:
        options["method"] = Posterior(samples=options.pop("samples"))
    if arguments.reweight and not more:
        raise InputError("--reweight needs new data: --add QUANTITY FILE")
    make_folder(Path(arguments.out).parent)
    with running_options(arguments) as running:
        if arguments.reweight:
            fitted = _source(arguments, fitted=True).reweight(more)
        elif arguments.source == "fit":
            fitted = nucleon.fit([*nucleon.world_data(), *more], **options, **running)
        else:
            fitted = _source(arguments, fitted=True).refit(more, **options, **running)
    fitted.save(arguments.out)
    _print_fit(fitted, arguments)


def repeat_paper(arguments: argparse.Namespace) -> None:
    """Print our tables beside the paper's, and write them and the figures."""
    from noansatz.nucleon.paper.analysis import analyse
    from noansatz.nucleon.paper.comparison import as_csv, as_text, tables
    from noansatz.nucleon.paper.figures import figures
    from noansatz.output.figures import save_figure
    from noansatz.output.files import write_text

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
