"""Which reader a source needs, and which of its tables is meant."""

import io
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

from noansatz.data.errors import InputError, unknown_name
from noansatz.data.paths import as_path
from noansatz.data.readers import binary, files, hepdata, histograms, objects
from noansatz.data.readers.files import File, reporting
from noansatz.data.readers.names import key_of
from noansatz.data.readers.options import Options, spelt
from noansatz.data.readers.table import Catalogue, Table
from noansatz.data.readers.text import text_tables

_DOCUMENTS = (".yaml", ".yml", ".json")
_TABLES = (*_DOCUMENTS, ".csv", ".tsv", ".txt", ".dat", ".data", ".xlsx", ".npy", ".npz", ".root")
_UNREAD = (".xls", ".ods", ".numbers", ".pdf", ".parquet", ".h5", ".hdf5", ".pkl", ".yoda")


def catalogue_of(source: Any, options: Options) -> Catalogue:
    """The tables of a path, an open file or an object."""
    if isinstance(source, str | PathLike):
        return _path_tables(as_path(source), options)
    if hasattr(source, "read") and not hasattr(source, "items") and not hasattr(source, "member"):
        with reporting("the open file", (OSError, ValueError)):
            content = source.read()
        content = content.encode() if isinstance(content, str) else content
        name = str(getattr(source, "name", "the open file"))
        return _file_tables(File(name, name, partial(io.BytesIO, content)), options)
    if histograms.is_plottable(source):
        return {"": partial(histograms.table_of, source, "the histogram")}
    return {"": partial(_object_table, source, "the table", options)}


def _object_table(source: Any, where: str, options: Options) -> Table:
    if hepdata.is_table(source):
        return hepdata.table_of(source, where)
    with reporting(where, (ValueError, TypeError, AttributeError)):
        return objects.table_of(source, where, options.decimal)


def _path_tables(path: Path, options: Options) -> Catalogue:
    with reporting(str(path)[:200], (OSError, ValueError)):
        if not path.exists():
            raise InputError(f"{path}: there is no such file")
    if path.is_dir() or path.name == "submission.yaml":
        folder = path if path.is_dir() else path.parent
        return _member_tables(files.folder_members(folder), str(folder), options)
    file = File.at(path)
    if file.suffix == ".tgz":
        file = replace(file, name=path.stem + ".tar.gz")
    if file.suffix in files.COMPRESSIONS:
        file = file.decompressed()
    if unpack := {".zip": files.zip_members, ".tar": files.tar_members}.get(file.suffix):
        return _member_tables(unpack(file), file.where, options)
    return _file_tables(file, options)


def _file_tables(file: File, options: Options) -> Catalogue:
    if file.suffix in _UNREAD:
        raise InputError(
            f"{file.where}: {file.suffix} is not read. Save the table as .csv or .xlsx"
        )
    if file.suffix in (".xlsx", ".xlsm"):
        return binary.workbook_tables(file, options.decimal)
    if file.suffix in (".npy", ".npz"):
        return binary.numpy_tables(file)
    if file.suffix == ".root":
        return histograms.root_tables(file)
    if file.suffix in _DOCUMENTS:
        return _document_tables(file, options)
    return text_tables(file, options)


def _documents(file: File, options: Options) -> list[Any]:
    from noansatz.data.readers.documents import documents_of

    return documents_of(file, options.encoding)


def _document_tables(file: File, options: Options) -> Catalogue:
    documents = _documents(file, options)
    tables = [document for document in documents if hepdata.is_table(document)]
    if len(tables) > 1:
        names = [str(table.get("name", f"Table {i}")) for i, table in enumerate(tables, 1)]
        return {
            name: partial(hepdata.table_of, table, f"{file.where}, {name}")
            for name, table in zip(names, tables, strict=True)
        }
    if any(isinstance(d, Mapping) and {"data_file", "data_tables"} & d.keys() for d in documents):
        raise InputError(f"{file.where} only lists a record's tables. Give its folder or its zip")
    if not documents:
        raise InputError(f"{file.where} is empty")
    return {"": partial(_object_table, (tables or documents)[0], file.where, options)}


def _member_tables(members: list[File], where: str, options: Options) -> Catalogue:
    """The tables of a folder or an archive. Archives inside it are not opened."""
    by_name = {PurePath(member.name).name: member for member in members}
    if "submission.yaml" in by_name:
        entries = [
            d for d in _documents(by_name["submission.yaml"], options) if isinstance(d, dict)
        ]
        record = {
            str(entry.get("name")): partial(_submitted_table, entry, by_name, where, options)
            for entry in entries
            if "data_file" in entry or hepdata.is_table(entry)
        }
        if record:
            return record
    members = [member for member in members if member.suffix in _TABLES]
    if not members:
        raise InputError(f"{where} holds no table: no file ends in {', '.join(_TABLES)}")
    stems = [PurePath(member.name).stem for member in members]
    if len(members) == 1:
        return _file_tables(members[0], options)
    names = stems if len(set(stems)) == len(stems) else [member.name for member in members]
    return {
        name: partial(_only_table, member, options)
        for name, member in zip(names, members, strict=True)
    }


def _submitted_table(
    entry: Mapping[str, Any], members: Mapping[str, File], where: str, options: Options
) -> Table:
    if hepdata.is_table(entry):
        return hepdata.table_of(entry, f"{where}, {entry.get('name')}")
    # Only the record's own files are opened, whatever path the entry gives.
    name = PurePath(str(entry["data_file"])).name
    if name not in members:
        raise InputError(f"{where}: submission.yaml lists {name!r}, which is not there")
    table = _only_table(members[name], options)
    return replace(table, description=str(entry.get("description", "")))


def _only_table(file: File, options: Options) -> Table:
    catalogue = _file_tables(file, options)
    if len(catalogue) > 1:
        raise InputError(f"{file.where} has several tables itself. Give that file alone")
    return next(iter(catalogue.values()))()


def find_table(catalogue: Catalogue, wanted: str) -> str | None:
    """The name that `wanted` stands for: all of it, its end, its number, or its position."""
    if wanted in catalogue:
        return wanted
    key = key_of(wanted)
    numbered = {
        name: found[1] for name in catalogue if (found := re.search(r"(?i)table\W*_?(\d+)$", name))
    }
    if wanted.isdecimal():
        order = numbered or {name: str(i) for i, name in enumerate(catalogue, 1)}
        matches = [name for name, number in order.items() if int(number) == int(wanted)]
    else:
        matches = [name for name in catalogue if key_of(name) == key]
        matches = matches or [name for name in numbered if key and key_of(name).endswith(key)]
    return matches[0] if len(matches) == 1 else None


def choose_table(catalogue: Catalogue, wanted: str | None, where: str) -> str:
    """The name of the table to read."""
    if wanted is None and (len(catalogue) == 1 or "" in catalogue):
        return "" if "" in catalogue else next(iter(catalogue))
    if wanted is None:
        names = ", ".join(map(repr, list(catalogue)[:40])) + ", ..." * (len(catalogue) > 40)
        raise InputError(
            f"{where} has {len(catalogue)} tables: {names}. "
            f"Choose one by name or number with {spelt('table')}"
        )
    if (name := find_table(catalogue, wanted)) is None:
        raise InputError(f"{where}: {unknown_name('table', wanted, filter(None, catalogue))}")
    return name
