"""A model on files of any size."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
from tqdm import tqdm

from noansatz.data.arrays import Array, whole_number
from noansatz.data.errors import InputError
from noansatz.events.estimators import Estimator
from noansatz.events.folds import Folded
from noansatz.events.reading.chunks import Chunk, chunks
from noansatz.events.reading.events import Files, common_type, listed
from noansatz.events.reading.formulas import in_single_precision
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
        event: The column of event numbers, if it is not the one of the training. If that
            was `entry`, naming it vouches that no training event has changed its place.
        workers: How many chunks are scored at once.
    """
    files, members = listed(files), _members(model)
    protect_inputs([split_path(file)[0] for file in files], [out])
    if not hasattr(members[0], "feature_names_in_"):
        raise InputError("the model's inputs have no names, so they cannot be found in a file")
    trained_with, is_vouched = getattr(model, "event_name_", None), bool(event)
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
    alter = in_single_precision if getattr(model, "rounds_", False) else None
    pending = (one for file in files for one in chunks(file, texts, select, missing, exact, alter))
    score = partial(_scored, model, None if trained_with is None else event, is_vouched, name)

    def scored(progress: Any) -> Iterator[dict[str, Array]]:
        starts = (islice(chunks(f, copied, None, missing, exact), 1) for f in files if copied)
        types = _kept_types(chain.from_iterable(starts), event)
        while some := list(islice(pending, at_once)):
            for chunk, scores in zip(some, Runner(at_once, executor).map(score, some), strict=True):
                yield {text: _kept(chunk, text, event, types[text]) for text in copied} | scores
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


def _scored(
    model: Any, event: str | None, is_vouched: bool, name: str, chunk: Chunk
) -> dict[str, Array]:
    x, members = chunk.matrix(model.input_names), _members(model)
    numbers = None if event is None else chunk.event_numbers(event)
    if numbers is not None and not is_vouched and model.are_renumbered(x, numbers):
        raise InputError(
            f"{chunk.where}: events with the inputs of training events are at other places, so "
            f"folds by {event} could score them with a model that saw them. Apply the model to "
            "the training's own files, with select= (--select), or train with a column of event "
            f"numbers. If these are other events, say so with event={event!r} (--event {event})"
        )
    rounded = chunk.altered_matrix(model.input_names) if chunk.altered else None
    folds = model.fold_of(x, numbers, rounded) if isinstance(model, Folded) else np.zeros(len(x))
    found = {name: np.empty(len(x))}
    if has_errors := isinstance(members[0].stages_.stages[1], UncertainNetwork):
        found[f"{name}_error"] = np.empty(len(x))
    for fold, member in enumerate(members):
        if len(rows := np.flatnonzero(folds == fold)):
            found[name][rows] = member.scores(x, rows)
            if has_errors:
                found[f"{name}_error"][rows] = member.predict_std(x[rows])
    return found


def _kept_types(starts: Iterable[Chunk], event: str | None) -> dict[str, Any]:
    """For each column, a type that holds the first chunk of every file."""
    found = defaultdict(list)
    for chunk in starts:
        for text, values in chunk.values.items():
            dtype = np.dtype(values.dtype.kind) if values.dtype.kind in "US" else values.dtype
            if text == event and dtype.kind == "f":
                dtype = np.dtype(np.int64)
            elif not chunk.has_types and dtype.kind in "iu":  # Fractions may follow in text.
                is_exact = text == event or (values > 2**53).any()
                dtype = np.dtype(float if not is_exact else "i8" if (values < 0).any() else "u8")
            found[text].append(dtype)
    return {
        text: common_type(dtypes) if all(one.kind in "biuf" for one in dtypes) else dtypes[0]
        for text, dtypes in found.items()
    }


def _kept(chunk: Chunk, text: str, event: str | None, dtype: Any) -> Array:
    values = chunk.event_numbers(text) if text == event else chunk.values[text]
    if dtype.kind == values.dtype.kind or {dtype.kind, values.dtype.kind} <= set("biuf"):
        with np.errstate(invalid="ignore"):
            converted = values.astype(dtype)
            is_same = (converted == values) & (converted.astype(values.dtype) == values)
        if (is_same | (values != values)).all():
            return converted
    raise InputError(f"{chunk.where}: {text} no longer has the type with which it began")
