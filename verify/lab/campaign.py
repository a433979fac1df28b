"""Runs a long job in chunks: here, on several cores or on a Dask cluster, and across restarts.

A chunk depends only on the job and its own number, and chunks are merged in order. So the result
is the same wherever they ran, and however often the campaign was stopped.
"""

from __future__ import annotations

import hashlib
import multiprocessing
import os
import signal
import tempfile
import threading
import time
import zipfile
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from generator import VERSION
from generator.errors import InputError
from verify.errors import ToolError

Tally = dict[str, NDArray[Any]]  # no array of objects, so a checkpoint holds no pickle

CHECKPOINT_VERSION = 1
CONNECT_SECONDS = 10
_AHEAD = 2  # chunks in flight for each worker: enough to keep it busy, and a bound on memory


class Job(Protocol):
    """It is pickled for the workers, and may run in several threads at once."""

    @property
    def title(self) -> str: ...

    @property
    def identity(self) -> object:
        """Its `repr` spells everything that the result depends on, the image included."""

    @property
    def chunks(self) -> int:
        """At least one."""

    def run(self, chunk: int) -> Tally: ...

    def merge(self, earlier: Tally, later: Tally) -> Tally: ...


def seeded(*words: int) -> np.random.Generator:
    """Independent numbers for each tuple, such as a seed, a purpose and a chunk's number."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(words).encode()).digest()))


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive one that is killed."""

    def wait() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def _version() -> str:
    return VERSION


def _connect(address: str, stack: ExitStack) -> tuple[Executor, int]:
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise ToolError("--scheduler needs Dask: install limbsmith[cluster]") from None
    try:
        get_address_host_port(address)
    except ValueError:
        raise InputError("--scheduler takes an address, such as tcp://HOST:8786") from None
    try:
        client = stack.enter_context(Client(address, timeout=CONNECT_SECONDS, set_as_default=False))
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address[:80]!r}: {error}") from None
    if not (threads := sum(client.nthreads().values())):
        raise InputError(f"the Dask scheduler at {address} has no workers")
    if any(answer != VERSION for answer in client.run(_version, on_error="return").values()):
        raise InputError(f"every worker at {address} needs limbsmith {VERSION}")
    return client.get_executor(pure=False), threads


def _read_checkpoint(path: Path) -> tuple[int, Tally]:
    try:
        with np.load(path) as stored:
            tally = dict(stored)
        if tally.pop("_version") == CHECKPOINT_VERSION:
            return int(tally.pop("_done")), tally
    except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile):
        pass
    raise InputError(f"{path} is damaged, or from a later version: remove it to start again")


def _write_checkpoint(path: Path, done: int, tally: Tally) -> None:
    arrays: dict[str, Any] = {"_version": CHECKPOINT_VERSION, "_done": done, **tally}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".limbsmith-") as staging:
            np.savez(staged := Path(staging) / path.name, **arrays)
            staged.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


@dataclass
class Campaign:
    """The jobs of one command. Get one from `open_campaign`."""

    folder: Path | None = None  # for checkpoints
    progress: Callable[[str, int, int], None] = lambda title, done, chunks: None
    executor: Executor | None = None
    workers: int = 1
    save_seconds: float = 10
    _checkpoints: set[Path] = field(default_factory=set)

    def run(self, job: Job) -> Tally:
        """All of the job's chunks, merged. Those in its checkpoint are not run again."""
        name = hashlib.sha256(repr((VERSION, job.chunks, job.identity)).encode()).hexdigest()[:32]
        path = self.folder and self.folder / f"checkpoint-{name}.npz"
        done, total = _read_checkpoint(path) if path and path.exists() else (0, {})
        self._checkpoints |= {path} if path else set()
        self.progress(job.title, done, job.chunks)
        saved = time.monotonic()
        with closing(self._parts(job, done)) as parts:
            for part in parts:
                total, done = job.merge(total, part) if done else part, done + 1
                if path and (done == job.chunks or time.monotonic() - saved >= self.save_seconds):
                    _write_checkpoint(path, done, total)
                    saved = time.monotonic()
                self.progress(job.title, done, job.chunks)
        return total

    def forget(self) -> None:
        """Remove the checkpoints of the jobs that ran, once their results are safe elsewhere."""
        for path in self._checkpoints:
            path.unlink(missing_ok=True)

    def _parts(self, job: Job, first: int) -> Generator[Tally, None, None]:
        if not self.executor:
            yield from map(job.run, range(first, job.chunks))
            return
        pending: deque[Future[Tally]] = deque()
        try:
            for chunk in range(first, job.chunks):
                pending.append(self.executor.submit(job.run, chunk))
                if len(pending) >= _AHEAD * self.workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except (BrokenExecutor, CancelledError):
            raise ToolError("the workers are gone: run the same command again to resume") from None
        finally:
            for future in pending:
                future.cancel()


@contextmanager
def open_campaign(
    folder: Path | None,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Callable[[str, int, int], None] = Campaign.progress,
) -> Iterator[Campaign]:
    """One job runs in this process. A scheduler's workers take the place of `jobs`."""
    with ExitStack() as stack:
        executor = None
        if scheduler is not None:
            executor, jobs = _connect(scheduler, stack)
        elif jobs > 1:
            context = multiprocessing.get_context("spawn")
            executor = stack.enter_context(ProcessPoolExecutor(jobs, context, _follow_parent))
        yield Campaign(folder, progress, executor, jobs)
