"""The methods by name."""

from dataclasses import fields
from typing import Any

from noansatz.data.errors import InputError, unknown_name
from noansatz.events.methods.base import Method
from noansatz.events.methods.blend import Blend
from noansatz.events.methods.boosting import Boosting
from noansatz.events.methods.cuts import Cuts
from noansatz.events.methods.linear import Fisher, Linear, Logistic
from noansatz.events.methods.local import Density, Likelihood, Neighbours, SupportVectors
from noansatz.events.methods.networks import Bayesian, Deep, Network
from noansatz.events.methods.trees import C45, Bagging, Forest, Tree

METHODS: dict[str, type[Method]] = {
    "blend": Blend,
    "cuts": Cuts,
    "tree": Tree,
    "c45": C45,
    "bagging": Bagging,
    "forest": Forest,
    "boosting": Boosting,
    "knn": Neighbours,
    "density": Density,
    "likelihood": Likelihood,
    "fisher": Fisher,
    "logistic": Logistic,
    "linear": Linear,
    "svm": SupportVectors,
    "network": Network,
    "deep": Deep,
    "bayesian": Bayesian,
}


def names_for(is_binary: bool) -> list[str]:
    """The methods that classify, or those that regress."""
    if is_binary:
        return [name for name in METHODS if name != "linear"]
    return [name for name, kind in METHODS.items() if kind.regresses]


def name_of(method: Method) -> str:
    return next(name for name, kind in METHODS.items() if type(method) is kind)


def as_method(method: Any, **options: Any) -> Method:
    """A method as it is, or the one of this name with these options."""
    if isinstance(method, Method):
        return method
    if not isinstance(method, str) or method not in METHODS:
        raise unknown_name("method", method, METHODS)
    known = [one.name for one in fields(METHODS[method])]
    for key in options.keys() - set(known):
        raise unknown_name(f"option of the {method} method", key, known)
    return METHODS[method](**options)


def require_regression(method: Method) -> None:
    if not method.regresses:
        raise InputError(
            f"the {name_of(method)} method only classifies. "
            f"For a regression choose from: {', '.join(names_for(False))}"
        )
