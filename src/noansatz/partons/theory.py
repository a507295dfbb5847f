"""The settings of QCD evolution."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from noansatz.data.arrays import finite, whole_number
from noansatz.data.errors import InputError

_HIGHEST = dict.fromkeys(("z_mass", "masses", "bottom_threshold", "highest_scale"), np.inf)
_HIGHEST |= {"alpha_s": 1, "lowest_x": 1}


@dataclass(frozen=True, kw_only=True)
class Theory:
    """By default NNPDF4.0's at NNLO, with at most five flavours. Masses and scales are in GeV.

    Args:
        order: 0 is LO, 1 NLO and 2 NNLO.
        alpha_s: At `z_mass`.
        masses: The pole masses of charm, bottom and top.
        bottom_threshold: Bottom becomes a parton at this many times its mass.
        nodes, lowest_x: The grid in x on which EKO works.
        scales, highest_scale: The knots in Q of an evolved set.
    """

    order: int = 2
    alpha_s: float = 0.118
    z_mass: float = 91.2
    masses: tuple[float, float, float] = (1.51, 4.92, 172.5)
    bottom_threshold: float = 1.0
    nodes: int = 50
    lowest_x: float = 2e-7
    scales: int = 40
    highest_scale: float = 1e4

    def __post_init__(self) -> None:
        for name, ends in {"order": (0, 2), "nodes": (10, 1000), "scales": (4, 1000)}.items():
            whole_number(getattr(self, name), f"Theory: {name}", *ends)
        for name, highest in _HIGHEST.items():
            values = finite(getattr(self, name), f"Theory: {name}")
            shape = (3,) if name == "masses" else ()
            if values.shape != shape or not np.all((values > 0) & (values < highest)):
                raise InputError(f"Theory: {name} cannot be {getattr(self, name)!r}")

    @property
    def bottom_scale(self) -> float:
        return self.bottom_threshold * self.masses[1]

    @property
    def lhapdf_info(self) -> dict[str, Any]:
        """With a coupling that LHAPDF runs itself."""
        quarks = ("MDown", "MUp", "MStrange", "MCharm", "MBottom", "MTop")
        return {
            "OrderQCD": self.order,
            "FlavorScheme": "variable",
            "NumFlavors": 5,
            "MZ": float(self.z_mass),
            **dict(zip(quarks, map(float, (0, 0, 0, *self.masses)), strict=True)),
            "AlphaS_MZ": float(self.alpha_s),
            "AlphaS_OrderQCD": self.order,
            "AlphaS_Type": "ode",
            # LHAPDF 6.5 asks for the reference point under both of its names.
            "AlphaS_MassReference": float(self.z_mass),
            "AlphaS_Reference": float(self.alpha_s),
        }
