"""What the evidence method cannot do."""

from collections.abc import Iterator

from noansatz.data.errors import InputError
from noansatz.model.evaluation import Slot, is_linear
from noansatz.model.problem import Problem

# Errors that all points share make every residual depend on every site.
_MOST_ENTRIES = 30_000_000


def require_within_scope(problem: Problem) -> None:
    """Refuse, by name, all but predictions that are linear in one function, with known errors."""
    for obstacle in _obstacles(problem):
        raise InputError(f"the evidence method cannot fit {obstacle}; use method='posterior'")


def _obstacles(problem: Problem) -> Iterator[str]:
    layout = problem.layout
    for name, observation in zip(problem.names, problem.observations, strict=True):
        data = observation.data
        features = {
            "Poisson counts": data.counts is not None,
            "data without errors": data.point_error is None,
            "asymmetric errors": data.sides is not None,
            "errors in x": data.x_error is not None,
        }
        where = f" ({name})" if len(problem.names) > 1 else ""
        yield from (feature + where for feature, present in features.items() if present)
    if len(layout.functions) != 1:
        yield "several functions" if layout.functions else "parameters without a Function"
    (function,) = layout.functions
    if layout.sites[0].shape[1] > 1:
        yield "x with several columns"
    if function.positive:
        yield "a function with positive=True or y_scale='log'"
    if function.x_scale == "log":
        yield "a function with x_scale='log'"
    predictions = [layout.lowered(observation.values) for observation in problem.observations]
    for what, parts in (("prediction", predictions), ("constraint", problem.conditions)):
        if not all(is_linear(part, lambda leaf: isinstance(leaf, Slot)) for part in parts):
            yield f"a {what} that is not linear in the function and the parameters"
    slots = (node for part in problem.conditions for node in part.nodes if isinstance(node, Slot))
    if any(slot.start >= layout.parameter_block.start for slot in slots):
        yield "a constraint that holds a Parameter"
    if layout.parameters and problem.points * layout.size > _MOST_ENTRIES:
        yield f"systematics, normalisations or parameters with as many as {problem.points} points"
