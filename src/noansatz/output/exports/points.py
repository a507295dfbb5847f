"""Curves at chosen points, as CSV and JSON."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.output.plain import as_data
from noansatz.output.wording import printable
from noansatz.results.curve import Curve
from noansatz.results.joint import joint_moments

MOST_COVARIANCE_POINTS = 5000


class Values:
    """The mean and the error of named curves, each at its own (n, columns) points."""

    def __init__(self, curves: Mapping[str, Curve], points: Sequence[Array]) -> None:
        self._curves = curves
        self.points = dict(zip(curves, points, strict=True))
        self.means = {name: np.ravel(curves[name](x)) for name, x in self.points.items()}
        self.errors = {name: np.ravel(curves[name].std(x)) for name, x in self.points.items()}

    def covariance(self) -> Array:
        """Between all the points, one curve after another."""
        if (count := sum(map(len, self.points.values()))) > MOST_COVARIANCE_POINTS:
            raise InputError(
                f"a covariance is written for up to {MOST_COVARIANCE_POINTS} points, not {count}. "
                "For values and errors alone, use noansatz eval"
            )
        return joint_moments([self._curves[name].at(x) for name, x in self.points.items()])[1]


def values_csv(values: Values, covariance: bool) -> str:
    """A row for each point. Several curves get a first column with their names."""
    columns = next(iter(values.points.values())).shape[1]
    header = ["x"] if columns == 1 else [f"x{column}" for column in range(1, columns + 1)]
    header += ["value", "error"]
    blocks = [np.c_[x, values.means[n], values.errors[n]] for n, x in values.points.items()]
    numbers = np.vstack(blocks)
    if covariance:
        header += [f"covariance_{row}" for row in range(1, len(numbers) + 1)]
        numbers = np.hstack([numbers, values.covariance()])
    rows = [header, *numbers.tolist()]
    if len(blocks) > 1:
        names = ["function", *(_as_cell(name) for name, x in values.points.items() for _ in x)]
        rows = [[name, *row] for name, row in zip(names, rows, strict=True)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _as_cell(text: str) -> str:
    """With an apostrophe in front, if a spreadsheet would take the text for a formula."""
    line = printable(text)
    return f"'{line}" if line.lstrip().startswith(("=", "+", "-", "@")) else line


def values_json(values: Values, covariance: bool, **more: Any) -> str:
    """Lists with an entry for each point."""
    x = np.vstack(list(values.points.values()))
    content = {
        "function": [name for name, points in values.points.items() for _ in points],
        "x": x[:, 0] if x.shape[1] == 1 else x,
        "value": np.concatenate(list(values.means.values())),
        "error": np.concatenate(list(values.errors.values())),
        **({"covariance": values.covariance()} if covariance else {}),
    }
    return json.dumps(as_data(content | more)) + "\n"
