"""Finds the user's functions into which a compiler has copied the library's C.

Link-time optimisation does that. The copy is what runs, and a proof of the public function says
nothing of it.
"""

from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise

from ..execution.image import LinkedCode


def _reached(calls: Mapping[int, set[int]], roots: Iterable[int]) -> set[int]:
    found, waiting = set[int](), list(roots)
    while waiting:
        if (function := waiting.pop()) not in found:
            found.add(function)
            waiting += calls.get(function, ())
    return found


def inlined_into(code: LinkedCode, public: Collection[str], run: Collection[str]) -> dict[str, str]:
    """Each function that reaches a kernel with secrets through none of the `public` symbols.

    It comes with the part of the library that it calls. Those that have been `run` are the
    library's own, even if it calls them through a pointer.
    """
    image = code.image
    names = dict(image.functions[1:])
    calls = {}  # the functions to which each one has a direct call or jump
    for start, end in pairwise([*names, image.target.flash.end]):
        if start not in code.entries:
            listing = code.decoded(start, min(end - start, image.sizes[names[start]]))
            calls[start] = {x.goal for _, x in listing if x.goal is not None} & names.keys()
    starts = {image.symbols[symbol] for symbol in public if symbol in image.symbols}
    prefix = code.symbol("")
    ours = starts | {at for at, name in names.items() if name.startswith(prefix) or name in run}
    inside = {at: callees - starts for at, callees in calls.items()}
    secret = {at for at, kernel in code.entries.items() if kernel.sees_secrets}
    library = _reached(inside, ours)
    return {
        names[at]: names[callee]
        for at in sorted(calls.keys() - library)
        for callee in sorted(inside[at] & library)
        if secret & _reached(inside, [callee])
    }
