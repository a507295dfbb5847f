"""`load`: a saved fit."""

from noansatz.api.result import Fit
from noansatz.output.files import FilePath
from noansatz.output.origin import Origin
from noansatz.output.saving.archive import read_parts


def load(path: FilePath) -> Fit:
    """The fit that `Fit.save` wrote. This needs neither Numba nor the code that made the fit."""
    solution, method, seed, origin = read_parts(path, "solution", "method", "seed", "origin")
    return Fit(solution, method, seed, Origin(**origin))
