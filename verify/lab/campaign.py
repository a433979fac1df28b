"""Runs a long job in chunks: here, on several cores or on a Dask cluster, and across restarts.

A chunk depends only on the job and its own number, and chunks are merged in order. So the result
is the same wherever they ran, and however often the campaign was stopped.
"""

import hashlib
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limbsmith.generator import VERSION
from limbsmith.generator.errors import InputError
from ..harness.cluster import AHEAD, Cluster
from ..harness.workers import Processes, WorkersLost

Tally = dict[str, NDArray[Any]]  # no array of objects, so a checkpoint holds no pickle

CHECKPOINT_VERSION = 1
MAX_CHECKPOINT = 2**32  # bytes: the sums of 130 million samples, which no call has


@dataclass(frozen=True)
class CampaignJob:
    title: str
    identity: object  # Its `repr` spells everything that the result depends on, the image included.
    chunks: int  # at least one
    run: Callable[[int], Tally]  # It is pickled, and may run in several threads at once.
    merge: Callable[[Tally, Tally], Tally]  # of the chunks so far, and the next


def seeded(*words: int) -> np.random.Generator:
    """Independent numbers for each tuple, such as a seed, a purpose and a chunk's number."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(words).encode()).digest()))


def _read_checkpoint(path: Path, chunks: int) -> tuple[int, Tally]:
    try:
        with np.load(path) as stored:
            size = sum(member.file_size for member in stored.zip.infolist())
            tally = dict(stored) if size <= MAX_CHECKPOINT else {}
        if tally.pop("_version") == CHECKPOINT_VERSION and 0 < tally["_done"] <= chunks:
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
    workers: Processes | Cluster = field(default_factory=lambda: Processes(1))
    save_seconds: float = 10
    _checkpoints: set[Path] = field(default_factory=set)

    def run(self, job: CampaignJob) -> Tally:
        """All of the job's chunks, merged. Those in its checkpoint are not run again."""
        name = hashlib.sha256(repr((VERSION, job.chunks, job.identity)).encode()).hexdigest()[:32]
        path = self.folder and self.folder / f"checkpoint-{name}.npz"
        done, total = _read_checkpoint(path, job.chunks) if path and path.exists() else (0, {})
        self._checkpoints |= {path} if path else set()
        self.progress(job.title, done, job.chunks)
        saved, saved_at = done, time.monotonic()
        try:
            with closing(self.workers.map(job.run, range(done, job.chunks))) as parts:
                for part in parts:
                    total, done = job.merge(total, part) if done else part, done + 1
                    if path and time.monotonic() - saved_at >= self.save_seconds:
                        _write_checkpoint(path, done, total)
                        saved, saved_at = done, time.monotonic()
                    self.progress(job.title, done, job.chunks)
        except WorkersLost as error:
            raise WorkersLost(
                f"{error}\n{job.title} stopped at {done / job.chunks:.0%}. "
                f"All finished work is kept in {self.folder}: run the same command to resume"
            ) from None
        finally:
            if path and done > saved:
                _write_checkpoint(path, done, total)
        return total

    def forget(self) -> None:
        """Remove the checkpoints of the jobs that ran, once their results are safe elsewhere."""
        for path in self._checkpoints:
            path.unlink(missing_ok=True)


@contextmanager
def open_campaign(
    folder: Path | None,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Callable[[str, int, int], None] = Campaign.progress,
) -> Iterator[Campaign]:
    """One job runs in this process. A scheduler's workers take the place of `jobs`."""
    workers = Processes(jobs, AHEAD) if scheduler is None else Cluster(scheduler)
    with closing(workers):
        yield Campaign(folder, progress, workers)
