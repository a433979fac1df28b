"""Worker processes on this machine, whose death is always noticed.

The standard library's pools share one pipe among their workers. One that is killed while it sends
a large result leaves half a message there, and the pool waits for the rest for ever. Here each
worker has a pipe of its own, which closes when it dies.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, Literal, Protocol, TypeVar

from limbsmith.verify.errors import ToolError

T = TypeVar("T")
R = TypeVar("R")

AHEAD = 2  # results held or under way for each worker: enough to keep it busy, and a memory bound


class WorkersLost(ToolError):
    """The work stopped through no fault of its own, so it can be resumed."""


class Workers(Protocol):
    def map(self, function: Callable[[T], R], items: Sequence[T]) -> Generator[R, None, None]:
        """The results in order. The function, the items and the results are pickled."""

    def close(self) -> None: ...


def _follow_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _serve(pipe: Connection) -> None:
    threading.Thread(target=_follow_parent, daemon=True).start()
    for number in signal.SIGTERM, signal.SIGHUP:
        if callable(signal.getsignal(number)):  # the parent's handler, which a fork has copied
            signal.signal(number, signal.SIG_DFL)
    with suppress(EOFError, OSError):  # the parent has gone
        while True:
            function, item = pipe.recv()
            answer: tuple[object, Exception | None]
            try:
                answer = function(item), None
            except Exception as error:
                answer = None, error
            pipe.send(answer)


class Processes:
    """They start when they are first needed. With a count of 1, this process does the work."""

    def __init__(self, count: int, method: Literal["spawn", "fork"] = "spawn") -> None:
        self._count, self._method = count, method
        self._workers: dict[Connection, BaseProcess] = {}

    def close(self) -> None:
        while self._workers:
            pipe, process = self._workers.popitem()
            process.kill()
            process.join()
            pipe.close()

    def _start(self) -> None:
        context: Any = multiprocessing.get_context(self._method)
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,), daemon=True)
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # it leaves Ctrl-C to this process
        try:
            process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
        theirs.close()
        self._workers[ours] = process

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> Generator[R, None, None]:
        if self._count == 1:
            yield from map(function, items)
            return
        while len(self._workers) < min(self._count, len(items)):
            self._start()
        busy: dict[Any, int] = {}
        answers: dict[int, tuple[R, Exception | None]] = {}
        sent = 0
        try:
            for wanted in range(len(items)):
                while wanted not in answers:
                    limit = min(len(items), wanted + AHEAD * self._count)
                    try:
                        for pipe in [x for x in self._workers if x not in busy][: limit - sent]:
                            busy[pipe], sent = sent, sent + 1
                            pipe.send((function, items[busy[pipe]]))
                        for pipe in [x for x in wait(list(busy)) if isinstance(x, Connection)]:
                            answers[busy[pipe]] = pipe.recv()
                            del busy[pipe]
                    except (EOFError, OSError):
                        raise WorkersLost("a worker process was killed, or crashed") from None
                result, error = answers.pop(wanted)
                if error:
                    raise error
                yield result
        finally:
            if busy:  # their answers would be taken for those of the next work
                self.close()
