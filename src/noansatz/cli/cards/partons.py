"""From a card with a section `partons` to the arguments of a parton fit."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from noansatz import partons
from noansatz.cli.cards.schema import ARRAY_KEYS, COMMONDATA_KEYS, PARTON_CARD
from noansatz.cli.cards.stages import Stages, parsed
from noansatz.cli.options import method_with
from noansatz.data.arrays import whole_number
from noansatz.data.errors import InputError
from noansatz.data.paths import as_path
from noansatz.data.readers.binary import numpy_arrays
from noansatz.data.readers.files import File
from noansatz.methods.base import Method
from noansatz.partons.fitting import checked
from noansatz.partons.methods import as_parton_method
from noansatz.partons.table_files import SUFFIXES

_KINDS = {"commondata": COMMONDATA_KEYS, "arrays": {"arrays"}, "values": ARRAY_KEYS}


class PartonCard(NamedTuple):
    """`options` are the keywords of `partons.fit`; `files` are those that the card names."""

    sets: tuple[partons.DataSet, ...]
    options: dict[str, Any]
    files: list[Path]
    text: str


def read_parton_card(path: str) -> PartonCard:
    """The card, or one message with all of its faults that can be told apart."""
    text, table = parsed(path)
    if "partons" not in table:
        raise InputError(f"{path} has no section [partons]")
    return _Builder(as_path(path), table, PARTON_CARD).card(text)


def _expanded(text: str) -> str:
    """With $NAME, ${NAME} and ${NAME:-default} taken from the environment."""

    def value(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        if (found := os.environ.get(name) or match[3]) is None:
            raise InputError(f"the environment variable {name} is not set")
        return found

    return re.sub(r"\$(?:(\w+)|\{(\w+)(?::-([^}]*))?\})", value, text)


class _Builder(Stages):
    def card(self, text: str) -> PartonCard:
        self._end_stage()
        self._section = section = self._table["partons"]
        options: dict[str, Any] = {"seed": self._table.get("seed", 0)}
        with self._at("method"):
            options["method"] = self._method()
        with self._at("partons.folder"):
            self._folder /= as_path(_expanded(section.get("folder", "")))
            if not self._folder.is_dir():
                raise InputError(
                    f"{section['folder']} is {self._folder}, and there is no such folder"
                )
        self._end_stage()
        sets = self._each("partons.data", section["data"], self._data_set)
        readers: dict[str, Any] = {
            "positive": self._positive,
            "theory_covariance": lambda given: self._array(given, "the theory covariance"),
            "reference": self._lhapdf,
            "t0": lambda v: self._lhapdf(v) if isinstance(v, str) else whole_number(v, "t0", 0),
        }
        for key in filter(section.__contains__, readers):
            with self._at(f"partons.{key}"):
                options[key] = readers[key](section[key])
        self._end_stage()
        with self._at("the fit"):
            given = options.keys() & {"positive", "theory_covariance", "reference"}
            setting = checked(sets, **{key: options[key] for key in given})
            options.pop("theory_covariance", None)
        self._end_stage()
        return PartonCard(setting.sets, options, self._files, text)

    def _lhapdf(self, name: str) -> partons.LhapdfSet:
        return partons.read_lhapdf(self._file(name))

    def _method(self) -> Method:
        name, options = self._method_entry("replicas")
        method = as_parton_method(name)
        if method.name == "replicas" and "scaling" in options:
            method = partons.replicas(options.pop("scaling"))
        return method_with(method, options)

    def _positive(self, given: str | list[str]) -> list[Any]:
        names = [given] if isinstance(given, str) else given
        return [partons.read_table(self._file(n)) if n.endswith(SUFFIXES) else n for n in names]

    def _data_set(self, entry: dict[str, Any]) -> partons.DataSet:
        kind = next((key for key in _KINDS if key in entry), None)
        if kind is None:
            raise InputError("give commondata, arrays, or a table with values")
        for key in sorted(entry.keys() - {"name", *_KINDS[kind]}):
            raise InputError(f"the key {key!r} does not go with {kind!r}")
        if kind == "arrays":
            return partons.read_arrays(self._file(entry["arrays"]), entry.get("name"))
        return self._commondata(entry) if kind == "commondata" else self._from_values(entry)

    def _commondata(self, entry: dict[str, Any]) -> partons.DataSet:
        tables = entry.get("tables", self._section.get("tables"))
        if tables is None:
            raise InputError('say where the FK tables are: tables = "folder"')
        return partons.read_commondata(
            self._file(entry["commondata"]),
            entry.get("observable"),
            tables=self._file(tables) if isinstance(tables, str) else list(map(self._file, tables)),
            variant=entry.get("variant"),
            cuts=self._section.get("cuts", {}) | entry.get("cuts", {}),
            name=entry.get("name"),
        )

    def _from_values(self, entry: dict[str, Any]) -> partons.DataSet:
        if "table" not in entry:
            raise InputError("the key 'table' is missing")
        path, layout = self._file(entry["table"]), {"grid", "channels", "multiplies", "scale"}
        if path.name.endswith(SUFFIXES):
            for key in sorted(layout & entry.keys()):
                raise InputError(f"the key {key!r} is for plain arrays; {path.name} says it itself")
            table = partons.read_table(path)
        else:
            for key in sorted({"grid", "channels"} - entry.keys()):
                raise InputError(f"a table of plain numbers needs the key {key!r}")
            weights = (
                numpy_arrays(File.at(path)).get("", ())
                if path.suffix == ".npy"
                else self._array(entry["table"], "it")
            )
            table = partons.table(
                weights,
                self._array(entry["grid"], "the grid"),
                name=path.stem,
                **{key: entry[key] for key in (layout - {"grid"}) & entry.keys()},
            )
        errors: dict[str, Any] = {
            key: self._array(entry[key], f"the {key}")
            for key in entry.keys() & {"error", "covariance"}
        }
        errors |= {key: entry.get(key) for key in ("normalisation", "name")}
        return partons.data_set(
            table, np.squeeze(self._array(entry["values"], "the values")), **errors
        )
