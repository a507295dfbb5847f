"""`compare`: how far apart are two fits?"""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noansatz.api.result import Fit, name_among
from noansatz.data.errors import InputError
from noansatz.output.comparison import comparison_text
from noansatz.results.comparison import Difference
from noansatz.results.places import given_places, seen_points

_POINTS = 200


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The functions and parameters that two fits share. `comparison[name]` is a `Difference`."""

    labels: tuple[str, str]
    differences: Mapping[str, Difference]

    def __getitem__(self, unknown: Any) -> Difference:
        return self.differences[name_among(unknown, self.differences)]

    @property
    def distance(self) -> float:
        """The largest distance anywhere, in σ."""
        return max(float(abs(one.distance).max()) for one in self.differences.values())

    def __repr__(self) -> str:
        return comparison_text(self.labels, self.differences)

    def plot(self, path: str | PathLike[str] | None = None) -> Any:
        """Both bands, their ratio to the second fit, and the distance; saved if given a path."""
        from noansatz.output.comparison_plot import plot_comparison

        return plot_comparison(self.labels, self.differences, path)


def compare(
    first: Fit, second: Fit, *, at: ArrayLike | None = None, labels: tuple[str, str] | None = None
) -> Comparison:
    """Compare what two fits have in common, by name.

    Args:
        at: The x; by default across the range that the first fit's data see.
        labels: For the text and the plot; by default the methods' names.
    """
    fits = (first, second)
    if not all(isinstance(fit, Fit) for fit in fits):
        raise InputError("compare takes two fits, from fit or load")
    if labels is None:
        names = first.method.name, second.method.name
        labels = names if names[0] != names[1] else ("first", "second")
    if np.array(labels, object).shape != (2,):
        raise InputError(f"labels must be two names, not {labels!r}")
    differences = {}
    for name, seen in seen_points(first.solution.problem, _POINTS).items():
        if name in second.distribution.cores:
            points = seen if at is None else first[name].points(given_places(at))[0]
            x = points[:, 0] if points.shape[1] == 1 else points
            differences[name] = _difference(x, [fit[name].at(x) for fit in fits])
    nuisances = {nuisance.parameter.name for nuisance in first.solution.problem.nuisances}
    for name in first.distribution.parameters:
        if name in second.distribution.parameters and name not in nuisances:
            differences[name] = _difference(None, [fit[name] for fit in fits])
    if not differences:
        raise InputError("the two fits have no function or parameter of the same name")
    return Comparison(labels, differences)


def _difference(x: Any, estimates: list[Any]) -> Difference:
    mean, std = np.reshape([[e.value, e.std] for e in estimates], (2, 2, -1)).swapaxes(0, 1)
    return Difference(x, mean, std)
