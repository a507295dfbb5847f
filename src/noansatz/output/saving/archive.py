"""The file of a fit."""

import io
import json
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.data.paths import as_path
from noansatz.output.files import FilePath, replacing
from noansatz.output.saving.graph import flatten, rebuild
from noansatz.version import __version__

# Format 2 adds kinds of units and the seal, so a file of format 1 needs no change to open.
FORMAT_VERSION = 2
_SEAL = "seal.json"
MOST_BYTES = 4 * 2**30
MOST_INDEX_BYTES = 64 * 2**20

_INDEX = "fit.json"
_NUCLEON = "nucleon"


class Kind(NamedTuple):
    """What a file holds, and what writes such files."""

    noun: str
    source: str


_FIT = Kind("fit", "fit.save(...) or noansatz fit --out")


def write_parts(path: FilePath, parts: Mapping[str, Any], kind: Kind = _FIT) -> None:
    """Save named objects, wholly or not at all."""
    roots, nodes, arrays = flatten(parts)
    index = {
        "format": f"noansatz {kind.noun}",
        "version": FORMAT_VERSION,
        "written_by": __version__,
    }
    with replacing(path) as stream, ZipFile(stream, "w") as archive:
        # A bare ZipInfo carries no date, so the same fit gives the same bytes.
        text = json.dumps(index | {"parts": roots, "nodes": nodes}, allow_nan=False)
        archive.writestr(ZipInfo(_INDEX), text, ZIP_DEFLATED)
        for number, array in enumerate(arrays):
            content = io.BytesIO()
            np.save(content, array, allow_pickle=False)
            archive.writestr(ZipInfo(f"{number}.npy"), content.getvalue(), ZIP_DEFLATED, 1)
        archive.writestr(ZipInfo(_SEAL), _seal(archive))
        _require_within_limits(archive, path)


def read_parts(path: FilePath, *names: str, kind: Kind = _FIT) -> list[Any]:
    """Some of the objects that `write_parts` saved."""
    try:
        with ZipFile(as_path(path)) as archive:
            _require_within_limits(archive, path)
            index = json.loads(archive.read(_INDEX))
            if index["format"] != f"noansatz {kind.noun}":
                raise ValueError("it has another format")
            if index["version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} was written by noansatz {index.get('written_by')!r:.20} in format "
                    f"{index['version']}; noansatz {__version__} reads up to format "
                    f"{FORMAT_VERSION}. Upgrade noansatz"
                )
            if any(name.startswith(_NUCLEON) for name in index["parts"].keys() - names):
                raise InputError(
                    f"{path} holds nucleon form factors. Open it with "
                    "nucleon.form_factors(path), or noansatz nucleon ... --source"
                )
            roots = [index["parts"][name] for name in names]
            parts = rebuild(roots, index["nodes"], partial(_array, archive))
            if index["version"] > 1 and archive.read(_SEAL) != _seal(archive):
                raise ValueError("it was changed after it was saved")
            return parts
    except InputError:
        raise
    except OSError as problem:
        raise InputError(f"cannot read {path}: {problem.strerror or problem}") from None
    except Exception as problem:  # Each decompressor and parser has errors of its own.
        raise InputError(
            f"{path} is damaged, or is not a saved {kind.noun} ({problem!s:.120}). "
            f"Such a file comes from {kind.source}"
        ) from None


def _seal(archive: ZipFile) -> bytes:
    """The checksums of the parts as they were saved. A zip's own follow any edit."""
    parts = (one for one in archive.infolist() if one.filename.endswith((_INDEX, ".npy")))
    return json.dumps({one.filename: one.CRC for one in parts}, sort_keys=True).encode()


def _require_within_limits(archive: ZipFile, path: FilePath) -> None:
    size = sum(member.file_size for member in archive.infolist())
    if size > MOST_BYTES or archive.getinfo(_INDEX).file_size > MOST_INDEX_BYTES:
        raise InputError(
            f"{path} expands to {size / 2**20:,.0f} MiB. A saved fit may hold "
            f"{MOST_BYTES // 2**20:,} MiB, and its index {MOST_INDEX_BYTES // 2**20} MiB"
        )


def _array(archive: ZipFile, number: int) -> Array:
    content = io.BytesIO(archive.read(f"{number}.npy"))
    array = np.lib.format.read_array(content, allow_pickle=False)
    array.flags.writeable = False
    return array
