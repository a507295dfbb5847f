"""Histograms of `hist`, boost-histogram and ROOT, and ROOT's graphs."""

import io
import itertools
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from noansatz.data.errors import InputError
from noansatz.data.extras import optional
from noansatz.data.readers import limits
from noansatz.data.readers.files import File, reporting
from noansatz.data.readers.table import Catalogue, Column, Source, Table, numbered

_ROOT_CLASSES = ("TH1", "TH2", "TH3", "TProfile", "TGraph", "RooHist")


def is_plottable(source: Any) -> bool:
    """Whether this is a histogram, or a graph that uproot has read."""
    return hasattr(source, "variances") or _is_graph(source)


def _is_graph(source: Any) -> bool:
    return hasattr(source, "has_member") and source.has_member("fNpoints")


def root_tables(file: File) -> Catalogue:
    """The histograms and graphs of a ROOT file, in all of its folders."""
    uproot = optional("uproot", "root", "Reading a ROOT file")

    def table(name: str) -> Table:
        where = f"{file.where}, {name}"
        with reporting(where), opened() as folder:
            limits.require_size(folder.key(name).data_uncompressed_bytes, where)
            return table_of(folder[name], where)

    def opened() -> Any:
        # A stream, since uproot would take some names for addresses on a network.
        return uproot.open(file.opened() if file.path else io.BytesIO(file.content))

    with reporting(file.where), opened() as folder:
        classes = folder.classnames(cycle=False)
    names = [name for name, kind in classes.items() if kind.startswith(_ROOT_CLASSES)]
    if not names:
        raise InputError(f"{file.where} holds no histogram or graph")
    return {name: partial(table, name) for name in names}


def table_of(source: Any, where: str) -> Table:
    """The table of a histogram or a graph."""
    return _graph(source, where) if _is_graph(source) else _histogram(source, where)


def _graph(graph: Any, where: str) -> Table:
    def axis(letter: str) -> Column:
        values = np.array(graph.member(f"f{letter}"), dtype=float)
        keys = [f"fE{letter}{side}" for side in ("", "high", "low")]
        sides = [np.array(graph.member(key), dtype=float) for key in keys if graph.has_member(key)]
        errors = [Source("", sides[0], -sides[-1])] if np.any(sides) else []
        return Column(letter.lower(), values, errors=errors, role=letter.lower())

    if graph.has_member("fZ") or graph.has_member("fNYErrors"):
        raise InputError(f"{where}: a {graph.classname} cannot be read; save it as a table")
    x, y = axis("X"), axis("Y")
    if not x.errors:
        return Table(where, [x, y], numbered("point"))
    (bars,) = x.errors
    assert bars.minus is not None
    spare = {"from": x.values + bars.minus, "to": x.values + bars.plus, "bar": bars.size}
    columns = [replace(x, errors=()), y, *(Column(k, v, role="spare") for k, v in spare.items())]
    note = "The graph's bars in x count only with bins='from,to' or x_error='bar'."
    return Table(where, columns, numbered("point"), notes=[note])


def _histogram(histogram: Any, where: str) -> Table:
    values = np.ravel(histogram.values()).astype(float)
    variances = histogram.variances()
    if variances is None:
        raise InputError(
            f"{where} was filled with weights but kept no variances; fill it with Weight storage"
        )
    variances = np.ravel(variances).astype(float)
    is_mean = histogram.kind == "MEAN"
    whole = not is_mean and (values == np.round(values)).all()
    if whole and np.allclose(values, variances, rtol=1e-9, atol=0):
        y = Column("counts", values, role="counts")
    else:
        empty = np.ravel(histogram.counts()) < 2 if is_mean else (variances == 0) & (values == 0)
        y = Column(
            "mean" if is_mean else "content",
            np.where(empty, np.nan, values),
            texts=dict.fromkeys(np.flatnonzero(empty).tolist(), ""),
            errors=[Source("", np.sqrt(np.where(empty, np.nan, variances)))],
            role="y",
        )
    notes = ["Weighted contents, as stored; divide_by_width makes sums into a density."]
    columns = [*_axes(histogram.axes, where), y]
    return Table(where, columns, numbered("bin"), notes=notes * (y.name == "content"))


def _axes(axes: Any, where: str) -> list[Column]:
    if any(isinstance(axis[0], str) for axis in axes):
        raise InputError(f"{where} has an axis of categories, not of numbers; select one first")
    bins = [[np.broadcast_to(axis[i], 2) for i in range(len(axis))] for axis in axes]
    edges = np.array(list(itertools.product(*bins)), dtype=float)
    return [
        Column(_title(axis) or f"x{i + 1}", edges[:, i].mean(axis=1), edges=edges[:, i], role="x")
        for i, axis in enumerate(axes)
    ]


def _title(axis: Any) -> str:
    return str(axis.member("fTitle") if hasattr(axis, "member") else getattr(axis, "label", ""))
