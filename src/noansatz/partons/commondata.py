"""NNPDF's commondata: a folder of YAML files for each measurement."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from noansatz.data.arrays import Array, column, finite, number, numbers
from noansatz.data.errors import InputError, unknown_name
from noansatz.data.paths import as_path
from noansatz.data.readers.documents import documents_of
from noansatz.data.readers.files import File
from noansatz.output.files import FilePath
from noansatz.partons.datasets import DataSet, Source
from noansatz.partons.table_files import SUFFIXES, read_table
from noansatz.partons.tables import Table, joined

USUAL_CUTS = {"Q2": 3.49, "W2": 12.5}
"""NNPDF4.0's for deep-inelastic scattering, in GeV²."""
_EMPTY = ("", "null", "~", "None")


def read_commondata(
    folder: FilePath,
    observable: str | None = None,
    *,
    tables: FilePath | Table | Sequence[FilePath | Table],
    variant: str | None = None,
    cuts: Mapping[str, Any] | None = None,
    name: str | None = None,
) -> DataSet:
    """One observable with its tables, after cuts.

    Args:
        observable: Needed if the folder has several.
        tables: The folder of the FK tables that the metadata name; or the tables themselves.
        variant: Of the uncertainties, such as "legacy".
        cuts: For a kinematic variable or "W2", the value that it must exceed, or (low, high).
            Deep-inelastic data have Q2 > 3.49 and W2 > 12.5 unless other values are given.
    """
    if not isinstance(cuts, Mapping | None):
        raise InputError(f"give cuts by variable, such as {{'Q2': 4}}, not {cuts!r:.60}")
    folder = as_path(folder)
    path = folder / "metadata.yaml"
    with _well_formed(path):
        metadata = _document(path)
        entry = _observable(metadata, observable, path)
        name = name or f"{metadata.get('setname', folder.name)}_{entry['observable_name']}"
        entry = _with_variant(entry, variant, name)
        theory = entry["theory"]
        files = [_inside(folder, file) for file in entry["data_uncertainties"]]
        central = _inside(folder, entry["data_central"])
        places = _inside(folder, entry["kinematics"]["file"])
        found = _tables(tables, theory, name)
    with _well_formed(central):
        values = _document(central)["data_central"]
        y = column(values, len(values), "the value", str(central))
    whole = DataSet(
        name,
        y,
        found,
        _sources(files, len(y), name),
        operation=str(theory.get("operation") or "NULL").upper(),
        factor=number(theory.get("conversion_factor", 1), f"{path}: conversion_factor"),
        kinematics=_kinematics(places, len(y)),
    )
    is_dis = str(entry.get("process_type")).startswith("DIS")
    return _after_cuts(whole, {**(USUAL_CUTS if is_dis else {}), **(cuts or {})})


@contextmanager
def _well_formed(path: Path) -> Iterator[None]:
    try:
        yield
    except KeyError as key:
        raise InputError(f"{path}: the key {key} is missing") from None
    except TypeError, AttributeError, IndexError, StopIteration:
        raise InputError(f"{path} is empty, or not laid out as NNPDF's commondata") from None


def _document(path: Path) -> Any:
    return documents_of(File.at(path), None)[0]


def _inside(folder: Path, name: str) -> Path:
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise InputError(f"the metadata name the file {name!r}, which is outside {folder}")
    return folder / name


def _observable(metadata: Any, name: str | None, path: Path) -> dict[str, Any]:
    entries = {entry["observable_name"]: entry for entry in metadata["implemented_observables"]}
    if name is None and len(entries) > 1:
        raise InputError(f"{path} has several observables; choose one: {', '.join(entries)}")
    if name is not None and name not in entries:
        raise unknown_name("observable", name, entries)
    return entries[name or next(iter(entries))]


