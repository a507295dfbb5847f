"""Files on a disk or in an archive, as bytes and as text."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import IO, Any

from noansatz.data.errors import InputError
from noansatz.data.readers import limits
from noansatz.data.readers.options import spelt

COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


@contextmanager
def reporting(where: str, faults: tuple[type[Exception], ...] = (Exception,)) -> Iterator[None]:
    """Restate what a library raises about a damaged file."""
    try:
        yield
    except InputError:
        raise
    except faults as fault:
        cause = getattr(fault, "strerror", None) or " ".join(str(fault).split())[:300]
        raise InputError(f"{where} cannot be read: {cause or type(fault).__name__}") from None


@dataclass(frozen=True)
class File:
    """A file that is read when its content is needed. Only one on a disk has a `path`."""

    where: str
    name: str
    opened: Callable[[], IO[Any]]
    path: Path | None = None

    @classmethod
    def at(cls, path: Path) -> File:
        """A file on a disk."""
        return cls(str(path), path.name, partial(path.open, "rb"), path if path.is_file() else None)

    @property
    def suffix(self) -> str:
        """In lower case, with its dot."""
        return PurePath(self.name).suffix.lower()

    @cached_property
    def content(self) -> bytes:
        """All of its bytes."""
        with reporting(self.where), self.opened() as stream:
            stated = self.path.stat().st_size if self.path else 0
            limits.require_size(stated, self.where)
            pieces, size = [], 0
            while piece := stream.read(stated or 2**24):
                limits.require_size(size := size + len(piece), self.where)
                pieces.append(piece)
        return b"".join(pieces)

    def decompressed(self) -> File:
        """The file inside a .gz, .bz2 or .xz."""
        unpack = COMPRESSIONS[self.suffix]
        return File(self.where, PurePath(self.name).stem, lambda: unpack(io.BytesIO(self.content)))


def decoded(content: bytes, encoding: str | None, where: str) -> str:
    """The text of these bytes, with plain line ends."""
    from charset_normalizer import from_bytes

    candidates = [encoding] if encoding else _ENCODINGS
    matches = from_bytes(content, cp_isolation=candidates, threshold=10, preemptive_behaviour=False)
    # Any bytes pass for Windows-1252, so it comes last.
    text = str(min(matches, key=lambda match: match.encoding == "cp1252", default="\0"))
    if "\0" in text:
        raise InputError(
            f"{where} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            f"Save it as UTF-8, or name its encoding with {spelt('encoding')}"
        )
    return (
        text.strip("\ufeff\x1a").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    )


def opened_zip(file: File) -> zipfile.ZipFile:
    """An archive whose stated sizes, beyond which nothing is unpacked, are within the limits."""
    with reporting(file.where):
        archive = zipfile.ZipFile(io.BytesIO(file.content))
    limits.require_count(len(archive.infolist()), limits.MEMBERS, "files", file.where)
    limits.require_size(sum(m.file_size for m in archive.infolist()), f"{file.where}, unpacked,")
    return archive


def zip_members(file: File) -> list[File]:
    """The files in a zip archive. Nothing is written to a disk."""
    archive = opened_zip(file)
    members = [m for m in archive.infolist() if not m.is_dir()]
    return _members(file, ((m.filename, partial(archive.open, m)) for m in members))


def tar_members(file: File) -> list[File]:
    """The regular files in a tar archive."""
    members: list[Any] = []
    size = 0
    with reporting(file.where):
        archive = tarfile.TarFile(fileobj=io.BytesIO(file.content))
        for count, member in enumerate(archive, 1):
            limits.require_count(count, limits.MEMBERS, "files", file.where)
            limits.require_size(size := size + member.size, f"{file.where}, unpacked,")
            if member.isfile():
                members.append((member.name, partial(archive.extractfile, member)))
    return _members(file, members)


def folder_members(folder: Path) -> list[File]:
    """The files directly in a folder."""
    with reporting(str(folder), (OSError,)):
        paths = sorted(path for path in folder.iterdir() if path.is_file())
    limits.require_count(len(paths), limits.MEMBERS, "files", str(folder))
    return [File.at(path) for path in paths if not path.name.startswith(".")]


def _members(archive: File, found: Iterable[tuple[str, Callable[[], IO[bytes]]]]) -> list[File]:
    return [
        File(f"{archive.where}/{name}", name, opened)
        for name, opened in found
        if not PurePath(name).name.startswith(".")
    ]
