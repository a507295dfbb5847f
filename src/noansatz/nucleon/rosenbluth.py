"""Elastic scattering of a massless electron off a nucleon at rest, by one photon."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noansatz.data.arrays import Array, finite
from noansatz.data.errors import InputError
from noansatz.nucleon.constants import ALPHA, HBAR_C, PROTON_MASS, tau

_NANOBARNS = HBAR_C**2 * 1e7


def paired(energy: ArrayLike, other: ArrayLike, what: str) -> tuple[Array, Array]:
    """Beam energies and a second variable, checked and of one shape."""
    beam, second = finite(energy, "the energy"), finite(other, what)
    for bad in beam[(beam < 1e-12) | (beam > 1e15)][:1]:
        raise InputError(f"the energy must be above zero, in GeV (1e-12 to 1e15), not {bad:g}")
    try:
        beam, second = np.broadcast_arrays(beam, second)
    except ValueError:
        raise InputError(f"the energy has shape {beam.shape}, but {what} {second.shape}") from None
    return beam, second


class Rosenbluth:
    """The kinematics at a beam energy in GeV and an electron's angle in degrees."""

    def __init__(self, energy: ArrayLike, theta: ArrayLike, mass: float = PROTON_MASS) -> None:
        beam, angle = paired(energy, theta, "the angle")
        if (bad := (angle < 1e-12) | (angle > 180)).any():
            raise InputError(f"the angle is above 0 and at most 180 degrees, not {angle[bad][0]:g}")
        sine2 = np.sin(np.radians(angle) / 2) ** 2
        recoil = 1 / (1 + 2 * beam / mass * sine2)
        self.q2 = 4 * beam**2 * recoil * sine2
        t = tau(self.q2, mass)
        point_like = _NANOBARNS * (ALPHA / (2 * beam * sine2)) ** 2 * recoil
        self.electric = point_like * (1 - sine2) / (1 + t)
        self.magnetic = t * (self.electric + 2 * point_like * sine2)

    def cross_section(self, electric: Any, magnetic: Any) -> Any:
        """dσ/dΩ in nb/sr, from G_E and G_M at `q2`."""
        return self.electric * electric**2 + self.magnetic * magnetic**2