def _with_variant(entry: dict[str, Any], variant: str | None, name: str) -> dict[str, Any]:
    variants = entry.get("variants") if isinstance(entry.get("variants"), dict) else {}
    assert variants is not None
    if variant is not None and variant not in variants:
        raise InputError(f"{name}: {unknown_name('uncertainty variant', variant, variants)}")
    chosen = entry | variants.get(variant, {})
    if not isinstance(chosen.get("data_uncertainties"), list) or not chosen["data_uncertainties"]:
        usable = ", ".join(repr(k) for k, v in variants.items() if v.get("data_uncertainties"))
        raise InputError(f"{name} has no uncertainties without a variant; choose one: {usable}")
    return chosen


def _tables(given: Any, theory: dict[str, Any], name: str) -> tuple[Table, ...]:
    for key in ("shifts", "normalization"):
        if theory.get(key) and theory[key] not in _EMPTY:
            raise InputError(f"{name}: theory.{key} in the metadata is not supported")
    if isinstance(given, list | tuple | Table) or not as_path(given).is_dir():
        listed = given if isinstance(given, list | tuple) else [given]
        return tuple(one if isinstance(one, Table) else read_table(one) for one in listed)

    def find(stem: str) -> Table:
        for path in (_inside(as_path(given), stem + suffix) for suffix in SUFFIXES):
            if path.is_file():
                return read_table(path)
        raise InputError(f"{name} needs the table {stem}{SUFFIXES[0]}, which is not in {given}")

    return tuple(joined([find(stem) for stem in operand]) for operand in theory["FK_tables"])


def _sources(paths: Sequence[Path], size: int, name: str) -> tuple[Source, ...]:
    sources: list[Source] = []
    for place, path in enumerate(paths, 1):
        with _well_formed(path):
            document = _document(path)
            for key, definition in document["definitions"].items():
                kind, treatment = definition["type"], definition["treatment"]
                if not isinstance(kind, str):
                    raise InputError(f"{path}: the type of {key} is a name, not {kind!r:.60}")
                if treatment not in ("ADD", "MULT"):
                    raise InputError(
                        f"{path}: {key} has the treatment {treatment!r}, not ADD or MULT"
                    )
                cells = [row.get(key, np.nan) for row in document["bins"]]
                shifts = column(cells, size, key, str(path))
                if kind in ("CORR", "THEORYCORR"):
                    kind = f"{name}: {key}" + f" (file {place})" * (place > 1)
                if kind != "SKIP":
                    shared = None if kind in ("UNCORR", "THEORYUNCORR") else kind
                    sources.append(Source(shared, shifts, treatment == "MULT"))
    return tuple(sources)


def _kinematics(path: Path, size: int) -> dict[str, Array]:
    def middle(cell: dict[str, str]) -> float:
        ends = ["mid"] if cell.get("mid", "") not in _EMPTY else ["min", "max"]
        return finite([cell[end] for end in ends], f"{path}: the kinematics").mean()

    with _well_formed(path):
        bins = _document(path)["bins"]
        return {k: column([middle(row[k]) for row in bins], size, k, str(path)) for k in bins[0]}


def _after_cuts(whole: DataSet, cuts: Mapping[str, Any]) -> DataSet:
    known = dict(whole.kinematics)
    if {"x", "Q2"} <= known.keys():
        known.setdefault("W2", known["Q2"] * (1 - known["x"]) / known["x"])
    kept = np.ones(len(whole), bool)
    for variable, limits in cuts.items():
        if variable not in known:
            raise InputError(f"{whole.name}: {unknown_name('variable to cut on', variable, known)}")
        ends = np.atleast_1d(numbers(limits, f"the cut on {variable}"))
        if ends.shape not in ((1,), (2,)) or np.isnan(ends).any():
            raise InputError(f"the cut on {variable} is a lower limit, or (low, high)")
        low, high, *_ = *ends, np.inf
        kept &= (low < known[variable]) & (known[variable] < high)
    return replace(whole, kinematics=known).rows(kept)
