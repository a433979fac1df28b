"""Spreads proofs over processes. They are forked, since specifications cannot be pickled."""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

_work: list[Callable[[str], Any]] = []  # in a worker, the one function that it was forked for


def _do(name: str) -> Any:
    return _work[-1](name)


def spread(work: Callable[[str], T], names: Iterable[str], jobs: int) -> Iterator[T]:
    """As `map`."""
    if jobs == 1:
        yield from map(work, names)
        return
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(jobs, context, _work.append, (work,)) as pool:
        yield from pool.map(_do, names)
