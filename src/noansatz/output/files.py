"""Writing files so that nothing is lost."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from noansatz.data.errors import InputError
from noansatz.data.paths import FilePath as FilePath
from noansatz.data.paths import as_path


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A stream whose bytes take the place of `path` only once they are all on disk."""
    target = Path(os.path.realpath(as_path(path)))
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is a folder or a device, not a file")
    draft = target.with_name(f".noansatz-{os.urandom(6).hex()}.part")
    try:
        with open(draft, "xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as problem:
        raise InputError(f"cannot write {path}: {problem.strerror or problem}") from None
    finally:
        if os.path.exists(draft):
            draft.unlink()


def write_text(path: FilePath, text: str) -> None:
    """Write UTF-8 text, wholly or not at all."""
    with replacing(path) as stream:
        stream.write(text.encode(errors="replace"))


def make_folder(path: FilePath) -> Path:
    """The folder, made if need be."""
    folder = as_path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as problem:
        raise InputError(f"cannot make the folder {path}: {problem.strerror}") from None
    return folder


def protect_inputs(inputs: Iterable[FilePath], outputs: Iterable[FilePath]) -> None:
    """Refuse outputs that are also inputs, under any name."""
    sources = list(filter(os.path.exists, map(os.path.expanduser, inputs)))
    for output in filter(os.path.exists, map(as_path, outputs)):
        if any(os.path.samefile(source, output) for source in sources):
            raise InputError(f"{output} is an input, and would be overwritten; write elsewhere")
