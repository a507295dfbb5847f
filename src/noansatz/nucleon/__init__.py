"""Nucleon form factors with their joint uncertainty, and the cross sections that they give."""

from noansatz.nucleon.fitting import FittedFormFactors, fit
from noansatz.nucleon.interface import FormFactors
from noansatz.nucleon.measurements import Measurement
from noansatz.nucleon.neutrinos import CrossSection
from noansatz.nucleon.sources import SOURCES, form_factors
from noansatz.nucleon.weak import Weak
from noansatz.nucleon.world import neutron_data, proton_data, world_data

__all__ = [
    "SOURCES",
    "CrossSection",
    "FittedFormFactors",
    "FormFactors",
    "Measurement",
    "Weak",
    "fit",
    "form_factors",
    "neutron_data",
    "proton_data",
    "world_data",
]
