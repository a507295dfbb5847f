"""A curve with a trustworthy uncertainty from measurements, with no assumed formula."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from noansatz.version import __version__ as __version__

if TYPE_CHECKING:
    from noansatz.data.errors import InputError as InputError
    from noansatz.data.measurements import Asymmetric as Asymmetric
    from noansatz.data.measurements import Data as Data

# Names load on first use, so that a command pays only for what it needs.
_HOMES = {
    "Asymmetric": "data.measurements",
    "Data": "data.measurements",
    "InputError": "data.errors",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'noansatz' has no attribute {name!r}")
    return getattr(import_module(f"noansatz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
