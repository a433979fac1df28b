"""The pool of worker processes that campaigns, proofs and the tuner share.

A worker is a new interpreter, so whatever it is given must pickle. It is never a fork, and it does
not run the program's main module again, so the pool works from any script and from any thread.

The standard library's pools share one pipe among their workers. One that is killed while it sends
a large result leaves half a message there, and the pool waits for the rest for ever. Here each
worker has a pipe of its own, which closes when it dies.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Generic, TypeVar

from ..errors import ToolError

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

_WORKER = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve()"


class WorkersLost(ToolError):
    """The work stopped through no fault of its own, so it can be resumed."""


@dataclass
class WithState(Generic[S, T, R]):
    """`function(state, item)` as a function of the item, for a state that cannot be pickled.

    This process uses `state`. Each worker calls `rebuild` once, and keeps what it returns.
    """

    function: Callable[[S, T], R]
    state: S
    rebuild: Callable[[], S]

    def __call__(self, item: T) -> R:
        return self.function(self.state, item)

    @cached_property
    def _recipe(self) -> bytes:
        return pickle.dumps(self.rebuild)

    def __reduce__(self) -> tuple[Any, ...]:
        return _bind, (self.function, self._recipe)


@lru_cache(maxsize=1)
def _rebuild(recipe: bytes) -> Any:
    return pickle.loads(recipe)()


def _bind(function: Callable[[Any, T], R], recipe: bytes) -> Callable[[T], R]:
    return partial(function, _rebuild(recipe))


def perform(task: bytes) -> bytes:
    """Takes the pickle of a function and an item. Gives that of a result and an error, or None."""
    try:
        function, item = pickle.loads(task)
        return pickle.dumps((function(item), None))
    except Exception as error:
        return pickle.dumps((None, error))


def result_of(answer: bytes) -> Any:
    result, error = pickle.loads(answer)
    if error:
        raise error
    return result


def _end_with_parent() -> None:
    os.read(0, 1)  # the parent writes nothing, so this returns when it has gone
    os._exit(1)


def serve() -> None:
    """A worker's main program."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    pipe = Connection(int(sys.argv[1]))
    with suppress(EOFError, OSError):  # the parent has gone
        while True:
            pipe.send_bytes(perform(pipe.recv_bytes()))


class Processes:
    """Workers that start when they are first needed. With a count of 1, this process does the work.

    `ahead` bounds memory: it is the most results that are held or under way for each worker.
    """

    def __init__(self, count: int, ahead: int = sys.maxsize) -> None:
        self._count, self._ahead = count, ahead
        self._workers: dict[Connection, subprocess.Popen[bytes]] = {}

    def close(self) -> None:
        while self._workers:
            pipe, process = self._workers.popitem()
            process.kill()
            process.communicate()
            pipe.close()

    def _start(self) -> None:
        ours, theirs = Pipe()
        command = [sys.executable, "-c", _WORKER, str(theirs.fileno()), *sys.path]
        # A worker inherits the mask, and so leaves Ctrl-C to this process.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            with theirs:
                self._workers[ours] = subprocess.Popen(
                    command, stdin=subprocess.PIPE, pass_fds=[theirs.fileno()]
                )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> Generator[R, None, None]:
        """The results in order. The function, the items and the results are pickled."""
        if self._count <= 1:
            yield from map(function, items)
            return
        while len(self._workers) < min(self._count, len(items)):
            self._start()
        busy: dict[Any, int] = {}
        answers: dict[int, bytes] = {}
        sent = 0
        try:
            for wanted in range(len(items)):
                while wanted not in answers:
                    limit = min(len(items), wanted + self._ahead * self._count)
                    try:
                        for pipe in [x for x in self._workers if x not in busy][: limit - sent]:
                            busy[pipe], sent = sent, sent + 1
                            pipe.send_bytes(pickle.dumps((function, items[busy[pipe]])))
                        for pipe in [x for x in wait(list(busy)) if isinstance(x, Connection)]:
                            answers[busy[pipe]] = pipe.recv_bytes()
                            del busy[pipe]
                    except (EOFError, OSError):
                        raise WorkersLost("a worker process was killed, or crashed") from None
                yield result_of(answers.pop(wanted))
        finally:
            if busy:  # their answers would be taken for those of the next work
                self.close()


def spread(function: Callable[[T], R], items: Sequence[T], jobs: int) -> Generator[R, None, None]:
    """As `map`, on workers of its own. Closing the generator ends them."""
    with closing(Processes(min(jobs, len(items)))) as workers:
        yield from workers.map(function, items)
