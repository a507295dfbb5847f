"""A sample of events in memory."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError, unknown_name
from noansatz.data.readers.table import listed as few
from noansatz.events.reading.chunks import ENTRY, chunks
from noansatz.events.reading.formulas import Formula, in_single_precision, shifted
from noansatz.events.reading.sources import Source, opened, split_path
from noansatz.output.files import FilePath
from noansatz.output.wording import counted

Files = FilePath | Sequence[FilePath] | None

_SIGNAL_WORDS = {"1", "true", "s", "sig", "signal", "g", "gamma"}


class Origin(NamedTuple):
    """How events were read.

    Attributes:
        columns: For each input, those of the file that it needs.
        by_entry: Whether the event numbers are places in a file.
        x: The inputs as they were read.
    """

    files: list[FilePath]
    select: str | None
    missing: float | None
    columns: Mapping[str, list[str]]
    by_entry: bool
    x: Array


@dataclass(frozen=True, eq=False)
class Events:
    """Events for training or judging.

    Attributes:
        x: (events, inputs); NaN is missing.
        y: True or the integer 1 for signal, or the target; None for unlabelled data.
        numbers: The event numbers, from the column `event_name`; or None.
        notes: What was left out or taken as missing.
        rounded: Where inputs are formulas and there are no numbers: x from columns in single
            precision, whose hash makes the folds.
        origin: How they were read, if from files.
    """

    x: Array
    y: Any
    weights: Array
    inputs: tuple[str, ...]
    numbers: Array | None = None
    event_name: str = ""
    spectators: Mapping[str, Array] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    rounded: Array | None = None
    origin: Origin | None = None

    def __post_init__(self) -> None:
        if self.origin and self.origin.x is not self.x:  # After a `replace` it would be stale.
            object.__setattr__(self, "rounded", None)
        if self.y is None:
            return
        y = np.asarray(self.y)
        is_label = y.dtype.kind in "iu" and np.unique(y).tolist() in ([0, 1], [-1, 1])
        object.__setattr__(self, "y", y > 0 if is_label else y)

    def __len__(self) -> int:
        return len(self.x)

    @property
    def is_binary(self) -> bool:
        return bool(self.y.dtype == bool)

    def made_from(self, column: str) -> list[str]:
        """The inputs that are known to be formulas of a column."""
        needs = self.origin.columns if self.origin else {}
        return [name for name in self.inputs if name != column and column in needs.get(name, ())]

    def with_shift(self, column: str, scale: float, offset: float) -> Array:
        """x for the same events, read again with scale × column + offset in every formula."""
        assert self.origin
        files, select, missing = self.origin[:3]
        alter, pieces, end = partial(shifted, column, scale, offset), [], 0
        for chunk in (c for f in files for c in chunks(f, self.inputs, select, missing, (), alter)):
            start, end = end, end + len(chunk.rows)
            if np.array_equal(chunk.matrix(self.inputs), self.x[start:end], equal_nan=True):
                pieces.append(chunk.altered_matrix(self.inputs))
        if sum(map(len, pieces)) != len(self):
            raise InputError(f"{column} cannot be shifted: the events differ from their files")
        return _joined(pieces)


class _Part(NamedTuple):
    file: FilePath
    is_signal: bool
    weight: str | None


def listed(items: Any) -> list[Any]:
    """None, one name or several, as a list."""
    if items is None:
        return []
    return [items] if isinstance(items, str | os.PathLike) else list(items)


def read_events(
    files: Files = None,
    *,
    signal: Files = None,
    background: Files = None,
    label: str | None = None,
    target: str | None = None,
    inputs: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    weight: str | None = None,
    background_weight: str | None = None,
    event: str | None = None,
    select: str | None = None,
    spectators: Sequence[str] = (),
    missing: float | None = -999.0,
) -> Events:
    """Read CSV, Parquet, HDF5 or ROOT files; `file:table` chooses a tree or a group.

    Every argument that names a column may be a formula, such as `Jet_pt[1]` or `log(size)`.

    Args:
        files: With a `label` or a `target`; with neither, they are unlabelled data.
        signal, background: Files of one class each, in place of those.
        label: True for signal, such as `"kind == 's'"`; or a column of 0 and 1, ±1, s and b.
        inputs: By default, each column of plain numbers with no other role. `Jet_*` is a pattern.
        exclude: Columns or patterns that are no inputs.
        background_weight: For the `background` files, in place of `weight`.
        event: The event numbers, by which folds are made.
        select: Only events for which this is true.
        spectators: Read to check that a cut does not shape them.
        missing: The value that means missing, besides NaN and empty cells.
    """
    parts = _parts(listed(files), listed(signal), listed(background), weight, background_weight)
    if bool(label) + bool(target) + bool(signal) > 1:
        raise InputError("give only one of: a label, a target, or signal and background files")
    roles = [text for text in (label, target, event, weight, background_weight) if text]
    with opened(parts[0].file) as source:
        names, passed_over = _inputs(source, parts[0].file, listed(inputs), listed(exclude), roles)
    columns = source.names
    rounding = None if event or {*names} <= {*columns} else in_single_precision
    pieces: dict[Any, list[Array]] = defaultdict(list)
    read, spectators = 0, listed(spectators)
    for part in parts:
        # A marker such as 0 or −1 is an ordinary weight; the usual one is not.
        exact = [text for text in (label, event, missing != -999 and part.weight) if text]
        texts = [*names, *spectators, *filter(None, (label, target, event, part.weight))]
        for chunk in chunks(part.file, texts, select, missing, exact, rounding):
            read, count = read + chunk.read, len(chunk.rows)
            pieces["x"].append(chunk.matrix(names))
            if rounding:
                with np.errstate(over="ignore"):
                    pieces["rounded"].append(chunk.altered_matrix(names).astype(np.float32))
            answer = label or target
            pieces["y"].append(
                chunk.complete(answer, bool(label)) if answer else np.full(count, part.is_signal)
            )
            pieces["w"].append(chunk.complete(part.weight) if part.weight else np.ones(count))
            pieces["numbers"] += [chunk.event_numbers(event)] if event else []
            for name in spectators:
                pieces["spectator", name].append(chunk.numbers(name).astype(float))
    if not sum(map(len, pieces["x"])):
        raise InputError(
            f"none of {read:,} events passes {select!r}" if read else "there are no events"
        )
    x, y = _joined(pieces["x"]), _joined(pieces["y"])
    notes = [f"{len(x):,} of {counted(read, 'event')} pass the selection."] * bool(select)
    if passed_over:
        notes.append(f"Left out, as they have no name or hold words or lists: {few(passed_over)}.")
    needs = {
        text: Formula(text, [*columns, ENTRY]).columns for text in (*names, *listed(event or None))
    }
    by_entry = ENTRY not in columns and ENTRY in needs.get(event or "", ())
    return Events(
        x,
        _is_signal(y, label) if label else y if target or signal else None,
        _joined(pieces["w"]),
        tuple(names),
        _joined(pieces["numbers"]) if event else None,
        event or "",
        {name: _joined(pieces["spectator", name]) for name in dict.fromkeys(spectators)},
        (*notes, *_gap_notes(x, names)),
        _joined(pieces["rounded"]) if rounding else None,
        Origin([part.file for part in parts], select, missing, needs, by_entry, x),
    )


def _gap_notes(x: Array, names: list[str]) -> list[str]:
    counts = np.isnan(x).sum(axis=0)
    gaps = [f"{name} {count:,}" for name, count in zip(names, counts, strict=True) if count]
    return [f"Missing or infinite values: {'; '.join(gaps)}."] * bool(gaps)


def _parts(
    mixed: list[Any], signal: list[Any], background: list[Any], weight: Any, other: Any
) -> list[_Part]:
    if bool(signal) != bool(background) or bool(mixed) == bool(signal):
        raise InputError("give either files of events, or both signal and background files")
    if other and not background:
        raise InputError("a background weight needs background files")
    parts = [_Part(file, True, weight) for file in mixed + signal]
    parts += [_Part(file, False, other or weight) for file in background]
    places = [
        (os.path.realpath(path), inner) for path, inner in (split_path(p.file) for p in parts)
    ]
    for part, place in zip(parts, places, strict=True):
        if places.count(place) > 1:
            raise InputError(f"{part.file} is given twice")
    return parts


def _inputs(
    source: Source, file: FilePath, given: list[str], exclude: list[str], roles: list[str]
) -> tuple[list[str], list[str]]:
    """The inputs; and, if none were given, the columns that could not be any."""
    columns, plain = source.names, source.plain
    taken = set()
    for text in roles:
        with suppress(InputError):  # A background weight may be in the background files alone.
            taken.update(Formula(text, columns).columns)

    def matching(pattern: str, among: list[str]) -> list[str]:
        return [name for name in among if fnmatchcase(name, pattern.replace("[", "[[]"))]

    free, names = [name for name in plain if name not in taken], []
    for text in given or ["*"]:
        is_pattern = text not in columns and re.search(r"^\*|\*$|\?|_\*|\*_", text)
        if not (found := matching(text, free) if is_pattern else [text]):
            raise InputError(f"{file} has no column of plain numbers for the inputs {text!r}")
        names += found
    for pattern in exclude:
        if not (found := matching(pattern, [*columns, *names])):
            raise unknown_name("column to exclude", pattern, names)
        names = [name for name in names if name not in found]
    if not names:
        raise InputError("no inputs are left")
    unfit = sorted(set(columns) - {*plain, *taken})
    return list(dict.fromkeys(names)), [] if given else unfit


def common_type(dtypes: Collection[Any]) -> Any:
    """Like NumPy's, which would round a mix of signed and unsigned numbers to floats."""
    dtype = np.result_type(*set(dtypes))
    is_rounded = dtype.kind == "f" and all(one.kind in "iu" for one in dtypes)
    return np.dtype(np.uint64) if is_rounded else dtype


def _joined(pieces: list[Array]) -> Array:
    """One array, which empties the list as it grows, so that the events are held only once."""
    dtype = common_type([piece.dtype for piece in pieces])
    whole = np.empty((end := sum(map(len, pieces)), *pieces[0].shape[1:]), dtype)
    while pieces:
        piece = pieces.pop()
        whole[end - len(piece) : end] = piece
        end -= len(piece)
    return whole


def _is_signal(labels: Array, name: str) -> Array:
    kinds = np.unique(labels).tolist()
    words = [f"{kind:g}" if isinstance(kind, float) else str(kind).lower() for kind in kinds]
    signal = [kind for kind, word in zip(kinds, words, strict=True) if word in _SIGNAL_WORDS]
    if len(kinds) == 1:
        raise InputError(
            f"the label {name!r} is {kinds[0]!r} for every event; two classes are needed"
        )
    if len(kinds) != 2 or len(signal) != 1 or words[0] == "1":
        found = ", ".join(map(repr, kinds[:6])) + ", …" * (len(kinds) > 6)
        raise InputError(
            f'the label {name!r} is {found}. Say which is signal, as in "{name} == {kinds[0]!r}"'
        )
    return labels == signal[0]
