"""The general methods, set up for parton distributions."""

from dataclasses import replace
from typing import Any

from noansatz.api.fitting import as_method
from noansatz.data.errors import InputError, one_of
from noansatz.methods.base import Method
from noansatz.methods.posterior import Posterior
from noansatz.methods.replicas import Replicas
from noansatz.partons.model import ENVELOPES
from noansatz.partons.posterior import PhysicalPosterior
from noansatz.partons.sea import AnchoredReplicas

SCALINGS: dict[str, dict[str, Any]] = {
    "prefactor": {
        "alpha": {name: (0.0, one.more_alpha) for name, one in ENVELOPES.items()},
        "beta": {name: (0.0, one.more_beta) for name, one in ENVELOPES.items()},
    },
    "features": {"inputs": "ecdf"},
}
_NETWORK: dict[str, Any] = {"hidden": (25, 20), "shared": True, "size": 1.0, "iterations": 0}
_NETWORK |= {"initialisation": "wide"}
# Eight functions multiply the posterior's patience, which would then allow it an hour.
_POSTERIOR = Posterior(samples=1000, effective_samples=200, chains=4, patience=0.06)


def replicas(scaling: str = "prefactor", **options: Any) -> Replicas:
    """`Replicas` with one network of 25 and 20 hidden units for all the distributions.

    Args:
        scaling: "prefactor": inputs x and log x, and a factor x^α (1−x)^β drawn for each replica.
            "features": no such factor, and x scaled by where the data see it.
        **options: Any of `Replicas`.
    """
    one_of("scaling", scaling, SCALINGS)
    return Replicas(**(_NETWORK | SCALINGS[scaling] | options))


def as_parton_method(method: str | Method) -> Method:
    """The method of a name. Replicas start from the envelopes, since data leave much undecided."""
    named: dict[str, Method] = {"replicas": replicas(), "posterior": _POSTERIOR}
    chosen = as_method(named.get(method, method) if isinstance(method, str) else method)
    if isinstance(chosen, Replicas):
        return replace(chosen, size=chosen.size or 1.0)
    if chosen.name != "posterior":
        raise InputError(f"partons are fitted by replicas or the posterior, not by {chosen.name!r}")
    return chosen


def ready(method: Method) -> Method:
    """What solves a parton problem by this method."""
    return AnchoredReplicas(method) if isinstance(method, Replicas) else PhysicalPosterior(method)
