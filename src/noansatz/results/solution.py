"""All that a method found, and how."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from noansatz.model.problem import Problem
from noansatz.results.distribution import Distribution


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """A method's account of its own run.

    Attributes:
        method: Its name.
        hidden_units: For each function, the chosen number, or the mean number.
        notes: Sentences on what it chose and how it converged.
        warnings: Sentences on why the result may not be trusted.
        figures: The numbers behind those sentences, for programs.
        record: What the method keeps for its own plots: a dataclass of `results`.
    """

    method: str
    hidden_units: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    figures: Mapping[str, float] = field(default_factory=dict)
    record: Any = None


@dataclass(frozen=True, eq=False)
class Solution:
    """A problem, with any variance that the method added, and the distribution that solves it."""

    problem: Problem
    distribution: Distribution
    diagnostics: Diagnostics
