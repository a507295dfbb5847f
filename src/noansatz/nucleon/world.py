"""The measurements of the global fit, one data set for each experiment."""

import csv
from collections.abc import Iterator
from importlib.resources import files

import numpy as np

from noansatz.data.arrays import Array, number
from noansatz.data.measurements import Data
from noansatz.nucleon.measurements import CROSS_SECTION, Measurement

TWO_PHOTON_ERROR = 0.5
"""The assumed error of the two-photon correction, as a part of that correction."""

_TWO_PHOTON_CROSSOVER = 1.0
_AVERAGED = "Rohe1999 is left out: the value of Bermuth2003 already includes it."


def world_data(two_photon_error: float = TWO_PHOTON_ERROR) -> list[Measurement]:
    """All the data of the shipped fit."""
    return [*proton_data(two_photon_error), *neutron_data()]


def proton_data(two_photon_error: float = TWO_PHOTON_ERROR) -> list[Measurement]:
    """562 cross sections, corrected for two-photon exchange, and 69 polarisation ratios."""
    number(two_photon_error, "the two-photon error, as a part of the correction,", 0, 5)
    sections = [
        Measurement(CROSS_SECTION, _cross_sections(name, table, two_photon_error))
        for name, table in _experiments("ep_cross_sections")
    ]
    return [*sections, *_form_factor("ratio_p", "ratio_polarization")]


def neutron_data() -> list[Measurement]:
    """37 values of G_En and 33 of G_Mn."""
    electric = [
        Measurement(one.quantity, one.data.changed(notes=(_AVERAGED,)))
        for one in _form_factor("GEn", "gen_world")
        if one.data.name != "Rohe1999"
    ]
    return [*electric, *_form_factor("GMn_over_dipole", "gmn_ye2018")]


def _experiments(file: str) -> Iterator[tuple[str, dict[str, Array]]]:
    """Each experiment of a table: its name, and its columns by name."""
    text = (files("noansatz.nucleon") / "tables" / f"{file}.csv").read_text(encoding="utf-8")
    rows = list(csv.DictReader(line for line in text.splitlines() if not line.startswith("#")))
    for name in dict.fromkeys(row["reference"] for row in rows):
        own = [row for row in rows if row["reference"] == name]
        keys = [key for key in own[0] if key != "reference"]
        yield name, {key: np.array([float(row[key]) for row in own]) for key in keys}


def _form_factor(quantity: str, file: str) -> Iterator[Measurement]:
    for name, table in _experiments(file):
        columns = table["q2"], table["value"], table["error"]
        yield Measurement(quantity, Data(*columns, normalisation=table.get("norm"), name=name))


def _cross_sections(name: str, table: dict[str, Array], two_photon_error: float) -> Data:
    groups, factor = table["group"], table["tpe"]
    scales = {f"{name} (group {g:g})": table["norm"] * (groups == g) for g in np.unique(groups)}
    # The calculation leaves out excited states, which matter more as Q² grows. So its error
    # at high Q², which the polarisation data can measure, is not tied to that at low Q².
    error = two_photon_error * (factor - 1) / factor
    high = table["q2"] / (table["q2"] + _TWO_PHOTON_CROSSOVER)
    scales["two-photon, low Q²"] = error * np.sqrt(1 - high)
    scales["two-photon, high Q²"] = error * np.sqrt(high)
    x = np.column_stack([table["energy"], table["theta"]])
    return Data(
        x, table["value"] / factor, table["error"] / factor, normalisation=scales, name=name
    )
