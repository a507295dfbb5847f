"""Columns into a file, a chunk at a time, wholly or not at all."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError, unknown_name
from noansatz.data.extras import optional
from noansatz.output.files import FilePath, replacing

Chunks = Iterable[Mapping[str, Array]]

TABLE = "scores"


def write_chunks(path: FilePath, chunks: Chunks) -> None:
    """In the format of the suffix. There is at least one chunk, and all have the same types."""
    if (suffix := Path(path).suffix.lower()) not in _WRITERS:
        raise unknown_name("kind of output", suffix, _WRITERS)
    with replacing(path) as stream:
        _WRITERS[suffix](stream, chunks)


def _packages(*names: str) -> list[Any]:
    return [optional(name, "events", "Writing scores") for name in names]


def _inert(words: Array) -> Array:
    """Words that a spreadsheet will not take for formulas."""
    is_formula = np.isin(words.astype("U1"), list("=+-@\t\r"))
    return np.where(is_formula, np.char.add("'", words), words)


def _storable(values: Array) -> Array:
    """ROOT and HDF5 lack some of NumPy's types. Times and bytes become text."""
    if values.dtype.kind == "S":
        return np.char.decode(values, "utf-8", "backslashreplace")
    if values.dtype.kind not in "biuf":
        return values.astype(str)
    return values.astype(np.float32) if values.dtype == np.float16 else values


def _plain(chunk: Mapping[str, Array]) -> dict[str, Array]:
    """Brackets and slashes have a meaning in the name of a branch or a dataset."""
    columns = {re.sub(r"\W+", "_", k).strip("_") or "_": _storable(v) for k, v in chunk.items()}
    if len(columns) < len(chunk):
        raise InputError(f"in this format, two of {', '.join(chunk)} would have the same name")
    return columns


def _csv(stream: Any, chunks: Chunks) -> None:
    arrow, writer = _packages("pyarrow", "pyarrow.csv")
    for index, chunk in enumerate(chunks):
        if index == 0:
            header = io.StringIO()
            csv.writer(header, lineterminator="\n").writerow(_inert(np.array(list(chunk))))
            stream.write(header.getvalue().encode())
        table = arrow.table({k: _inert(v) if v.dtype.kind == "U" else v for k, v in chunk.items()})
        writer.write_csv(table, stream, writer.WriteOptions(include_header=False))


def _parquet(stream: Any, chunks: Chunks) -> None:
    arrow, parquet = _packages("pyarrow", "pyarrow.parquet")
    with ExitStack() as stack:
        for index, table in enumerate(map(arrow.table, chunks)):
            if index == 0:
                writer = stack.enter_context(parquet.ParquetWriter(stream, table.schema))
            writer.write_table(table)


def _hdf5(stream: Any, chunks: Chunks) -> None:
    h5py = optional("h5py", "hdf5", "Writing HDF5")
    with open(stream.name, "r+b") as both_ways, h5py.File(both_ways, "w") as file:
        group = file.create_group(TABLE, track_order=True)
        for chunk in map(_plain, chunks):
            for name, values in chunk.items():
                is_text = values.dtype.kind == "U"
                if name not in group:
                    dtype = h5py.string_dtype() if is_text else values.dtype
                    group.create_dataset(name, (0,), dtype, maxshape=(None,), chunks=(2**14,))
                start = len(group[name])
                group[name].resize(start + len(values), axis=0)
                group[name][start:] = values.astype(object) if is_text else values


def _root(stream: Any, chunks: Chunks) -> None:
    uproot, awkward = _packages("uproot", "awkward")
    with open(stream.name, "r+b") as both_ways, uproot.recreate(both_ways) as file:
        for index, chunk in enumerate(map(_plain, chunks)):
            if index == 0:
                types = {k: "string" if v.dtype.kind == "U" else v.dtype for k, v in chunk.items()}
                tree = file.mktree(TABLE, types)
            if len(next(iter(chunk.values()))):
                tree.extend({k: awkward.Array(v) for k, v in chunk.items()})


_WRITERS = {".csv": _csv, ".parquet": _parquet, ".h5": _hdf5, ".hdf5": _hdf5, ".root": _root}
