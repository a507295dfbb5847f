"""Tables of events in binary files."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from noansatz.data.errors import InputError, unknown_name
from noansatz.data.extras import optional
from noansatz.data.readers.files import reporting
from noansatz.events.reading.text import TextSource
from noansatz.output.files import FilePath

CHUNK = 2**16


class Source(Protocol):
    """A table of events.

    Attributes:
        names: All its columns.
        plain: Those with one number for each event.
    """

    names: list[str]
    plain: list[str]

    def chunks(self, names: Sequence[str]) -> Iterator[dict[str, Any]]:
        """Some columns, of which there is at least one, as NumPy or Awkward arrays."""


def split_path(file: FilePath) -> tuple[Path, str | None]:
    """The file and the table in `events.root:Tree`."""
    text = os.fspath(file)
    path, colon, inner = text.rpartition(":")
    if colon and not os.path.exists(text) and os.path.isfile(path):
        return Path(path), inner
    return Path(text), None


@contextmanager
def opened(file: FilePath) -> Iterator[Source]:
    """The table of a local file, whose first bytes tell its format."""
    path, inner = split_path(file)
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a pipe; name the files of events themselves")
    with ExitStack() as stack:
        with reporting(str(path)):
            stream = stack.enter_context(path.open("rb"))
            start = stream.read(8)
            stream.seek(0)
            source: Source
            if start.startswith(b"root\0"):
                uproot = optional("uproot", "events", "Reading ROOT files")
                root = stack.enter_context(uproot.open(stream, array_cache=None))
                source = _Root(root, inner, path)
            elif _is_hdf5(stream):
                h5py = optional("h5py", "hdf5", "Reading HDF5")
                source = _Hdf5(stack.enter_context(h5py.File(stream)), inner, path)
            elif inner is not None:
                raise InputError(f"{path} holds one table: leave out ':{inner}'")
            else:
                source = _Parquet(stream) if start.startswith(b"PAR1") else TextSource(path)
        yield source


def _is_hdf5(stream: Any) -> bool:
    """The signature may follow a user block, whose size is a power of two from 512 bytes."""
    size = stream.seek(0, os.SEEK_END)
    for place in (0, *(2**power for power in range(9, size.bit_length()))):
        stream.seek(place)
        if stream.read(8) == b"\x89HDF\r\n\x1a\n":
            return True
    return False


def _chosen(tables: Sequence[str], wanted: str | None, path: Path) -> str:
    if wanted is not None:
        if (name := wanted.strip("/") or "/") not in tables:
            raise InputError(f"{path}: {unknown_name('table', wanted, tables)}")
        return name
    if len(tables) == 1:
        return tables[0]
    if usual := [name for name in tables if name.lower() == "events"]:
        return usual[0]
    if not tables:
        raise InputError(f"{path} holds no table of events")
    raise InputError(f"{path} holds {', '.join(tables)}. Choose one, as in {path}:{tables[0]}")


def _simplest(array: Any) -> Any:
    """An Awkward array as NumPy's, unless it holds lists."""
    awkward = optional("awkward", "events", "Reading ROOT and Parquet")
    if array.ndim > 1:
        return array
    flat = awkward.to_numpy(array)
    if not np.ma.is_masked(flat):
        return np.asarray(flat)
    return flat.filled("") if flat.dtype.kind in "US" else flat.astype(float).filled(np.nan)


_PLAIN_TYPE = re.compile(r"(std::)?(u?int\d+_t|float|double|bool)")


class _Root:
    def __init__(self, file: Any, wanted: str | None, path: Path) -> None:
        kinds = file.classnames(cycle=False)
        tables = [name for name, kind in kinds.items() if re.search("TTree|NTuple|Ntuple", kind)]
        self._table = file[_chosen(tables, wanted, path)]
        types = self._table.typenames()
        self._keys = {key.rpartition("/")[2]: key for key in types}
        self.names = list(self._keys)
        self.plain = [
            name
            for name, key in self._keys.items()
            if _PLAIN_TYPE.fullmatch(types[key]) and not name.startswith("_")
        ]

    def chunks(self, names: Sequence[str]) -> Iterator[dict[str, Any]]:
        for start in range(0, self._table.num_entries, CHUNK):
            rows = {"entry_start": start, "entry_stop": min(start + CHUNK, self._table.num_entries)}
            yield {name: _simplest(self._table[self._keys[name]].array(**rows)) for name in names}


class _Parquet:
    def __init__(self, stream: Any) -> None:
        parquet = optional("pyarrow.parquet", "events", "Reading Parquet")
        self._file = parquet.ParquetFile(stream, pre_buffer=False, buffer_size=2**20)
        schema = self._file.schema_arrow
        self.names = [name for name in schema.names if not name.startswith("__index_level_")]
        is_plain = re.compile(r"u?int\d+|(half)?float|double|bool").fullmatch
        self.plain = [name for name in self.names if is_plain(str(schema.field(name).type))]

    def chunks(self, names: Sequence[str]) -> Iterator[dict[str, Any]]:
        awkward = optional("awkward", "events", "Reading Parquet")
        for batch in self._file.iter_batches(CHUNK, columns=list(names), use_threads=False):
            yield {name: _simplest(awkward.from_arrow(_spelt_out(batch[name]))) for name in names}


def _spelt_out(column: Any) -> Any:
    """A categorical column of Arrow as its values."""
    return column.dictionary_decode() if hasattr(column, "dictionary_decode") else column


class _Hdf5:
    """A group with a dataset for each column, or one dataset of records."""

    def __init__(self, file: Any, wanted: str | None, path: Path) -> None:
        tables: dict[str, dict[str, tuple[Any, Any]]] = {}

        def visit(name: str, item: Any) -> None:
            if "pandas_type" in item.attrs:
                raise InputError(f"{path} has pandas' own layout. Save the frame with to_parquet")
            if not getattr(item, "shape", None):
                return
            group, _, last = name.rpartition("/")
            if item.dtype.names:
                tables[name] = {field: (item, field) for field in item.dtype.names}
            else:
                tables.setdefault(group or "/", {})[last] = item, ()

        file.visititems(visit)
        self._path, self._columns = path, tables[_chosen(list(tables), wanted, path)]
        for name, (item, _) in list(self._columns.items()):
            if item.ndim == 2 and item.shape[1] <= 10_000 and not item.dtype.names:
                self._columns |= {f"{name}[{i}]": (item, i) for i in range(item.shape[1])}
        self.names = list(self._columns)
        first = {name: self._read(name, slice(1)) for name in self.names}
        self.plain = [name for name, a in first.items() if a.ndim == 1 and a.dtype.kind in "biuf"]

    def _read(self, name: str, rows: slice) -> Any:
        item, part = self._columns[name]
        values = item[rows] if part == () else item[rows, part]
        if values.dtype.kind not in "OS":
            return values.astype(values.dtype.newbyteorder("="), copy=False)
        if values.size and isinstance(values.flat[0], np.ndarray):
            return optional("awkward", "events", "Reading lists").from_iter(values)
        return np.char.decode(values.astype(bytes), "utf-8", "replace")

    def chunks(self, names: Sequence[str]) -> Iterator[dict[str, Any]]:
        lengths = {len(self._columns[name][0]): name for name in names}
        if len(lengths) > 1:
            listed = " and ".join(f"{name} has {length}" for length, name in lengths.items())
            raise InputError(f"{self._path}: the columns differ in their rows: {listed}")
        for start in range(0, max(lengths), CHUNK):
            yield {name: self._read(name, slice(start, start + CHUNK)) for name in names}
