"""Physical constants, in GeV."""

from typing import Any

from scipy.constants import fine_structure, value


def _mass(particle: str) -> float:
    return value(f"{particle} mass energy equivalent in MeV") / 1000


ALPHA = fine_structure
FERMI = value("Fermi coupling constant")
SIN2_THETA_W = value("weak mixing angle")
HBAR_C = value("reduced Planck constant times c in MeV fm") / 1000
"""In GeV fm."""

PROTON_MASS, NEUTRON_MASS = _mass("proton"), _mass("neutron")
MASSES = {"proton": PROTON_MASS, "neutron": NEUTRON_MASS}
NUCLEON_MASS = (PROTON_MASS + NEUTRON_MASS) / 2
LEPTON_MASSES = {
    "electron": _mass("electron"),
    "muon": _mass("muon"),
    "tau": value("tau mass") / value("proton mass") * PROTON_MASS,
}
MU_P = value("proton mag. mom. to nuclear magneton ratio")
MU_N = value("neutron mag. mom. to nuclear magneton ratio")

# From the Particle Data Group; SciPy has neither.
PION_MASS = 0.13957039
V_UD = 0.97373

SACHS = {"GEp": 1.0, "GMp": MU_P, "GEn": 1.0, "GMn": MU_N}
"""The Sachs form factors, each with the factor that its ratio to the dipole leaves out."""
STATIC_LIMITS = SACHS | {"GEn": 0.0}
DIPOLE_MASS_SQUARED = 0.71


def dipole(q2: Any, mass_squared: Any = DIPOLE_MASS_SQUARED) -> Any:
    """G_D."""
    return (1 + q2 / mass_squared) ** -2


def tau(q2: Any, mass: float) -> Any:
    """Q²/4M²."""
    return q2 / (4 * mass**2)
