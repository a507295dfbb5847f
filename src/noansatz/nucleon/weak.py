"""The inputs of the weak current that electron scattering does not give."""

from dataclasses import dataclass, fields

import numpy as np

from noansatz.data.arrays import Array, finite, number
from noansatz.data.errors import InputError
from noansatz.nucleon.constants import SIN2_THETA_W

type Uncertain = float | tuple[float, float]


@dataclass(frozen=True)
class Weak:
    """Each input is (value, standard deviation), or an exact number. They are independent.

    Args:
        g_A: G_A(0), which is negative, as in Eq. 5 of Graczyk et al.
        M_A: The axial dipole's mass in GeV; by default that of Bodek et al., arXiv:0709.3538.
        delta_s: The strange quarks' part of the nucleon's spin.
        mu_s, rho_s: The strange Sachs form factors are G_M = μ_s G_D and G_E = ρ_s τ G_D.
        sin2_theta_W: By default the on-shell value of `scipy.constants`.
    """

    g_A: Uncertain = (-1.2753, 0.0013)
    M_A: Uncertain = (1.014, 0.014)
    delta_s: Uncertain = (0.0, 0.1)
    mu_s: Uncertain = (0.0, 0.05)
    rho_s: Uncertain = (0.0, 0.1)
    sin2_theta_W: Uncertain = SIN2_THETA_W

    def __post_init__(self) -> None:
        inputs = self.with_errors()
        if inputs["g_A"][0] > 0:
            raise InputError(f"g_A is negative in this convention: give {-inputs['g_A'][0]:g}")
        mass, error = inputs["M_A"]
        if mass <= 4 * error:
            raise InputError(f"M_A must exceed four times its error, not be {mass:g} ± {error:g}")
        number(mass, "M_A, in GeV,", 0.01, 100)
        number(inputs["sin2_theta_W"][0], "sin2_theta_W", 0, 1)

    def with_errors(self) -> dict[str, tuple[float, float]]:
        """Each input's value and standard deviation."""
        found = {}
        for name in (field.name for field in fields(self)):
            given = finite(getattr(self, name), name)
            if given.shape not in ((), (2,)) or (given.shape and given[1] < 0):
                raise InputError(f"{name} is a number, or (value, error) with an error from zero")
            found[name] = (float(given.flat[0]), float(given[1]) if given.shape else 0.0)
        return found


def standard_draws(inputs: int, count: int) -> Array:
    """(inputs, count) normal numbers whose means and covariance are exactly 0 and the identity."""
    draws = np.random.default_rng(0).standard_normal((count, inputs))
    return np.linalg.qr(draws - draws.mean(axis=0))[0].T * np.sqrt(count - 1)
