"""The names of files that users give."""

import os
from pathlib import Path

from noansatz.data.errors import InputError

type FilePath = str | os.PathLike[str]

_LONGEST_NAME = 255


def as_path(given: FilePath) -> Path:
    """A path with its ~ expanded; refused if no file could have it."""
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"expected the name of a file or folder, not {given!r:.60}")
    path = Path(os.path.expanduser(given))
    if "\0" in str(path) or any(len(part) > _LONGEST_NAME for part in path.parts):
        raise InputError(f"no file can have the name {str(given)!r:.60}")
    return path
