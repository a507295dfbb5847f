"""The exceptions that users meet."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the cause and, where there is one, the remedy."""


class RowError(InputError):
    """Bad input in one row of a data set. A reader can restate it with the file's line."""

    def __init__(self, where: str, index: int, problem: str) -> None:
        super().__init__(where, index, problem)
        self.where, self.index, self.problem = where, index, problem

    def __str__(self) -> str:
        return f"{self.where}, row {self.index + 1}: {self.problem}"


def one_of(what: str, name: object, known: Collection[str]) -> str:
    """`name`, refused unless it is among the known ones."""
    if not isinstance(name, str) or name not in known:
        raise unknown_name(what, name, known)
    return name


def unknown_name(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones, with a suggestion."""
    choices = list(known)
    close = get_close_matches(str(name), choices, n=1)
    hint = f"Did you mean {close[0]!r}? " if close else ""
    listed = ", ".join(map(repr, choices)) or "none"
    return InputError(f"unknown {what} {name!r:.200}. {hint}The choices are: {listed}")
