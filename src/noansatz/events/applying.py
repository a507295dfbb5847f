"""A model on files of any size."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from tqdm import tqdm

from noansatz.data.arrays import Array, whole_number
from noansatz.data.errors import InputError
from noansatz.events.estimators import Estimator
from noansatz.events.folds import Folded
from noansatz.events.reading.chunks import Chunk, chunks
from noansatz.events.reading.events import Files, listed
from noansatz.events.reading.sources import split_path
from noansatz.events.stages.networks import UncertainNetwork
from noansatz.events.writing import write_chunks
from noansatz.methods.running import Runner, usable_cores
from noansatz.output.files import FilePath, protect_inputs

_CHUNKS_ON_A_CLUSTER = 16


def apply(
    model: Estimator | Folded,
    files: Files,
    out: FilePath,
    *,
    keep: Sequence[str] = (),
    select: str | None = None,
    event: str | None = None,
    name: str = "score",
    workers: int | None = None,
    executor: Executor | None = None,
) -> int:
    """Write a score for each event, in their order, and return how many there were.

    Only a few chunks are in memory at a time. A Bayesian model adds the column `score_error`.

    Args:
        out: A .csv, .parquet, .h5 or .root file; in the last two the table is `scores`.
        keep: Columns or formulas to copy beside the score, as the event number always is.
        event: The column of event numbers, if it is not the one of the training.
        workers: How many chunks are scored at once.
    """
    files, members = listed(files), _members(model)
    protect_inputs([split_path(file)[0] for file in files], [out])
    if not hasattr(members[0], "feature_names_in_"):
        raise InputError("the model's inputs have no names, so they cannot be found in a file")
    trained_with = getattr(model, "event_name_", None)
    if (event := event or trained_with) == "":
        raise InputError("the model's folds go by event number: name their column")
    copied = list(dict.fromkeys([*listed(event), *listed(keep)]))
    if not name.strip():
        raise InputError("the column of scores needs a name")
    if {name, f"{name}_error"} & set(copied):
        raise InputError(f"a kept column is named like the score, {name!r}: choose another name")
    usual = _CHUNKS_ON_A_CLUSTER if executor else usable_cores()
    at_once = whole_number(usual if workers is None else workers, "workers")
    texts, missing = [*model.input_names, *copied], members[0].missing
    exact = [text for text in copied if text not in model.input_names]
    pending = (chunk for file in files for chunk in chunks(file, texts, select, missing, exact))
    score = partial(_scored, model, None if trained_with is None else event, name)

    def scored(progress: Any) -> Iterator[dict[str, Array]]:
        types: dict[str, Any] = {}
        while some := list(islice(pending, at_once)):
            for chunk, scores in zip(some, Runner(at_once, executor).map(score, some), strict=True):
                yield {text: _kept(chunk, text, text == event, types) for text in copied} | scores
                counts.append(len(chunk.rows))
                progress.update(counts[-1])
        if not counts:
            raise InputError("there are no events")

    counts: list[int] = []
    with tqdm(unit=" events", unit_scale=True, leave=False, delay=1, disable=None) as progress:
        write_chunks(out, scored(progress))
    return sum(counts)


def _members(model: Estimator | Folded) -> list[Estimator]:
    return model.trained if isinstance(model, Folded) else [model]


def _scored(model: Any, event: str | None, name: str, chunk: Chunk) -> dict[str, Array]:
    x, members = chunk.matrix(model.input_names), _members(model)
    numbers = None if event is None else chunk.event_numbers(event)
    folds = model.fold_of(x, numbers) if isinstance(model, Folded) else np.zeros(len(x))
    found = {name: np.empty(len(x))}
    if has_errors := isinstance(members[0].stages_.stages[1], UncertainNetwork):
        found[f"{name}_error"] = np.empty(len(x))
    for fold, member in enumerate(members):
        if len(rows := np.flatnonzero(folds == fold)):
            found[name][rows] = member.scores(x, rows)
            if has_errors:
                found[f"{name}_error"][rows] = member.predict_std(x[rows])
    return found


def _kept(chunk: Chunk, text: str, is_event: bool, types: dict[str, Any]) -> Array:
    """A column in one type throughout, although a text file states none."""
    values = chunk.event_numbers(text) if is_event else chunk.values[text]
    if text not in types:
        types[text] = str if values.dtype.kind == "U" else values.dtype
        if not chunk.has_types and values.dtype.kind in "iu":
            is_exact = is_event or (values > 2**53).any()
            types[text] = float if not is_exact else np.int64 if (values < 0).any() else np.uint64
    if (types[text] is str) == (values.dtype.kind == "U"):
        with np.errstate(invalid="ignore"):
            converted = values.astype(types[text])
        if ((converted == values) | (values != values)).all():
            return converted
    raise InputError(f"{chunk.where}: {text} no longer has the type with which it began")
