"""`fit`: from data sets to distributions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import noansatz.api.fitting as general
from noansatz.data.arrays import whole_number
from noansatz.data.paths import as_path
from noansatz.methods.base import Method
from noansatz.output.files import FilePath
from noansatz.partons.basis import Partons
from noansatz.partons.datasets import DataSet, as_sets, with_theory_covariance
from noansatz.partons.methods import as_parton_method, ready, replicas
from noansatz.partons.model import Model, positivity_table, sum_rules
from noansatz.partons.result import PartonFit, Setting
from noansatz.partons.tables import Table, common_scale

_PILOT_REPLICAS = 8


def fit(
    sets: DataSet | Sequence[DataSet],
    *,
    method: str | Method = "replicas",
    positive: Table | str | Sequence[Table | str] = (),
    t0: int | Partons = 2,
    theory_covariance: ArrayLike | None = None,
    reference: Partons | None = None,
    seed: int = 0,
    workers: int | None = None,
    executor: Any = None,
    checkpoint: FilePath | None = None,
) -> PartonFit:
    """Fit all the distributions at the tables' scale, with their sum rules.

    Args:
        method: "replicas", "posterior", `partons.replicas(...)` or `Posterior(...)`.
        positive: What no sample may have below zero: the predictions of tables, and flavours.
        t0: Multiplicative errors scale with the predictions of this set; or of a small fit,
            repeated this many times. 0 scales them with the data, which biases the fit.
        theory_covariance: Over all points, in order and after cuts.
        reference: A set to compare with in the verdict and the plots. It has no part in the fit.

    The other arguments are those of `noansatz.fit`.
    """
    chosen = as_parton_method(method)
    setting = checked(sets, positive, theory_covariance, reference)
    sets, bounded = setting.sets, setting.positive
    model = Model([*(table for one in sets for table in one.tables), *bounded])

    def run(how: Method, predictor: Partons | None, stage: str, bounds: Any = ()) -> PartonFit:
        found = general.fit(
            model.observations(sets, predictor),
            constraints=[*sum_rules(), *map(model.positivity, bounds)],
            method=ready(how),
            seed=seed,
            workers=workers,
            executor=executor,
            checkpoint=checkpoint and as_path(checkpoint) / stage,
        )
        return PartonFit(found.solution, how, seed, setting=setting)

    predictor: Any = t0 if hasattr(t0, "xf") else None
    rounds = 0 if predictor else whole_number(t0, "t0, unless it is a set of partons,", 0)
    matters = any(source.multiplicative for one in sets for source in one.sources)
    for done in range(rounds * matters):
        predictor = run(replicas(count=_PILOT_REPLICAS), predictor, f"t0-{done + 1}")
    result = run(chosen, predictor, "fit", bounded)
    origin = "the data, which biases the fit" if predictor is None else "a given set (t0)"
    origin = f"a small fit (t0, iteration {rounds})" if rounds else origin
    return result.with_checks(*[f"Multiplicative errors scale with {origin}."] * matters)


def checked(
    sets: DataSet | Sequence[DataSet],
    positive: Table | str | Sequence[Table | str] = (),
    theory_covariance: ArrayLike | None = None,
    reference: Partons | None = None,
) -> Setting:
    """What a fit is given, refused before any work if its parts do not go together."""
    sets = as_sets(sets)
    if theory_covariance is not None:
        sets = with_theory_covariance(sets, theory_covariance)
    listed = [*positive] if np.iterable(positive) and not isinstance(positive, str) else [positive]
    tables = [table for one in sets for table in one.tables]
    scale = common_scale([*tables, *(one for one in listed if isinstance(one, Table))])
    for one in sets:
        one.data()
        if reference is not None:
            one.predict(reference)
    return Setting(scale, sets, tuple(positivity_table(one, scale) for one in listed), reference)
