"""The program `noansatz`."""

import argparse
import atexit
import gc
import io
import os
import re
import shlex
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from typing import Any, NoReturn

from noansatz.data.errors import InputError
from noansatz.version import __version__

# Each command's module has `register`, and imports what is slow only when the command runs.
_COMMANDS = {
    "fit": "fit",
    "show": "reading",
    "eval": "evaluate",
    "export": "export",
    "run": "run",
    "closure": "closure",
    "nucleon": "nucleon",
    "events": "events",
    "partons": "partons",
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        # Otherwise argparse takes the -1e-3 of `--at -1e-3` for an option.
        self._negative_number_matcher = re.compile(r"-(\.?\d|inf)")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """The command's own parser refuses what is left, as it knows what may have been meant."""
        found, left = super().parse_known_args(args, namespace)
        if left:
            close = get_close_matches(left[0].partition("=")[0], self._option_string_actions, 1)
            hint = f" (did you mean {close[0]}?)" if close else ""
            self.error(f"unrecognized arguments: {' '.join(left)}{hint}")
        return found, left

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def build_parser(command: str = "") -> argparse.ArgumentParser:
    """The parser of one command; of them all if that is no command's name."""
    parser = _Parser(
        prog="noansatz",
        description="A curve with a trustworthy uncertainty from measurements, "
        "with no assumed formula. Start with: noansatz fit table.csv --out results",
    )
    parser.add_argument("--version", action="version", version=f"noansatz {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in [_COMMANDS[command]] if command in _COMMANDS else _COMMANDS.values():
        import_module(f"noansatz.cli.{module}").register(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The exit status is 0, or 2 after bad input."""
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    if argv is None:
        # Searching for garbage, during imports and at exit, would be a fifth of a short command.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = build_parser(words[0]).parse_args(words)
        arguments.command_line = shlex.join(["noansatz", *words])
        status = arguments.run(arguments)
        sys.stdout.flush()
    except InputError as problem:
        print(f"noansatz: {problem}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("noansatz: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would complain again at its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (OSError, MemoryError) as problem:
        print(f"noansatz: {getattr(problem, 'strerror', None) or 'out of memory'}", file=sys.stderr)
        return 1
    return status or 0
