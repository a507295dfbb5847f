"""Options that hold for all functions, or are given by the functions' names."""

from collections.abc import Mapping
from typing import Any

from noansatz.data.errors import unknown_name
from noansatz.model.problem import Problem


def for_function(option: Any, name: str) -> Any:
    """The option's value for one function. In a dictionary, "" stands for all the others."""
    return option.get(name, option.get("")) if isinstance(option, Mapping) else option


def require_known_functions(option: Any, problem: Problem) -> None:
    """Refuse a dictionary with a name that the problem does not have."""
    known = [function.name for function in problem.functions]
    for name in option if isinstance(option, Mapping) else ():
        if name and name not in known:
            raise unknown_name("function", name, known)
