"""The options that the commands which fit have in common."""

import argparse
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from noansatz.data.errors import InputError
from noansatz.data.extras import optional

_SCALES = ("auto", "linear", "log")


def add_command(subparsers: Any, name: str, summary: str, run: Any) -> argparse.ArgumentParser:
    """A command that calls `run(arguments)`, and has `--json`."""
    parser = subparsers.add_parser(name, help=summary, description=summary)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=run)
    return parser


def point(text: str) -> tuple[float, ...]:
    """One x, with commas between its columns."""
    try:
        return tuple(map(float, text.split(",")))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number") from None


def add_points_argument(parser: argparse.ArgumentParser, required: bool) -> None:
    meaning = "the points; write 1,2 for an x with two columns"
    parser.add_argument(
        "--at", type=point, nargs="+", action="extend", required=required, metavar="X", help=meaning
    )


def points_for(curve: Any, given: list[tuple[float, ...]]) -> Any:
    """The (n, columns) points of `--at`."""
    if {len(one) for one in given} != {curve.columns}:
        example = " ".join(",".join(digit * curve.columns) for digit in "12")
        raise InputError(f"x has {curve.columns} column(s) here: write --at {example}")
    return curve.points(given)[0]


def _fixed_value(text: str) -> tuple[tuple[float, ...], float]:
    where, _, value = text.partition("=")
    try:
        return point(where), float(value)
    except ValueError, argparse.ArgumentTypeError:
        raise argparse.ArgumentTypeError(f"write X=VALUE, such as 0=1, not {text!r}") from None


def add_fit_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of the function, of the method and of running."""
    add = parser.add_argument_group("what is known of the function").add_argument
    add(
        "--fix",
        type=_fixed_value,
        action="append",
        metavar="X=VALUE",
        help="an exact value; repeat it for several",
    )
    add("--positive", action="store_true", default=None, help="above zero everywhere")
    add("--domain", type=float, nargs=2, metavar=("LOW", "HIGH"), help="where it is defined")
    add("--factor", metavar="FORMULA", help="a known factor, such as '(1 + x/0.71)**-2'")
    add("--baseline", metavar="FORMULA", help="a known term, added to it")
    add("--x-scale", choices=_SCALES, help="by default the data weigh both scales")
    add("--y-scale", choices=_SCALES, help="likewise; log implies --positive")
    add("--x-floor", type=float, metavar="X", help="below this, a logarithmic x turns linear")
    add = parser.add_argument_group("the method").add_argument
    add("--method", default="posterior", help="posterior (default), evidence, replicas, gaussian")
    add(
        "--set",
        action="append",
        default=[],
        metavar="OPTION=VALUE",
        dest="method_options",
        help="an option of the method, such as samples=4000 or hidden=[1,2,3]",
    )
    add("--seed", type=int, default=0, help="the same seed gives the same result (default 0)")
    add_running_arguments(parser)


def add_running_arguments(parser: argparse.ArgumentParser, checkpoint: bool = True) -> None:
    """Add the options that say where work runs. They never change a result."""
    add = parser.add_argument_group("running").add_argument
    add("--workers", type=int, metavar="N", help="threads; by default one for each core")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster of this scheduler")
    if checkpoint:
        add("--checkpoint", metavar="DIR", help="keep finished work there, and resume from it")
    parser.set_defaults(checkpoint=None)


@contextmanager
def fit_options(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """The keywords of `fit` for what `add_fit_arguments` declared."""
    options = {**_function_options(arguments), "method": _method(arguments), "seed": arguments.seed}
    with running_options(arguments) as running:
        yield options | running


@contextmanager
def running_options(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """The keywords for what `add_running_arguments` declared. A cluster is left afterwards."""
    options = given_options(arguments, "workers", "checkpoint")
    if arguments.scheduler is None:
        yield options
        return
    distributed = optional("distributed", "cluster", "--scheduler")
    try:
        client = distributed.Client(arguments.scheduler, set_as_default=False)
    except (OSError, ValueError) as problem:
        raise InputError(f"no Dask scheduler at {arguments.scheduler}: {problem}") from None
    with client:
        yield options | {"executor": client.get_executor(pure=False)}


def files_named(arguments: argparse.Namespace) -> list[str]:
    """The files that the reading options name, such as a covariance."""
    values = (value for key, value in vars(arguments).items() if key.startswith("read_"))
    return [value for value in values if isinstance(value, str) and os.path.exists(value)]


def given_options(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the named options that were given."""
    return {n: value for n in names if (value := getattr(arguments, n, None)) is not None}


def refuse(arguments: argparse.Namespace, names: Iterable[str], use: str) -> None:
    """Refuse options that would have no effect."""
    for name, value in given_options(arguments, *names).items():
        if value is not False:
            raise InputError(f"--{name} does not apply to {use}")


def _function_options(arguments: argparse.Namespace) -> dict[str, Any]:
    from noansatz.cli.formulas import parse_formula

    options = given_options(arguments, "positive", "domain", "x_scale", "y_scale", "x_floor")
    for name, text in given_options(arguments, "factor", "baseline").items():
        options[name] = parse_formula(text, {})
    return options | ({"fix": fixed_values(arguments.fix)} if arguments.fix else {})


def fixed_values(pairs: list[tuple[tuple[float, ...], float]]) -> dict[Any, float]:
    """A function's `fix`, from (x, value) pairs."""
    if len(dict(pairs)) < len(set(pairs)):
        raise InputError("two different values are fixed at one x")
    return dict(pairs)


def _method(arguments: argparse.Namespace) -> Any:
    return method_with(arguments.method, parsed_settings(arguments.method_options))


def parsed_settings(texts: list[str]) -> dict[str, Any]:
    """The options of `--set`."""
    options = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"write --set OPTION=VALUE, such as samples=4000, not {text!r}")
        options[key.replace("-", "_")] = _literal(value)
    return options


def _literal(text: str) -> Any:
    """A value as a run card or Python would write it, or else a word."""
    import ast
    import tomllib

    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text}")["value"]
    with suppress(ValueError, SyntaxError, TypeError):
        return ast.literal_eval(text)
    return text


def method_with(given: Any, options: dict[str, Any]) -> Any:
    """A method, or the method of a name, with options as TOML gives them."""
    from dataclasses import fields, replace

    from noansatz.api.fitting import as_method
    from noansatz.data.errors import one_of

    method: Any = as_method(given)
    name = method.name
    known = [field.name for field in fields(method)]
    for key, value in options.items():
        one_of(f"option of the {name} method", key, known)
        if isinstance(getattr(method, key), bool) and not isinstance(value, bool):
            raise InputError(f"{key} must be true or false, not {value!r}")
    try:
        return replace(
            method, **{k: tuple(v) if isinstance(v, list) else v for k, v in options.items()}
        )
    except TypeError as problem:
        raise InputError(f"the {name} method cannot take {options}: {problem}") from None
