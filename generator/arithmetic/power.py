"""Powers by a fixed exponent. They cost least where it is a long run of ones and a short tail."""

import re
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def addition_chain(target: int) -> tuple[int, ...]:
    """A short chain from 1 in which each step adds an earlier member: Knuth's power tree."""
    paths: dict[int, tuple[int, ...]] = {1: (1,)}
    level = [1]
    while target not in paths:
        parents, level = level, []
        for parent in parents:
            for member in paths[parent]:
                if (child := parent + member) <= target and child not in paths:
                    paths[child] = (*paths[parent], child)
                    level.append(child)
    return paths[target]


def power(x: T, exponent: int, squares: Callable[[T, int], T], multiply: Callable[[T, T], T]) -> T:
    """x^exponent, given x ↦ x^(2^n) and the product."""
    runs = re.findall("(0*)(1*)", f"{exponent:b}")
    # ones[n] is x^(2^n − 1), so ones[m + n] is ones[m]^(2^n)·ones[n].
    ones, done = {1: x}, 1
    for length in addition_chain(len(runs[0][1]))[1:]:
        ones[length] = multiply(squares(ones[done], length - done), ones[length - done])
        done = length
    result = ones[done]
    for zeros, run in runs[1:]:
        gap, left = len(zeros), len(run)
        while left:
            step = max(length for length in ones if length <= left)
            result = multiply(squares(result, gap + step), ones[step])
            gap, left = 0, left - step
        if gap:
            result = squares(result, gap)
    return result
