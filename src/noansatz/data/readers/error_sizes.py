"""A column of errors as standard deviations, in the units of its values."""

import re
from statistics import NormalDist

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.readers import units
from noansatz.data.readers.names import CONFIDENCE, meaning_of, without_square, without_subject
from noansatz.data.readers.table import Column, Source

_SIGMAS = re.compile(r"(?i)(?:^|[\s_(\[±])([23]) ?-?(?:σ|sigma|sig|s\.?[de])(?![a-z\d])")


def as_source(label: str, error: Column, of: Column, in_percent: bool = False) -> Source:
    """The shifts that a column of errors stands for."""
    factor = _fraction(error, of, in_percent) * _conversion(error, of) / _sigmas(error)
    sizes = error.values
    if _is_variance(error, of):
        sizes = np.copysign(np.sqrt(abs(sizes)), sizes)  # A negative one is refused later.
    return Source(label, sizes * factor, None if error.lower is None else -error.lower * factor)


def remarks(error: Column, of: Column) -> list[str]:
    """What `as_source` reads into the heading."""
    found = []
    if _is_variance(error, of):
        found.append(f"{error.label} is taken as a variance: the error is its square root.")
    elif _has_unknown_unit(error, of):
        found.append(f"{error.label} is NOT converted to the units of {of.label}: check them.")
    if (factor := _conversion(error, of)) != 1:
        found.append(f"{error.label} is multiplied by {factor:g}, for the units of {of.label}.")
    if (sigmas := _sigmas(error)) != 1:
        found.append(f"{error.label} is divided by {sigmas:.3g}, to give one standard deviation.")
    return found


def _is_variance(error: Column, of: Column) -> bool:
    return without_square(error.name, of.name) != error.name


def _has_unknown_unit(error: Column, of: Column) -> bool:
    """Whether both state units, which differ in a way that nothing here accounts for."""
    if not of.unit or error.unit in ("", "ppm", of.unit) or re.search("%|σ|sigma", error.unit):
        return False
    return units.conversion(error.unit, of.unit) is None


def _fraction(error: Column, of: Column, in_percent: bool) -> Array | float:
    """The percent error of a value in percent is absolute, unless called relative."""
    meaning = meaning_of(without_subject(error.name, of.name), error.unit)
    if error.unit == "ppm" != of.unit:
        return abs(of.values) / 1e6
    percent = error.percent | meaning.percent
    if not meaning.relative and (meaning_of(of.name, of.unit).percent or np.any(of.percent)):
        percent = False
    percent = percent | in_percent
    if not meaning.relative and not np.any(percent):
        return 1.0
    return np.where(percent, abs(of.values) / 100, abs(of.values) if meaning.relative else 1)


def _conversion(error: Column, of: Column) -> float:
    return units.conversion(error.unit, of.unit) or 1.0


def _sigmas(error: Column) -> float:
    if (level := CONFIDENCE.search(error.label)) and not level[1].startswith("68"):
        return NormalDist().inv_cdf(0.5 + float(level[1]) / 200)
    return float(found[1]) if (found := _SIGMAS.search(error.label)) else 1.0
