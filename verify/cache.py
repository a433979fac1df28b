"""The user's cache folder. All that it holds can be made again, and is if it is damaged."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import ToolError

_CURE = "set XDG_CACHE_HOME to a folder that you can write"


def cache_folder() -> Path:
    base = os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    if base.startswith("~"):
        raise ToolError(f"there is no home folder for the cache: {_CURE}")
    return Path(base, "limbsmith").absolute()


@contextmanager
def temporary_in(folder: Path) -> Iterator[Path]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        temporary = tempfile.TemporaryDirectory(dir=folder)
    except OSError as error:
        raise ToolError(f"cannot write the cache in {folder}: {error.strerror}; {_CURE}") from None
    with temporary as name:
        yield Path(name)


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
    with temporary_in(cache) as folder:
        make(built := folder / "built")
        return built.replace(cache / f"{name}-{_digest(built)}")
