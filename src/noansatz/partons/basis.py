"""The evolution basis with four flavours, and its rotation to quarks."""

from numbers import Integral
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from noansatz.data.arrays import Array
from noansatz.data.errors import unknown_name

EVOLUTION = ("Sigma", "g", "V", "V3", "V8", "V15", "T3", "T8", "T15")
FLAVOURS = ("cbar", "sbar", "ubar", "dbar", "g", "d", "u", "s", "c")
PDG_IDS = dict(zip(FLAVOURS, (-4, -3, -2, -1, 21, 1, 2, 3, 4), strict=True))
PDG_IDS |= {"bbar": -5, "b": 5, "tbar": -6, "t": 6, "photon": 22}
USUAL_SCALE = 1.65
"""NNPDF4.0's fitting scale, in GeV."""

# The weights of d, u, s and c in q + qbar for the first name, and in q − qbar for the second.
_PAIRS = {
    ("Sigma", "V"): (1, 1, 1, 1),
    ("T3", "V3"): (-1, 1, 0, 0),
    ("T8", "V8"): (1, 1, -2, 0),
    ("T15", "V15"): (1, 1, 1, -3),
}
# Below the bottom mass, the higher members of the basis are Σ and V again.
_PINEAPPL_IDS = {100: "Sigma", 124: "Sigma", 135: "Sigma", 200: "V", 224: "V", 235: "V"}
_PINEAPPL_IDS |= {base + n: f"{c}{n}" for base, c in ((100, "T"), (200, "V")) for n in (3, 8, 15)}


class Partons(Protocol):
    """A set of distributions: an LHAPDF set, a fit, or a class of your own."""

    def xf(self, parton: str, x: ArrayLike, scale: float) -> Array:
        """x f(x) of the central member, for a flavour or a name of the evolution basis."""


def _from_flavours() -> Array:
    rows = {"g": np.eye(len(FLAVOURS))[FLAVOURS.index("g")]}
    for (even, odd), weights in _PAIRS.items():
        rows[even] = np.r_[weights[::-1], 0, weights]
        rows[odd] = np.r_[np.negative(weights[::-1]), 0, weights]
    return np.array([rows[name] for name in EVOLUTION])


FROM_FLAVOURS = _from_flavours()
# Its rows are orthogonal, so the inverse has exact zeros.
TO_FLAVOURS = FROM_FLAVOURS.T / np.sum(FROM_FLAVOURS**2, axis=1)


def name_of(parton: str | int) -> str:
    """The name for a name, a PDG id, or PineAPPL's id of a member of the evolution basis."""
    names = {number: name for name, number in PDG_IDS.items()} | _PINEAPPL_IDS | {0: "g"}
    name = names.get(int(parton)) if isinstance(parton, Integral) else parton
    if not isinstance(name, str) or name not in (*EVOLUTION, *PDG_IDS):
        raise unknown_name("parton", parton, dict.fromkeys([*EVOLUTION, *FLAVOURS]))
    return str(name)


def in_evolution_basis(parton: str | int) -> Array:
    """(9,) weights. Bottom, top and the photon are zero at the fitting scale."""
    name = name_of(parton)
    if name in FLAVOURS:
        return TO_FLAVOURS[FLAVOURS.index(name)]
    return np.array([float(name == other) for other in EVOLUTION])


def flavour_weights(parton: str | int) -> dict[str, float]:
    """The weight of each of the four flavours, their antiquarks and the gluon in a distribution."""
    name = name_of(parton)
    if name in PDG_IDS:
        return {name: 1.0}
    row = FROM_FLAVOURS[EVOLUTION.index(name)].tolist()
    return {flavour: weight for flavour, weight in zip(FLAVOURS, row, strict=True) if weight}


def weights_by_id(parton: str | int) -> dict[int, float]:
    """Weights by PDG id, at any scale: Σ and V include bottom and top."""
    weights = {PDG_IDS[flavour]: weight for flavour, weight in flavour_weights(parton).items()}
    if name_of(parton) in ("Sigma", "V"):
        weights |= {sign * heavy: weights[sign] for sign in (1, -1) for heavy in (5, 6)}
    return weights
