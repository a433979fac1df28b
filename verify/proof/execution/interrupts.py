"""Ctrl-C during a proof.

Python drops an exception that is raised in a destructor, and ctypes turns one into another kind.
Z3's bindings spend much of their time in both. So the signal is only noted where it arrives, and
KeyboardInterrupt is raised at the proof's next step.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_noted: list[int] = []


def stop_if_interrupted() -> None:
    if _noted:
        _noted.clear()
        raise KeyboardInterrupt


@contextmanager
def interrupts_noted() -> Iterator[None]:
    """A program that has a handler of its own, or ignores the signal, keeps its choice."""
    main = threading.current_thread() is threading.main_thread()
    if not main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, lambda number, _: _noted.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stop_if_interrupted()
