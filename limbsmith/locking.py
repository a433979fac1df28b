"""Has processes take turns at a folder. A lock ends with its holders, however they end."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

if sys.platform == "win32":

    @contextmanager
    def _holding(folder: Path) -> Iterator[tuple[int, ...]]:
        """Windows cannot lock a folder, but it deletes a temporary file whose process has gone."""
        while True:
            with suppress(FileExistsError):
                lock = os.open(folder / ".limbsmith-lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
                break
            time.sleep(0.05)
        try:
            yield ()
        finally:
            os.close(lock)

else:
    import fcntl

    @contextmanager
    def _holding(folder: Path) -> Iterator[tuple[int, ...]]:
        lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not os.path.samestat(os.fstat(lock), folder.stat()):
                raise FileNotFoundError
            yield (lock,)
        finally:
            os.close(lock)


@contextmanager
def locked(folder: Path, make: bool = False) -> Iterator[tuple[int, ...]]:
    """Gives the descriptors that a child must inherit to hold the lock too.

    A folder that is not there needs no lock, unless it is to be made. A writer that fails removes
    the folder that it made, so the one that was waited for may have gone.
    """
    with ExitStack() as stack:
        held: tuple[int, ...] = ()
        while make or folder.is_dir():
            if make:
                folder.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):
                held = stack.enter_context(_holding(folder))
                break
        yield held
