"""A comparison of two fits as text."""

from collections.abc import Mapping

import numpy as np

from noansatz.results.comparison import Difference


def comparison_text(labels: tuple[str, str], differences: Mapping[str, Difference]) -> str:
    """A line for each function and parameter."""
    lines = [f"{labels[0]} against {labels[1]}, in σ of the two bands in quadrature"]
    for name, one in differences.items():
        worst = int(np.argmax(abs(one.distance)))
        distance = f"{one.distance[worst]:+.2f}σ"
        if one.x is not None:
            place = ", ".join(f"{value:.4g}" for value in np.atleast_1d(one.x[worst]))
            distance = (
                f"rms {np.sqrt(np.mean(one.distance**2)):.2f}σ, largest {distance} at x = {place}"
            )
        lines.append(f"{name}: {distance}; the first band is {one.width_ratio:.2f} of the second")
    return "\n".join(lines)
