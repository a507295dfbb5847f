"""The form-factor tables that come with the package. Each file's header cites its sources."""

from dataclasses import dataclass
from importlib.resources import as_file, files

import numpy as np

from noansatz.data.errors import one_of
from noansatz.data.measurements import Data
from noansatz.data.readers.read import read

Q2_LABEL = "$Q^2$ (GeV$^2$)"


@dataclass(frozen=True)
class Table:
    """What a table measures, its value at Q² = 0, and what a user must know of it."""

    label: str
    at_zero: float
    caveat: str


_REBUILT = "Rebuilt from public compilations; not the paper's exact list."
_STAND_IN = "A computed stand-in for the tables that the paper used; not published values."
_UNCORRECTED = "From public compilations; not corrected for two-photon exchange."

TABLES = {
    "gmn_2009": Table(r"$G_{Mn}/\mu_n G_D$", 1.0, _REBUILT),
    "gen_2009": Table(r"$G_{En}$", 0.0, _REBUILT),
    "gep_tpe": Table(r"$G_{Ep}/G_D$", 1.0, _STAND_IN),
    "gmp_tpe": Table(r"$G_{Mp}/\mu_p G_D$", 1.0, _STAND_IN),
    "gep_rosenbluth": Table(r"$G_{Ep}/G_D$", 1.0, _UNCORRECTED),
    "gmp_rosenbluth": Table(r"$G_{Mp}/\mu_p G_D$", 1.0, _UNCORRECTED),
}


def dataset(name: str, error_at_zero: float | None = None) -> Data:
    """One of `TABLES`, with Q² in GeV² as x.

    Args:
        error_at_zero: Adds the known value at Q² = 0 as a first point with this error, as
            Graczyk et al. do. To hold that value exactly, fit with `fix=` instead.
    """
    one_of("data set", name, TABLES)
    table = TABLES[name]
    with as_file(files("noansatz.nucleon") / "tables" / f"{name}.csv") as path:
        given = read(path, x="q2", y="value", error="error")
    columns = np.array([given.x, given.y, given.error])
    if error_at_zero is not None:
        columns = np.column_stack([[0.0, table.at_zero, error_at_zero], columns])
    return Data(*columns, name=name, x_label=Q2_LABEL, y_label=table.label, notes=[table.caveat])
