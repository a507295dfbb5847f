"""What an experiment measured, and how form factors predict it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import noansatz as na
from noansatz.data.arrays import Array
from noansatz.data.errors import InputError, one_of
from noansatz.nucleon.constants import HBAR_C, SACHS, STATIC_LIMITS
from noansatz.nucleon.rosenbluth import Rosenbluth
from noansatz.nucleon.structure import Structure

CROSS_SECTION = "ep"
RADII = {f"r2_{name[1:]}": name for name in SACHS}
QUANTITIES = (CROSS_SECTION, *Structure(0.0, SACHS).electromagnetic(), *RADII)
_HIGHEST_Q2 = 1000


@dataclass(frozen=True, eq=False)
class Measurement:
    """Data, and the name of the quantity that they measure.

    Args:
        quantity: One of
            - an electromagnetic form factor or ratio, such as "GEn", "GMn_over_dipole" or
              "ratio_p", with Q² in GeV² as x;
            - "ep": the proton's one-photon dσ/dΩ in nb/sr, with the beam's energy in GeV and the
              angle in degrees as the two columns of x;
            - "r2_Ep", "r2_Mp", "r2_En" or "r2_Mn": a mean square radius in fm², with no x.
    """

    quantity: str
    data: na.Data

    def __post_init__(self) -> None:
        quantity, data = self.quantity, self.data
        one_of("measured quantity", quantity, QUANTITIES)
        if not isinstance(data, na.Data):
            raise InputError(f"give the measurements of {quantity} as a Data, such as read(file)")
        if data.point_error is None or data.counts is not None:
            raise InputError(f"data on {quantity} need values with errors")
        if data.bins is not None or data.x_error is not None:
            raise InputError(f"data on {quantity} need exact points: no bins and no errors of x")
        if quantity in RADII:
            return
        if quantity == CROSS_SECTION and (data.x is None or data.x.shape[1:] != (2,)):
            raise InputError("cross sections need two columns as x: the energy and the angle")
        if quantity != CROSS_SECTION and (data.x is None or data.x.ndim > 1):
            raise InputError(f"data on {quantity} need one column as x: Q² in GeV²")
        if (bad := self.q2[(self.q2 < 0) | (self.q2 > _HIGHEST_Q2)]).size:
            raise InputError(
                f"data on {quantity} have Q² = {bad[0]:g}, outside 0 to {_HIGHEST_Q2} GeV². "
                "Q² is −q², and all energies are in GeV"
            )

    @property
    def q2(self) -> Array:
        """(n,) in GeV²."""
        if self.quantity in RADII or self.data.x is None:
            return 0 * self.data.y
        return Rosenbluth(*self.data.x.T).q2 if self.quantity == CROSS_SECTION else self.data.x

    def prediction(self, at: Callable[[str, Array], Any], slope: Callable[[str], Any]) -> Any:
        """From `at(name, q2)`, any form factor, and `slope(name)`, dG/dQ² at zero."""
        if self.quantity in RADII:
            return mean_square_radius(RADII[self.quantity], slope(RADII[self.quantity]))
        if self.quantity != CROSS_SECTION:
            return at(self.quantity, self.q2)
        assert self.data.x is not None
        scattering = Rosenbluth(*self.data.x.T)
        return scattering.cross_section(at("GEp", scattering.q2), at("GMp", scattering.q2))


def mean_square_radius(name: str, slope: Any) -> Any:
    """⟨r²⟩ = −6 G′(0)/G(0) in fm². The neutron's charge radius is not divided by G(0) = 0."""
    return -6 * HBAR_C**2 * slope / (STATIC_LIMITS[name] or 1.0)


def as_measurements(given: Any) -> tuple[Measurement, ...]:
    """One measurement or several, checked."""
    found = tuple(given) if isinstance(given, list | tuple) else (given,)
    if not found or not all(isinstance(one, Measurement) for one in found):
        raise InputError('give a Measurement or a list of them: Measurement("GEn", data)')
    return found
