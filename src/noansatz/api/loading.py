"""`load`: a saved fit."""

from noansatz.api.result import Fit
from noansatz.api.reweighting import Reweighted
from noansatz.output.files import FilePath
from noansatz.output.origin import Origin
from noansatz.output.saving.archive import read_parts
from noansatz.results.weighted import Weighted


def load(path: FilePath) -> Fit:
    """The fit that `Fit.save` wrote. This needs neither Numba nor the code that made the fit."""
    solution, method, seed, origin = read_parts(path, "solution", "method", "seed", "origin")
    kind = Reweighted if isinstance(solution.distribution.measure, Weighted) else Fit
    return kind(solution, method, seed, Origin(**origin))
