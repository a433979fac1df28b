"""The user's cache folder. All that it holds can be made again, and is if it is damaged."""

from __future__ import annotations

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from limbsmith.generator.errors import InputError
from limbsmith.verify.errors import Fault, ToolError
from limbsmith.verify.harness.toolchain import zig

_CURE = "set XDG_CACHE_HOME to a folder that you can write"


def cache_folder() -> Path:
    base = os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    if base.startswith("~"):
        raise ToolError(f"there is no home folder for the cache: {_CURE}")
    return Path(base, "limbsmith").absolute()


@contextmanager
def _temporary_in(folder: Path) -> Iterator[Path]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        temporary = tempfile.TemporaryDirectory(dir=folder)
    except OSError as error:
        raise ToolError(f"cannot write the cache in {folder}: {error.strerror}; {_CURE}") from None
    with temporary as name:
        yield Path(name)


def zig_cc() -> list[str | Path]:
    """The bundled compiler for this machine, to be run in a temporary folder.

    Zig trusts its cache, so it keeps its objects in that folder, and only its runtime in ours.
    """
    with _temporary_in(runtime := cache_folder() / "zig"):
        places = f"ZIG_GLOBAL_CACHE_DIR={runtime}", "ZIG_LOCAL_CACHE_DIR=.zig-cache"
        return ["env", *places, zig(), "cc"]


def mending_zig(compile: Callable[[], None]) -> None:
    """If the compiler complains of a file in Zig's cache, that is emptied for a second try."""
    try:
        compile()
    except (Fault, InputError) as error:
        runtime = cache_folder() / "zig"
        if f"{runtime}{os.sep}" not in str(error):
            raise
        shutil.rmtree(runtime, ignore_errors=True)
        compile()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def cached_program(name: str, make: Callable[[Path], None]) -> Path:
    """`make` writes it at the path that it is given. In the cache its name ends in its digest."""
    cache = cache_folder()
    with suppress(OSError):
        for path in cache.glob(f"{name}-*"):
            if path.is_file() and os.access(path, os.X_OK) and path.name.endswith(_digest(path)):
                return path
    with _temporary_in(cache) as folder:
        make(built := folder / "built")
        return built.replace(cache / f"{name}-{_digest(built)}")
