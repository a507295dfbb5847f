"""The commands `noansatz events …`."""

import argparse
import json
import re
from pathlib import Path
from typing import Any

from noansatz.cli.options import (
    add_command,
    add_running_arguments,
    parsed_settings,
    running_options,
)
from noansatz.data.errors import InputError
from noansatz.output.files import make_folder, protect_inputs

_MODEL, _ONNX, _REPORT = "model.zip", "model.onnx", "report.html"
_FILES = "CSV, Parquet, HDF5 or ROOT; FILE:TABLE chooses a tree or a group"
_METHODS = (
    "blend, boosting, forest, bagging, tree, c45, cuts, knn, density, likelihood, fisher, "
    "logistic, linear, svm, network, deep, bayesian"
)
_SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}


def register(subparsers: Any) -> None:
    """Add the command `events`."""
    summary = "signal against background, and regression, on events"
    parser = subparsers.add_parser("events", help=summary, description=summary)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    compare = add_command(
        commands, "compare", "train several methods, and say whether they differ", _compare
    )
    compare.add_argument("--methods", **_SEVERAL, metavar="NAME", help=f"all, or of: {_METHODS}")
    compare.add_argument("--out", metavar="DIR", help=f"write {_REPORT} there")
    train = add_command(commands, "train", "train one method, judge it and save it", _train)
    train.add_argument("--method", default="blend", help=f"one of: {_METHODS} (default blend)")
    train.add_argument(
        "--out", required=True, metavar="DIR", help=f"write {_MODEL} and {_REPORT} there"
    )
    train.add_argument(
        "--onnx", action="store_true", help="and model-K.onnx for each fold K; needs --event"
    )
    for one in (compare, train):
        _add_reading(one)
        _add_training(one)
        _add_judging(one)
        add_running_arguments(one, checkpoint=False)

    apply = add_command(commands, "apply", "score files of any size with a saved model", _apply)
    add = apply.add_argument
    add("model", metavar="MODEL", help=f"the folder or the {_MODEL} of `train`")
    add("files", nargs="+", metavar="FILE", help=_FILES)
    add("--out", required=True, metavar="FILE", help="a .csv, .parquet, .h5 or .root file")
    add("--keep", **_SEVERAL, metavar="COLUMN", help="copy these beside the score")
    add("--select", metavar="FORMULA", help="only events for which this is true")
    add("--event", metavar="COLUMN", help="the event numbers, if not named as in training")
    add("--name", default="score", help="of the new column (default score)")
    add_running_arguments(apply, checkpoint=False)


def _add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "the events",
        "A COLUMN may be a formula, such as 'Jet_pt[1]' or 'log(size)'. "
        "Columns without a header are c1, c2 and so on.",
    ).add_argument
    add("files", nargs="*", metavar="FILE", help=_FILES)
    add("--label", metavar="COLUMN", help="1 or true for signal, such as \"kind == 's'\"")
    add("--target", metavar="COLUMN", help="the truth, for a regression")
    add("--signal", **_SEVERAL, metavar="FILE", help="files of signal, in place of a label")
    add("--background", **_SEVERAL, metavar="FILE", help="files of background")
    add(
        "--inputs",
        **_SEVERAL,
        metavar="COLUMN",
        help="or patterns, 'Jet_*'; by default all the others",
    )
    add("--exclude", **_SEVERAL, metavar="COLUMN", help="columns or patterns that are no inputs")
    add("--allow", **_SEVERAL, metavar="COLUMN", help="inputs that only seem to reveal the answer")
    add("--weight", metavar="COLUMN", help="event weights; they may be negative")
    add("--background-weight", metavar="COLUMN", help="for the background files, if it differs")
    add("--event", metavar="COLUMN", help="event numbers, by which the folds go")
    add("--select", metavar="FORMULA", help="only events for which this is true")
    add(
        "--missing",
        type=float,
        default=-999.0,
        metavar="VALUE",
        help="means missing (default -999; nan for none)",
    )


