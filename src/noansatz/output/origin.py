"""How a fit was made."""

import sys
from typing import NamedTuple

from noansatz.version import __version__


class Origin(NamedTuple):
    """The versions that made a fit, and the command and the run card's text, if any."""

    versions: dict[str, str]
    command: str | None = None
    card: str | None = None


def present_origin() -> Origin:
    """The versions of this process, with the numerical packages that it has used."""
    used = (sys.modules[name] for name in ("numpy", "scipy", "numba") if name in sys.modules)
    versions = {"noansatz": __version__, "python": sys.version.split()[0]}
    return Origin(versions | {module.__name__: module.__version__ for module in used})
