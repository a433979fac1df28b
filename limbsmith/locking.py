"""Lets a writer have a folder to itself. A lock ends with its holder, however that ends."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

if sys.platform == "win32":

    @contextmanager
    def _holding(folder: Path) -> Iterator[None]:
        """Windows cannot lock a folder, but it deletes a temporary file whose process has gone."""
        while True:
            with suppress(FileExistsError):
                lock = os.open(folder / ".limbsmith-lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
                break
            time.sleep(0.05)
        try:
            yield
        finally:
            os.close(lock)

    @contextmanager
    def uninterrupted() -> Iterator[None]:
        """Windows has no signal that can be put off."""
        yield

else:
    import fcntl
    import signal

    @contextmanager
    def uninterrupted() -> Iterator[None]:
        """A signal that would stop this thread takes effect afterwards."""
        before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    @contextmanager
    def _holding(folder: Path) -> Iterator[None]:
        lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not os.path.samestat(os.fstat(lock), folder.stat()):
                raise FileNotFoundError
            yield
        finally:
            os.close(lock)


@contextmanager
def locked(folder: Path, make: bool = False) -> Iterator[None]:
    """A folder that is not there needs no lock, unless it is to be made. A writer that fails
    removes the folder that it made, so the one that was waited for may have gone."""
    with ExitStack() as stack:
        while make or folder.is_dir():
            if make:
                folder.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):
                stack.enter_context(_holding(folder))
                break
        yield
