"""Packages that only some features need."""

from importlib import import_module
from types import ModuleType

from noansatz.data.errors import InputError


def optional(package: str, extra: str, feature: str) -> ModuleType:
    """Import `package`, or say which feature needs it and how to install it."""
    try:
        return import_module(package)
    except ImportError:
        raise InputError(
            f"{feature} needs the package {package.partition('.')[0]}. "
            f'Install it with: pip install "noansatz[{extra}]"'
        ) from None
