"""Every form factor, in terms of the four Sachs ones and the inputs of the weak current."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from noansatz.nucleon.constants import (
    MU_N,
    MU_P,
    NEUTRON_MASS,
    NUCLEON_MASS,
    PION_MASS,
    PROTON_MASS,
    SACHS,
    dipole,
    tau,
)


@dataclass(frozen=True)
class Structure:
    """The formulas, for arrays and expressions alike. Equations are those of Graczyk et al.

    Attributes:
        sachs: The values of G itself at `q2`, by name.
        weak: The values of the fields of `Weak`, by name.
    """

    q2: Any
    sachs: Mapping[str, Any]
    weak: Mapping[str, Any] = field(default_factory=dict)

    def electromagnetic(self) -> dict[str, Any]:
        """All that the given Sachs form factors determine, by name."""
        found = dict(self.sachs)
        for name, value in self.sachs.items():
            found[f"{name}_over_dipole"] = value / (SACHS[name] * dipole(self.q2))
        for n, mass, moment in (("p", PROTON_MASS, MU_P), ("n", NEUTRON_MASS, MU_N)):
            if f"GE{n}" in found and f"GM{n}" in found:
                electric, magnetic = found[f"GE{n}"], found[f"GM{n}"]
                found[f"F1{n}"], found[f"F2{n}"] = self._dirac_and_pauli(electric, magnetic, mass)
                found[f"ratio_{n}"] = moment * electric / magnetic
        if len(self.sachs) == len(SACHS):
            for kind in ("GE", "GM", "F1", "F2"):
                proton, neutron = found[f"{kind}p"], found[f"{kind}n"]
                found[f"{kind}V"], found[f"{kind}S"] = proton - neutron, proton + neutron
        return found

    def everything(self) -> dict[str, Any]:
        """With the axial (Eq. 5), strange and neutral-current (Eqs. 7 and 8) form factors."""
        found, weak, q2 = self.electromagnetic(), self.weak, self.q2
        axial_shape = dipole(q2, weak["M_A"] ** 2)
        found["GA"] = weak["g_A"] * axial_shape
        found["GP"] = 4 * NUCLEON_MASS**2 * found["GA"] / (PION_MASS**2 + q2)
        # In the convention where g_A = −(Δu − Δd), the strange quark's part is −Δs.
        found["GA_strange"] = -weak["delta_s"] * axial_shape
        found["F1_strange"], found["F2_strange"] = self._dirac_and_pauli(
            weak["rho_s"] * tau(q2, NUCLEON_MASS) * dipole(q2),
            weak["mu_s"] * dipole(q2),
            NUCLEON_MASS,
        )
        for n, isospin in (("p", 0.5), ("n", -0.5)):
            found[f"GA{n}_NC"] = isospin * found["GA"] - found["GA_strange"] / 2
            for f in ("F1", "F2") if "F1V" in found else ():
                found[f"{f}{n}_NC"] = (
                    isospin * found[f"{f}V"]
                    - 2 * weak["sin2_theta_W"] * found[f"{f}{n}"]
                    - found[f"{f}_strange"] / 2
                )
        return found

    def _dirac_and_pauli(self, electric: Any, magnetic: Any, mass: float) -> tuple[Any, Any]:
        t = tau(self.q2, mass)
        return (electric + t * magnetic) / (1 + t), (magnetic - electric) / (1 + t)
