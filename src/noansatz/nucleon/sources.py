"""`form_factors`: the shipped fit, a published formula, or a saved fit."""

import os
from importlib.resources import as_file, files
from typing import Literal, overload

from noansatz.data.errors import InputError, unknown_name
from noansatz.model.expressions import x
from noansatz.nucleon.constants import SACHS
from noansatz.nucleon.fitting import FittedFormFactors, load
from noansatz.nucleon.interface import FormFactors
from noansatz.nucleon.parametrisations import PARAMETRISATIONS
from noansatz.nucleon.weak import Weak
from noansatz.output.files import FilePath
from noansatz.results.distribution import Distribution
from noansatz.results.measures import Samples

SOURCES = ("fit", *PARAMETRISATIONS)


@overload
def form_factors(
    source: Literal["fit"] = "fit", *, weak: Weak | None = None
) -> FittedFormFactors: ...
@overload
def form_factors(source: FilePath, *, weak: Weak | None = None) -> FormFactors: ...
def form_factors(source: FilePath = "fit", *, weak: Weak | None = None) -> FormFactors:
    """A set of `FormFactors`; those of a fit are `FittedFormFactors`.

    Args:
        source: "fit" for the shipped fit; "dipole", "galster", "kelly", "amt", "bbba05",
            "bbba07", "ye" or "graczyk"; or the file of a saved fit.
        weak: The axial and strange inputs.
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"the source is a name, such as 'kelly', or a file, not {source!r}")
    name = source.lower() if isinstance(source, str) else None
    if name == "fit":
        with as_file(files("noansatz.nucleon") / "tables" / "world.fit") as path:
            return load(path, weak, name)
    if name in PARAMETRISATIONS:
        sachs = {key: SACHS[key] * shape for key, shape in PARAMETRISATIONS[name](x).items()}
        return FormFactors(name, sachs, Distribution({}, {}, Samples()), weak)
    if name is not None and not os.path.exists(source):
        raise unknown_name("set of form factors, or file,", source, SOURCES)
    return load(source, weak, os.path.basename(source))
