"""Elastic and quasi-elastic scattering of neutrinos off a free nucleon at rest."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noansatz.data.arrays import Array, flag
from noansatz.data.errors import one_of
from noansatz.nucleon.constants import FERMI, HBAR_C, LEPTON_MASSES, MASSES, NUCLEON_MASS, V_UD, tau
from noansatz.nucleon.curves import require_spacelike
from noansatz.nucleon.rosenbluth import paired
from noansatz.results.estimate import Estimate
from noansatz.results.measures import Measure

_UNIT = HBAR_C**2 * 1e-26 / 1e-38
_NODES = 32
_KNEE = 0.05
_POINTS_AT_ONCE = 256


@dataclass(frozen=True, eq=False, repr=False)
class CrossSection(Estimate):
    """A cross section, and its error by source. The two add in quadrature, nearly.

    Attributes:
        vector_error: With the axial form factors held at their mean.
        axial_error: With the vector form factors held at their mean.
    """

    vector_error: Any
    axial_error: Any


@dataclass(frozen=True)
class Process:
    """One reaction. The initial and the final nucleon have the same mass.

    Attributes:
        form_factors: The names of F₁, F₂, G_A and, for a massive lepton, G_P.
        helicity: −1 for a neutrino, +1 for an antineutrino.
    """

    form_factors: tuple[str, ...]
    mass: float
    helicity: int
    lepton_mass: float = 0.0
    mixing: float = 1.0

    def q2_limits(self, energy: Array) -> tuple[Array, Array]:
        """The ends of the allowed Q²; they are equal below threshold."""
        big, small = self.mass, self.lepton_mass
        s = big**2 + 2 * big * energy
        above = s > (big + small) ** 2
        root = np.sqrt(above * (s - (big + small) ** 2) * (s - (big - small) ** 2))
        high = big * energy * (2 * big * energy + small**2 + root) / s - small**2
        high = np.where(above, high, 1.0)
        # The product of the two ends is known, and loses no digits for a light lepton.
        return above * small**4 * big**2 / (s * high), above * high

    def differential(
        self, energy: Array, q2: Array, f1: Array, f2: Array, ga: Array, gp: Any = 0.0
    ) -> Array:
        """dσ/dQ² in 10⁻³⁸ cm²/GeV²: C. H. Llewellyn Smith's formula, with his F_P = G_P/2."""
        t, r = tau(q2, self.mass), tau(self.lepton_mass**2, self.mass)
        massless = (1 + t) * ga**2 - (1 - t) * (f1**2 - t * f2**2) + 4 * t * f1 * f2
        massive = (f1 + f2) ** 2 + (ga + gp) ** 2 - (1 + t) * gp**2
        a = 4 * (t + r) * (massless - r * massive)
        b = 4 * t * ga * (f1 + f2)
        c = (ga**2 + f1**2 + t * f2**2) / 4
        s_minus_u = 4 * (energy / self.mass - t - r)
        strength = _UNIT * (FERMI * self.mixing * self.mass / energy) ** 2 / (8 * np.pi)
        return strength * (a + self.helicity * b * s_minus_u + c * s_minus_u**2)


def _helicity(antineutrino: bool) -> int:
    return 1 if flag(antineutrino, "antineutrino") else -1


def charged_current(lepton: str, antineutrino: bool) -> Process:
    one_of("lepton", lepton, LEPTON_MASSES)
    names, helicity = ("F1V", "F2V", "GA", "GP"), _helicity(antineutrino)
    return Process(names, NUCLEON_MASS, helicity, LEPTON_MASSES[lepton], V_UD)


def neutral_current(target: str, antineutrino: bool) -> Process:
    one_of("target", target, MASSES)
    names = tuple(f"{kind}{target[0]}_NC" for kind in ("F1", "F2", "GA"))
    return Process(names, MASSES[target], _helicity(antineutrino))


def cross_section(
    process: Process,
    members: Callable[[Array], list[Array]],
    measure: Measure,
    energy: ArrayLike,
    q2: ArrayLike | None,
) -> CrossSection:
    """dσ/dQ², or without `q2` the total. `members` gives each form factor at (n,) Q²."""
    beam, transfer = paired(energy, 0.0 if q2 is None else q2, "Q²")
    require_spacelike(transfer)
    energies, points = beam.reshape(-1, 1), transfer.reshape(-1, 1)
    low, high = process.q2_limits(energies)
    if q2 is None:
        points, weights = _integration_rule(low, high)
    else:
        weights = 1.0 * ((low <= points) & (points <= high) & (low < high))
        points = np.minimum(points, high)

    def variants(rows: Array) -> Array:
        """(3, samples, rows) with all uncertain, then the vector part alone, then the axial."""
        known, shape = members(points[rows].ravel()), points[rows].shape
        drawn = [one.reshape(len(one), *shape) for one in known]
        mean = [measure.mean(one).reshape(1, *shape) for one in known]
        parts = (
            np.sum(process.differential(energies[rows], points[rows], *factors) * weights[rows], -1)
            for factors in (drawn, drawn[:2] + mean[2:], mean[:2] + drawn[2:])
        )
        return np.array(np.broadcast_arrays(*parts))

    blocks = np.array_split(np.arange(len(points)), 1 + points.size // _POINTS_AT_ONCE)
    whole, *parts = np.concatenate([variants(rows) for rows in blocks], axis=2)
    vector, axial = (Estimate(part, measure, beam.shape).std for part in parts)
    return CrossSection(whole, measure, beam.shape, vector, axial)


def _integration_rule(low: Array, high: Array) -> tuple[Array, Array]:
    """Gauss–Legendre in a variable that follows the pion pole and the dipole's fall."""
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    first, last = ((end + _KNEE) ** -0.25 for end in (low, high))
    u = first + (last - first) * (nodes + 1) / 2
    return np.clip(u**-4 - _KNEE, low, high), 2 * (first - last) * weights * u**-5
