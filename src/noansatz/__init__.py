"""A curve with a trustworthy uncertainty from measurements, with no assumed formula."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from noansatz.version import __version__ as __version__

if TYPE_CHECKING:
    from noansatz.api.closure import closure as closure
    from noansatz.api.comparison import compare as compare
    from noansatz.api.fitting import fit as fit
    from noansatz.api.loading import load as load
    from noansatz.api.result import Fit as Fit
    from noansatz.data.errors import InputError as InputError
    from noansatz.data.measurements import Asymmetric as Asymmetric
    from noansatz.data.measurements import Data as Data
    from noansatz.data.readers.read import read as read
    from noansatz.methods.evidence import Evidence as Evidence
    from noansatz.methods.gaussian import Gaussian as Gaussian
    from noansatz.methods.posterior import Posterior as Posterior
    from noansatz.methods.replicas import Replicas as Replicas
    from noansatz.model.expressions import x as x
    from noansatz.model.observations import Exactly as Exactly
    from noansatz.model.observations import Observation as Observation
    from noansatz.model.unknowns import Function as Function
    from noansatz.model.unknowns import Parameter as Parameter
    from noansatz.results.curve import Curve as Curve
    from noansatz.results.estimate import Estimate as Estimate

# Names load on first use, so that a command pays only for what it needs.
_HOMES = {
    "Asymmetric": "data.measurements",
    "Curve": "results.curve",
    "Data": "data.measurements",
    "Estimate": "results.estimate",
    "Evidence": "methods.evidence",
    "Exactly": "model.observations",
    "Fit": "api.result",
    "Function": "model.unknowns",
    "Gaussian": "methods.gaussian",
    "InputError": "data.errors",
    "Observation": "model.observations",
    "Parameter": "model.unknowns",
    "Posterior": "methods.posterior",
    "Replicas": "methods.replicas",
    "closure": "api.closure",
    "compare": "api.comparison",
    "fit": "api.fitting",
    "load": "api.loading",
    "read": "data.readers.read",
    "x": "model.expressions",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'noansatz' has no attribute {name!r}")
    return getattr(import_module(f"noansatz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
