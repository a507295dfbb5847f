"""FK tables in PineAPPL's format, and in NumPy archives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.data.extras import optional
from noansatz.data.paths import as_path
from noansatz.data.readers.binary import numpy_arrays
from noansatz.data.readers.files import File
from noansatz.output.files import FilePath
from noansatz.partons.basis import USUAL_SCALE, name_of
from noansatz.partons.datasets import DataSet, data_set
from noansatz.partons.tables import Table, table

SUFFIXES = (".pineappl.lz4", ".pineappl", ".npz")
_SIGNATURES = (b"\x04\x22\x4d\x18", b"PineAPPL")
_PROTON = 2212
# NNPDF numbers its channels in this order.
_NNPDF_CHANNELS = (22, 100, 21, 200, 203, 208, 215, 224, 235, 103, 108, 115, 124, 135)


def read_table(path: FilePath) -> Table:
    """An FK table from a PineAPPL file, or an .npz with `fktable`, `xgrid` and `luminosity`."""
    path = as_path(path)
    if path.suffix.lower() == ".npz":
        return _table_in(numpy_arrays(File.at(path)), path)
    grid = read_grid(path)
    if not is_fk_table(grid):
        raise InputError(
            f"{path} is a grid, not an FK table: it has not been evolved to one scale. "
            "Make the table with: noansatz partons table GRID OUT"
        )
    with _panics(path):
        found = _pineappl().fk_table.FkTable(grid)
        weights = (found.table().T / found.bin_normalizations()).T
    hadrons = [one.pid for one in grid.convolutions]
    channels = [[name_of(parton) for parton in channel] for channel in found.channels()]
    for channel, values in zip(channels, weights.swapaxes(0, 1), strict=True):
        for side in np.flatnonzero(np.less(hadrons, 0)):
            channel[side], sign = _conjugate(channel[side])
            values *= sign
    scale, name = round(found.fac0() ** 0.5, 12), path.name.partition(".pineappl")[0]
    made = table(weights, found.x_grid(), channels, multiplies="f", scale=scale, name=name)
    return replace(made, q2=_q2(grid))


def read_arrays(path: FilePath, name: str | None = None) -> DataSet:
    """A data set from an .npz that has the data `D` and their `covmat` beside its table."""
    path = as_path(path)
    arrays = numpy_arrays(File.at(path))
    values, covariance = _entries(arrays, path, "D", "covmat")
    return data_set(_table_in(arrays, path), values, covariance=covariance, name=name)


def read_grid(path: Path) -> Any:
    """Any PineAPPL file for the unpolarised distributions of protons and antiprotons."""
    if not File.at(path).content.startswith(_SIGNATURES):
        raise InputError(f"{path} is neither a PineAPPL file nor an .npz")
    with _panics(path):
        grid = _pineappl().grid.Grid.read(str(path))
    for one in grid.convolutions:
        kind = one.convolution_types
        if abs(one.pid) != _PROTON or kind.polarized or kind.time_like:
            raise InputError(f"{path} needs other functions than a proton's unpolarised partons")
    return grid


def is_fk_table(grid: Any) -> bool:
    orders = [order.as_tuple() for order in grid.orders()]
    if len(orders) != 1 or any(orders[0]):
        return False
    plain = all(len(channel) == 1 and channel[0][1] == 1 for channel in grid.channels())
    return plain and len(grid.evolve_info([True]).fac1) == 1


def _pineappl() -> Any:
    return optional("pineappl", "partons", "Reading a PineAPPL file")


@contextmanager
def _panics(path: Path) -> Iterator[None]:
    """PineAPPL meets a damaged file with a Rust panic, which is no `Exception`."""
    try:
        yield
    except BaseException as fault:
        if type(fault).__name__ != "PanicException":
            raise
        raise InputError(
            f"{path} cannot be read by PineAPPL: is it damaged or cut short?"
        ) from None


def _conjugate(name: str) -> tuple[str, float]:
    """An antiproton's distribution, as a proton's and a sign."""
    if name in ("g", "photon") or name[0].isupper():
        return name, -1.0 if name[0] == "V" else 1.0
    return name.removesuffix("bar") if name.endswith("bar") else name + "bar", 1.0


def _q2(grid: Any) -> Array | None:
    for axis in range(grid.bin_dimensions()):
        if grid.metadata.get(f"x{axis + 1}_label") == "Q2":
            return np.mean(np.array(grid.bin_limits())[:, axis], axis=1)
    return None


def _entries(arrays: dict[str, Array], path: Path, *keys: str) -> list[Array]:
    if missing := [key for key in keys if key not in arrays]:
        raise InputError(
            f"{path} has no array {missing[0]!r}; it has {', '.join(arrays) or 'none'}"
        )
    return [arrays[key] for key in keys]


def _table_in(arrays: dict[str, Array], path: Path) -> Table:
    weights, x, numbers = _entries(arrays, path, "fktable", "xgrid", "luminosity")
    if numbers.dtype.kind != "U":
        if not np.isin(numbers, range(len(_NNPDF_CHANNELS))).all():
            raise InputError(f"{path}: luminosity holds names, or NNPDF's numbers from 0 to 13")
        numbers = np.take(_NNPDF_CHANNELS, numbers.astype(int))
    scale: Any = arrays.get("scale", USUAL_SCALE)
    return table(weights, x, np.atleast_1d(numbers).tolist(), scale=scale, name=path.stem)
