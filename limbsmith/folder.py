"""Writes files so that none is left half written, and none but our own is replaced.

A folder's manifest records the digest of each file that limbsmith put there. A file that differs
from its record has been edited, or is somebody else's.
"""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints, ValidationError

from generator.errors import InputError

MANIFEST = ".limbsmith.json"
_Name = Annotated[str, StringConstraints(pattern=r"^([\w-]+/)*[\w-][\w.-]*$")]


class _Manifest(BaseModel):
    version: Literal[1] = 1
    files: dict[_Name, list[str]] = {}  # two digests while a file is being replaced


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def require_writable(path: Path) -> None:
    """Fail now, before long work whose result would be lost."""
    with _reporting(path):
        nearest = next(filter(os.path.lexists, path.absolute().parents))
        if ".." in path.absolute().relative_to(nearest).parts:  # no check would see what is there
            raise InputError(f"cannot write {path}: a folder before its .. does not exist")
        tempfile.TemporaryFile(dir=nearest).close()


@contextmanager
def staging(path: Path) -> Iterator[Path]:
    """A temporary folder beside `path`, from which a file moves into place in one step."""
    with _reporting(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".limbsmith-") as folder:
            yield Path(folder)


def write_file(path: Path, data: bytes) -> None:
    with staging(path) as folder:
        (folder / path.name).write_bytes(data)
        (folder / path.name).replace(path)


def _read_manifest(path: Path) -> _Manifest:
    try:
        return _Manifest.model_validate_json(path.read_bytes()) if path.exists() else _Manifest()
    except ValidationError:
        raise InputError(
            f"{path} is damaged, or from a later version: use another folder"
        ) from None


def _is_ours(path: Path, digests: list[str]) -> bool:
    return path.is_file() and _digest(path.read_bytes()) in digests


def _require_ours(path: Path, digests: list[str]) -> None:
    if os.path.lexists(path) and not _is_ours(path, digests):
        raise InputError(
            f"{path} was edited, or not written by limbsmith, so nothing is written: "
            "move it away, or choose another folder"
        )


def require_folder(folder: Path, what: str, key: str) -> None:
    """Writing a folder removes an earlier run's files, so those must be of the same kind.

    `key` is a file that every folder of this kind has, and no other.
    """
    require_writable(folder / MANIFEST)
    with _reporting(folder):
        recorded = _read_manifest(folder / MANIFEST).files
        if key not in recorded and any((folder / name).exists() for name in recorded):
            raise InputError(f"{folder} holds something other than {what}: choose another")


def require_replaceable(folder: Path, *names: str) -> None:
    """Fail now if one of these files would stop `write_folder` after long work."""
    with _reporting(folder):
        recorded = _read_manifest(folder / MANIFEST).files
        for name in names:
            _require_ours(folder / name, recorded.get(name, []))


def write_folder(folder: Path, files: Mapping[str, str]) -> None:
    """Files of an earlier run that are not wanted now are removed, unless they were edited."""
    contents = {name: text.encode() for name, text in files.items()}
    new = {name: [_digest(data)] for name, data in contents.items()}

    def record(digests: dict[str, list[str]]) -> None:
        text = _Manifest(files=dict(sorted(digests.items()))).model_dump_json(indent=2)
        write_file(folder / MANIFEST, f"{text}\n".encode())

    with _reporting(folder):
        old = _read_manifest(folder / MANIFEST).files
        either = {name: old.get(name, []) + new.get(name, []) for name in old | new}
        for name in contents:
            _require_ours(folder / name, either[name])
        for name in contents:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        record(either)
        for name, data in contents.items():
            write_file(folder / name, data)
        for name in old.keys() - new.keys():
            if _is_ours(folder / name, old[name]):
                (folder / name).unlink()
        record(new)
