"""The unknowns of the global fit.

A form factor departs from the dipole by a₁z + a₂z² + z³h(z), where networks give h. The conformal
variable z maps all Q² onto [0, 1), so every sample falls as 1/Q⁴; and it stretches low Q² as far
as the nearest singularity, the two-pion threshold, lets a form factor vary. The powers of z make
the static limits exact, and keep a sharp hidden unit, which analyticity forbids, off the radius.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

import noansatz as na
from noansatz.data.arrays import Array, number
from noansatz.model.expressions import Expression
from noansatz.nucleon.constants import DIPOLE_MASS_SQUARED, PION_MASS, SACHS, STATIC_LIMITS, dipole
from noansatz.nucleon.measurements import Measurement
from noansatz.nucleon.structure import Structure

TWO_PIONS = 4 * PION_MASS**2
UNKNOWNS = {name: f"h_{name[1:]}(z)" for name in SACHS}

# Three times the Q², in GeV², where the data end. Beyond it Q⁴G may change by its own size.
_UNMEASURED = {"GEp": 30.0, "GMp": 100.0, "GEn": 10.0, "GMn": 30.0}
# Far beyond the data, these keep one wild sample from setting a mean or an error.
_ELECTRIC_REACH = 5.0
_MAGNETIC_REACH = float(np.log(10))


def conformal(q2: Any, threshold: float) -> Any:
    """z = (√(1 + Q²/t) − 1)/(√(1 + Q²/t) + 1), written so that low Q² loses no digits."""
    return q2 / threshold / (1 + np.sqrt(1 + q2 / threshold)) ** 2


def momentum_transfer(z: Any, threshold: float) -> Any:
    """The inverse of `conformal`."""
    return 4 * threshold * z / (1 - z) ** 2


class Model:
    """The unknown functions of z and the parameters, for a threshold in GeV²."""

    def __init__(self, threshold: float = TWO_PIONS) -> None:
        self.threshold = number(threshold, "the threshold, in GeV²,", 0.01, 1)
        self.functions = {
            name: na.Function(unknown, domain=(0, 1), x_scale="linear", y_scale="linear")
            for name, unknown in UNKNOWNS.items()
        }
        self._parameters = {
            name: [na.Parameter(f"{kind}_{name[1:]}", (0, 1)) for kind in ("a1", "a2", "c")]
            for name in SACHS
        }

    def sachs(self, q2: Any, z: Any, functions: Mapping[str, Any]) -> dict[str, Expression]:
        """The Sachs form factors by name, from each one's h."""
        found = {}
        for name, h in functions.items():
            a1, a2, c = self._parameters[name]
            change = z * (a1 + z * (a2 + z * h)) + c * (q2 / (q2 + _UNMEASURED[name])) ** 2
            if name.startswith("GE"):
                ratio = STATIC_LIMITS[name] + _within(_ELECTRIC_REACH, change)
            else:
                ratio = np.exp(_within(_MAGNETIC_REACH, change))
            found[name] = SACHS[name] * dipole(q2) * ratio
        return found

    def observation(self, measurement: Measurement) -> na.Observation:
        """The measurement, with its prediction from the unknowns."""
        return na.Observation(measurement.prediction(self.at, self.slope), measurement.data)

    def at(self, name: str, q2: Array) -> Expression:
        """The values of an electromagnetic form factor."""
        return self._curves[name](conformal(q2, self.threshold))

    def slope(self, name: str) -> Expression:
        """dG/dQ² at zero."""
        excess = SACHS[name] * self._parameters[name][0] / (4 * self.threshold)
        return excess - 2 * STATIC_LIMITS[name] / DIPOLE_MASS_SQUARED

    @cached_property
    def _curves(self) -> dict[str, Expression]:
        q2 = momentum_transfer(na.x, self.threshold)
        return Structure(q2, self.sachs(q2, na.x, self.functions)).electromagnetic()


def _within(reach: float, change: Any) -> Any:
    return reach * np.tanh(change / reach)
