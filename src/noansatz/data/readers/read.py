"""The entry point of the readers."""

from pathlib import Path
from typing import Any

import numpy as np

from noansatz.data.errors import InputError
from noansatz.data.measurements import Data
from noansatz.data.readers.options import checked_options


def read(source: Any, **options: Any) -> Data:
    """Measurements from a CSV table whose first columns are x, y and the error."""
    checked_options(options)
    path = Path(source)
    try:
        lines = [line for line in path.read_text().splitlines() if line and line[0] != "#"]
        names = lines[0].split(",")[:3]
        columns = np.loadtxt(lines[1:], delimiter=",", usecols=range(len(names)), ndmin=2).T
    except (OSError, ValueError, IndexError) as problem:
        raise InputError(f"{path}: {problem}") from None
    return Data(*columns, name=path.stem, x_label=names[0], y_label=names[1])
