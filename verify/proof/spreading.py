"""Spreads proofs over processes. They are forked, since specifications cannot be pickled."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import Any, TypeVar

from limbsmith.verify.errors import ToolError
from limbsmith.verify.proof.execution.interrupts import interrupts_noted

S = TypeVar("S")
T = TypeVar("T")

_work: list[Callable[[int], Any]] = []  # in a worker, the one function that it was forked for


def _start(work: Callable[[int], Any]) -> None:
    """Ctrl-C is for the parent, which ends its workers. They also end if it is killed."""

    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    _work.append(work)


def _do(index: int) -> Any:
    return _work[-1](index)


def spread(work: Callable[[S], T], items: Sequence[S], jobs: int) -> Generator[T, None, None]:
    """As `map`. To close it is to end the workers."""
    if (jobs := min(jobs, len(items))) <= 1:
        for item in items:
            with interrupts_noted():
                result = work(item)
            yield result
        return
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(jobs, context, _start, (lambda index: work(items[index]),)) as pool:
        try:
            with interrupts_noted():  # a worker has this handler too, until it has started
                futures = [pool.submit(_do, index) for index in range(len(items))]
            for future in futures:
                yield future.result()
        except BrokenProcessPool:
            raise ToolError(
                "a worker process was killed, so the proof is not finished. "
                "If memory ran out, give fewer --jobs"
            ) from None
        finally:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
