"""The Sachs form factors as one file of code."""

from typing import TYPE_CHECKING

import numpy as np

from noansatz.data.errors import one_of
from noansatz.data.paths import as_path
from noansatz.nucleon.constants import SACHS
from noansatz.output.exports.exporting import CODE
from noansatz.output.exports.source import Source, code_name, description, identifiers, quoted
from noansatz.output.exports.tabulating import tabulate
from noansatz.output.extent import Extent
from noansatz.output.files import FilePath, write_text
from noansatz.version import __version__

if TYPE_CHECKING:
    from noansatz.nucleon.fitting import FittedFormFactors

HIGHEST_Q2 = 1e12
"""In GeV²: the 2ME of a neutrino of 5 × 10²⁰ eV."""

_IN_ASCII = str.maketrans({"χ": "chi", "²": "^2", "σ": " sigma"})


def export(fitted: FittedFormFactors, path: FilePath, name: str | None) -> None:
    suffix = one_of("kind of code", as_path(path).suffix.lower(), CODE)
    prefix, verdict = code_name(name, as_path(path).stem), fitted.verdict
    labels = [label for label in SACHS if label in fitted.names]
    # Nodes at each decade spare the search for them.
    start = np.r_[0, 10.0 ** np.arange(-3, 13)]
    reach = [float(verdict.support[label][1][0]) for label in labels]
    extents = [
        Extent(fitted[label], 0, high, (0, np.inf), np.geomspace(0.01, high, 60), start)
        for label, high in zip(labels, reach, strict=True)
    ]
    tables = tabulate(extents, [(0, HIGHEST_Q2)] * len(labels))
    named = dict(zip(identifiers(prefix, labels), tables, strict=True))
    comment = [
        f"Nucleon form factors, written by noansatz {__version__} from a fit of "
        f"{verdict.points} points.",
        "x is Q^2 = -q^2 in GeV^2. The curves are G itself: GMp(0) and GMn(0) are the moments.",
        *(f"WARNING: {quoted(warning.translate(_IN_ASCII))}" for warning in verdict.warnings),
    ]
    for parts in zip(named, labels, tables, extents, strict=True):
        comment += description(*parts)
    write_text(path, CODE[suffix](Source(prefix, comment, named)))