def _add_training(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("training").add_argument
    add("--folds", type=int, default=3, metavar="N", help="(default 3)")
    add(
        "--set",
        action="append",
        default=[],
        metavar="OPTION=VALUE",
        help="such as trees=500, or forest.trees=500 among several methods",
    )
    add("--tune", action="store_true", help="choose the complexity by cross-validation")
    add("--scaling", default="auto", choices=("auto", "quantile", "robust", "standard", "none"))
    add("--components", type=int, metavar="N", help="keep so many principal components")
    add("--fourier", type=int, metavar="N", help="add so many Fourier amplitudes of the inputs")
    add("--seed", type=int, default=0, help="the same seed gives the same result (default 0)")


def _add_judging(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("judging").add_argument
    add("--rejection", type=float, default=0.9, metavar="R", help="the working point (default 0.9)")
    add(
        "--efficiency",
        type=float,
        default=0.5,
        metavar="E",
        help="quote the rejection here (default 0.5)",
    )
    add(
        "--expected",
        type=float,
        nargs=2,
        metavar=("S", "B"),
        help="yields; by default the sums of weights",
    )
    add(
        "--systematic",
        type=float,
        default=0.0,
        metavar="SHARE",
        help="the background's relative uncertainty",
    )
    add("--spectators", **_SEVERAL, metavar="COLUMN", help="check that a cut does not shape these")
    add(
        "--shift",
        type=_shift,
        **_SEVERAL,
        metavar="COLUMN=BY",
        help="try a shift, such as met=5%% or eta=-0.1",
    )
    add("--data", **_SEVERAL, metavar="FILE", help="real events, to compare with the simulation")
    add("--learning-curve", action="store_true", help="the error against the training events")


def _shift(text: str) -> tuple[str, float, float]:
    if not (found := re.fullmatch(r"(.+)=([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?)(%?)", text)):
        raise argparse.ArgumentTypeError(f"write COLUMN=5% or COLUMN=-0.1, not {text!r}")
    size = float(found[2])
    return (found[1], 1 + size / 100, 0.0) if found[3] else (found[1], 1.0, size)


def _methods(names: list[str], settings: list[str]) -> dict[str, Any]:
    from noansatz.events.methods.names import as_method

    options: dict[str, dict[str, Any]] = {name: {} for name in names}
    for key, value in parsed_settings(settings).items():
        name, _, option = key.rpartition(".")
        if (name := name or (names[0] if len(names) == 1 else "")) not in options:
            raise InputError(f"write --set METHOD.{option}=…, with one of: {', '.join(names)}")
        options[name][option] = value
    return {name: as_method(name, **own) for name, own in options.items()}


def _compared(arguments: argparse.Namespace, names: list[str], outputs: list[str]) -> Any:
    """The comparison, and a call that judges it. All that can be checked is, before the work."""
    from noansatz.events import compare, read_events
    from noansatz.events.reading.sources import split_path
    from noansatz.events.reporting.findings import Questions, investigate

    def given(*keys: str) -> dict[str, Any]:
        return {key: getattr(arguments, key) for key in keys}

    if not (arguments.label or arguments.target or arguments.signal or arguments.background):
        raise InputError("say what to learn: --label, --target, or --signal and --background")
    methods = _methods(names, arguments.set)
    if arguments.out is not None:
        files = [*arguments.files, *arguments.signal, *arguments.background, *arguments.data]
        protect_inputs(
            [split_path(file)[0] for file in files], [Path(arguments.out, name) for name in outputs]
        )
    events = read_events(
        **given("files", "signal", "background", "label", "target", "inputs", "exclude", "event"),
        **given("weight", "background_weight", "select", "spectators", "missing"),
    )
    data = None
    if arguments.data:
        data = read_events(arguments.data, inputs=events.inputs, **given("select", "missing"))
    asked = given("rejection", "efficiency", "expected", "systematic", "learning_curve")
    questions = Questions(**asked, shifts=arguments.shift, data=data)
    questions.check(events)
    if arguments.out is not None:
        make_folder(arguments.out)
    options = given("folds", "allow", "tune", "scaling", "components", "fourier", "missing")
    with running_options(arguments) as running:
        comparison = compare(events, methods, random_state=arguments.seed, **options, **running)
    return comparison, lambda: investigate(comparison, questions)


def _present(found: Any, arguments: argparse.Namespace, written: list[Path]) -> None:
    from noansatz.events.reporting.summary import findings_data, findings_text

    if arguments.out is not None:
        from noansatz.events.reporting.report import write_report

        written = [*written, Path(arguments.out, _REPORT)]
        write_report(found, written[-1], arguments.command_line)
    files = list(map(str, written))
    if arguments.json:
        print(json.dumps(findings_data(found) | {"files": files}))
    else:
        print(findings_text(found) + f"\n\nWrote {', '.join(files)}" * bool(files))


def _compare(arguments: argparse.Namespace) -> None:
    from noansatz.events.comparing import USUAL_CLASSIFIERS, USUAL_REGRESSORS
    from noansatz.events.methods.names import names_for

    names = [name for text in arguments.methods for name in text.split(",")]
    if names == ["all"]:
        names = names_for(is_binary=not arguments.target)
    usual = USUAL_REGRESSORS if arguments.target else USUAL_CLASSIFIERS
    _present(_compared(arguments, names or list(usual), [_REPORT])[1](), arguments, [])


def _train(arguments: argparse.Namespace) -> None:
    from noansatz.events.folds import check_export

    if arguments.onnx:
        check_export(arguments.event or None)
    comparison, judge = _compared(arguments, [arguments.method], [_MODEL, _REPORT])
    model, written = comparison.entries[arguments.method].model, [Path(arguments.out, _MODEL)]
    model.save(written[0])  # First, so that nothing later can lose the training.
    if arguments.onnx:
        written += model.export(Path(arguments.out, _ONNX))
    _present(judge(), arguments, written)


def _apply(arguments: argparse.Namespace) -> None:
    from noansatz.events import apply, load

    path = Path(arguments.model)
    path = path / _MODEL if path.is_dir() else path
    protect_inputs([path], [arguments.out])
    options = {key: getattr(arguments, key) for key in ("keep", "select", "event", "name")}
    with running_options(arguments) as running:
        count = apply(load(path), arguments.files, arguments.out, **options, **running)
    result = {"events": count, "files": [arguments.out]}
    print(json.dumps(result) if arguments.json else f"Wrote {count:,} scores to {arguments.out}")
