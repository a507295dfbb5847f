"""Sets in LHAPDF's format `lhagrid1`."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml
from numpy.typing import ArrayLike

from noansatz.data.arrays import Array, finite, number, whole_number
from noansatz.data.errors import InputError
from noansatz.data.paths import as_path
from noansatz.data.readers.documents import documents_of
from noansatz.data.readers.files import File, decoded, reporting
from noansatz.output.files import FilePath, make_folder, write_text
from noansatz.partons.basis import PDG_IDS, weights_by_id

_EDGE = 1e-9


class Block(NamedTuple):
    """A range of scales: knots in x and in Q, PDG ids, and (..., x, Q, ids) values of x f."""

    x: Array
    scales: Array
    ids: Sequence[int]
    values: Array


class LhapdfSet:
    """A set on disk, interpolated as LHAPDF does it. Members are read when they are needed."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.resolve().name
        file = File.at(folder / f"{self.name}.info")
        with reporting(file.where, (IndexError, ValueError, TypeError)):
            self.info: dict[str, Any] = dict(documents_of(file, None)[0])
        self._members = {0: self._read(0)}

    def __repr__(self) -> str:
        return f"<LhapdfSet {self.name!r}>"

    @property
    def x_range(self) -> tuple[float, float]:
        return float(self._members[0][0].x[0]), float(self._members[0][0].x[-1])

    def xf(self, parton: str | int, x: ArrayLike, scale: float, member: int = 0) -> Array:
        """x f(x) at a scale in GeV, for a flavour, a PDG id or a name of the evolution basis."""
        if whole_number(member, "member", 0, 9999) not in self._members:
            self._members[member] = self._read(member)
        blocks, points = self._members[member], finite(x, "x")
        scale = number(scale, "the scale")
        self._require_inside("Q", np.array(scale), blocks[0].scales[0], blocks[-1].scales[-1])
        block = [blocks[0], *(one for one in blocks if one.scales[0] <= scale)][-1]
        self._require_inside("x", points, block.x[0], block.x[-1])
        weights = weights_by_id(parton)
        values = block.values @ [weights.get(one or PDG_IDS["g"], 0) for one in block.ids]
        at_x = np.moveaxis(_interpolated(block.x, values, points), -1, 0)
        return _interpolated(block.scales, at_x, np.array(scale))[()]

    def _require_inside(self, what: str, values: Array, low: float, high: float) -> None:
        for value in values[~((low * (1 - _EDGE) <= values) & (values <= high * (1 + _EDGE)))][:1]:
            raise InputError(
                f"{what} = {value:g} is outside the set {self.name}, {low:g} to {high:g}"
            )

    def _read(self, member: int) -> list[Block]:
        file = File.at(self.folder / f"{self.name}_{member:04d}.dat")
        text = re.sub(r"#.*", "", decoded(file.content, None, file.where))
        parts = re.split(r"^\s*---\s*$", text, flags=re.MULTILINE)[1:]
        with reporting(f"{file.where}, as an LHAPDF grid,", (ValueError,)):
            if len(parts) < 2 or parts[-1].strip():
                raise ValueError("it does not end with a line ---, so it may be cut short")
            return [_block(part) for part in parts[:-1]]


def read_lhapdf(folder: FilePath) -> LhapdfSet:
    """The set in this folder, which has NAME.info and NAME_0000.dat."""
    return LhapdfSet(as_path(folder))


def _block(text: str) -> Block:
    lines = [line for line in text.splitlines() if line.strip()]
    x, scales, ids, values = (
        np.array(part.split(), float) for part in (*lines[:3], " ".join(lines[3:]))
    )
    is_finite = np.isfinite(np.r_[x, scales, ids, values]).all()
    if values.size != len(x) * len(scales) * len(ids) or not is_finite:
        raise ValueError("it needs one number for each x, Q and parton")
    if any(len(knots) < 2 or not (np.diff(np.r_[0, knots]) > 0).all() for knots in (x, scales)):
        raise ValueError("its knots in x and Q must be positive, and increase")
    return Block(x, scales, ids.astype(int).tolist(), values.reshape(len(x), len(scales), -1))


def _interpolated(knots: Array, values: Array, points: Array) -> Array:
    """Cubic in the logarithm, along the first axis, with the mean of two secants as the slope."""
    from scipy.interpolate import CubicHermiteSpline

    secants = (np.diff(values, axis=0).T / np.diff(np.log(knots))).T
    ends = np.concatenate([secants[:1], secants, secants[-1:]])
    return CubicHermiteSpline(np.log(knots), values, (ends[1:] + ends[:-1]) / 2)(np.log(points))


def require_free(folder: FilePath) -> Path:
    """The folder of a set, unless writing there would replace a set that others made."""
    folder = as_path(folder)
    if not re.fullmatch(r"[\w.+-]+", name := folder.resolve().name, re.ASCII):
        raise InputError(f"the folder names the set, and LHAPDF cannot take {name!r} as a name")
    info = File.at(folder / f"{name}.info")
    if info.path and b"\nGenerator: noansatz\n" not in info.content:
        raise InputError(f"{folder} holds a set that noansatz did not write; write elsewhere")
    return folder


def write_set(folder: FilePath, blocks: Sequence[Block], info: Mapping[str, Any]) -> None:
    """Write blocks of (replicas, x, Q, ids) values, with their mean as member 0."""
    folder = make_folder(require_free(folder))
    name, first, count = folder.resolve().name, blocks[0], len(blocks[0].values)
    described = {
        "SetDesc": f"A fit by noansatz. Member 0 is the mean of members 1 to {count}",
        "Generator": "noansatz",
        "Format": "lhagrid1",
        "DataVersion": 1,
        "NumMembers": count + 1,
        "Particle": 2212,
        "Flavors": list(first.ids),
        "ErrorType": "replicas",
        "XMin": float(first.x[0]),
        "XMax": float(first.x[-1]),
        "QMin": float(first.scales[0]),
        "QMax": float(blocks[-1].scales[-1]),
    }
    # LHAPDF reads this file line by line.
    style: dict[str, Any] = {"sort_keys": False, "default_flow_style": None, "width": np.inf}
    write_text(folder / f"{name}.info", yaml.safe_dump(described | dict(info), **style))
    for member in range(count + 1):
        lines = [f"PdfType: {'replica' if member else 'central'}", "Format: lhagrid1", "---"]
        for x, scales, ids, values in blocks:
            own = values[member - 1] if member else values.mean(axis=0)
            lines += [" ".join(map(repr, np.asarray(row).tolist())) for row in (x, scales, ids)]
            form = " ".join(["%.8e"] * len(ids))
            lines += [*(form % tuple(row) for row in own.reshape(-1, len(ids)).tolist()), "---"]
        write_text(folder / f"{name}_{member:04d}.dat", "\n".join(lines) + "\n")
    for path in folder.glob(f"{name}_{'[0-9]' * 4}.dat"):
        if int(path.stem[-4:]) > count:  # Left by an earlier, larger fit.
            path.unlink()
