"""What a method is."""

from typing import ClassVar, Protocol, runtime_checkable

from noansatz.methods.running import Runner
from noansatz.model.problem import Problem
from noansatz.results.solution import Solution


@runtime_checkable
class Method(Protocol):
    """A frozen dataclass of options, which imports its kernels only when it solves."""

    name: ClassVar[str]

    def solve(self, problem: Problem, seed: int, runner: Runner) -> Solution:
        """The same for any runner. What the method cannot do is refused by name."""
