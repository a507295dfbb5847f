"""Trained models in files: plain arrays, so that no version of any library changes a score."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np

from noansatz.data.errors import InputError
from noansatz.events.complexity import ErrorCurve
from noansatz.events.estimators import Classifier, Estimator, Regressor
from noansatz.events.folds import Folded
from noansatz.events.methods.base import Method
from noansatz.events.methods.names import as_method, name_of
from noansatz.events.ordering import Witnesses
from noansatz.events.stages.base import Stage
from noansatz.output.files import FilePath
from noansatz.output.saving.archive import Kind, read_parts, write_parts

_MODEL = Kind("model", "model.save(...) or noansatz events train")


def save(model: Estimator | Folded, path: FilePath) -> None:
    if isinstance(model, Folded):
        data: dict[str, Any] = {"folds": [_estimator_data(one) for one in model.trained]}
        # A version that does not round must miss the key "event", rather than find wrong folds.
        data |= {"rounds": True} if model.rounds_ else {"event": model.event_name_}
        data["witnesses"] = model.witnesses_ and tuple(model.witnesses_)
    else:
        data = _estimator_data(model)
    write_parts(path, {"model": data}, _MODEL)


def load(path: FilePath) -> Any:
    """The `Classifier`, `Regressor` or `Folded` that `save` wrote."""
    [data] = read_parts(path, "model", kind=_MODEL)
    try:
        if "folds" not in data:
            return _estimator(data)
        return _folded(data)
    except (ValueError, LookupError, TypeError, AttributeError) as problem:
        raise InputError(
            f"{path} is damaged, or from a newer noansatz ({problem!s:.120})"
        ) from None


def _folded(data: dict[str, Any]) -> Folded:
    rounds, witnesses = "rounds" in data, data.get("witnesses")
    model = Folded.of([_estimator(one) for one in data["folds"]], None if rounds else data["event"])
    model.rounds_, model.witnesses_ = rounds, witnesses and Witnesses(*witnesses)
    return model


def _estimator_data(model: Estimator) -> dict[str, Any]:
    parameters = model.get_params(deep=False)
    if not isinstance(model.random_state, int | np.integer):
        parameters["random_state"] = None
    if isinstance(model.method, Method):
        parameters["method"] = _method_data(model.method)
    return {
        "parameters": parameters,
        "method": _method_data(model.method_),
        "classes": model.classes_.tolist() if model.is_binary else None,
        "inputs": model.n_features_in_,
        "names": model.input_names if hasattr(model, "feature_names_in_") else None,
        "facts": model.facts_,
        "complexity": model.complexity_ and asdict(model.complexity_),
        "stages": _stage_data(model.stages_),
    }


def _estimator(data: dict[str, Any]) -> Estimator:
    model = (Regressor if data["classes"] is None else Classifier)(**data["parameters"])
    if not isinstance(model.method, str):
        model.method = _method(model.method)
    if model.is_binary:
        model.classes_ = np.array(data["classes"])
    if data["names"] is not None:
        model.feature_names_in_ = np.array(data["names"], object)
    model.n_features_in_, model.facts_ = data["inputs"], data["facts"]
    model.complexity_ = data["complexity"] and ErrorCurve(**data["complexity"])
    model.method_, model.stages_ = _method(data["method"]), _stage(data["stages"])
    model.scores(np.zeros((1, model.n_features_in_)))  # Parts that do not fit together fail here.
    return model


def _method_data(method: Method) -> list[Any]:
    return [name_of(method), asdict(method)]


def _method(data: Any) -> Method:
    return as_method(data[0], **data[1])


def _stage_data(value: Any) -> Any:
    if isinstance(value, Stage):
        parts = {one.name: getattr(value, one.name) for one in fields(value)}  # type: ignore[arg-type]
        return {"kind": type(value).__name__} | {k: _stage_data(v) for k, v in parts.items()}
    return tuple(map(_stage_data, value)) if isinstance(value, tuple) else value


def _stage(data: Any) -> Any:
    if isinstance(data, dict):
        parts = {name: _stage(value) for name, value in data.items() if name != "kind"}
        return Stage.kinds[data["kind"]](**parts)
    return tuple(map(_stage, data)) if isinstance(data, tuple) else data
