"""Every fit that the paper reports."""

from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from noansatz.api.fitting import fit
from noansatz.api.result import Fit
from noansatz.methods.evidence import Evidence
from noansatz.nucleon.datasets import dataset
from noansatz.nucleon.paper.published import ERRORS_AT_ZERO, HIDDEN_UNITS, INITIAL_ALPHAS

ERROR_AT_ZERO = 0.001
OVERSIZED = 8
HELD_ALPHAS = (1e-5, 30.0)


@dataclass(frozen=True, eq=False)
class Analysis:
    """Our fits, with raw x and y and a point at Q² = 0.

    Attributes:
        best: Of each data set, over all sizes.
        by_size: Of G_Mn, with 1 to 5 hidden units (Figs. 12 and 13).
        by_held_alpha: Of G_Mn by an oversized network; None is the estimated α (Figs. 3 and 4).
        three_alphas: Of the neutron's sets, with the prior of Eq. 40 (Fig. 7).
        by_initial_alpha: Of G_En with two hidden units (Fig. 8 and Table 1).
        by_error_at_zero: Of G_Mn with three hidden units (Table 2).
    """

    best: dict[str, Fit]
    by_size: dict[int, Fit]
    by_held_alpha: dict[float | None, Fit]
    three_alphas: dict[str, Fit]
    by_initial_alpha: dict[float, Fit]
    by_error_at_zero: dict[float, Fit]


def paper_fit(
    name: str,
    method_options: dict[str, Any] | None = None,
    error_at_zero: float = ERROR_AT_ZERO,
    **running: Any,
) -> Fit:
    """One data set, fitted as the paper does. `running` holds `seed` and `workers` for `fit`."""
    options = {"hidden": range(1, 7 if name.startswith("gmp") else 6), **(method_options or {})}
    return fit(dataset(name, error_at_zero), method=Evidence(rescale=False, **options), **running)


def analyse(starts: int = 1000, **running: Any) -> Analysis:
    """All the fits, with this many starts for each size."""
    with tqdm(desc="Repeating the paper", unit=" fits", leave=False, delay=1, disable=None) as bar:

        def run(name: str, error_at_zero: float = ERROR_AT_ZERO, **options: Any) -> Fit:
            bar.update()
            return paper_fit(name, {"starts": starts, **options}, error_at_zero, **running)

        gmn, gen = "gmn_2009", "gen_2009"
        held: dict[float | None, Fit] = {
            alpha: run(gmn, hidden=OVERSIZED, initial_alpha=alpha, hold_alpha=True)
            for alpha in HELD_ALPHAS
        }
        return Analysis(
            best={name: run(name) for name in HIDDEN_UNITS},
            by_size={size: run(gmn, hidden=size) for size in range(1, 6)},
            by_held_alpha=held | {None: run(gmn, hidden=OVERSIZED)},
            three_alphas={n: run(n, hidden=HIDDEN_UNITS[n], prior="three") for n in (gmn, gen)},
            by_initial_alpha={a: run(gen, hidden=2, initial_alpha=a) for a in INITIAL_ALPHAS},
            by_error_at_zero={error: run(gmn, error, hidden=3) for error in ERRORS_AT_ZERO},
        )
