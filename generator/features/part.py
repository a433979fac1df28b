"""A part of a library: kernels, and the C that calls them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Kernel
from limbsmith.generator.gates import Gate
from limbsmith.generator.settings import Settings

EXTENDED, CACHED = 160, 128  # the bytes of a point, on either curve


@dataclass(frozen=True, eq=False)
class Part:
    needs: tuple[Part, ...] = ()
    # Callees come before their callers.
    kernels: Callable[[Traits, Settings], list[Kernel]] = lambda *_: []
    gates: tuple[Gate, ...] = ()  # its public functions that withstand a fault
    sources: tuple[str, ...] = ()  # files of c_runtime/
    types: tuple[str, ...] = ()  # headers there that declare the structs its kernels take
    headers: tuple[str, ...] = ()  # public headers of its own, from templates in c_runtime/
    interface: str = ""  # NAME.h.j2 in c_runtime/ is its share of limbsmith.h
    defines: Callable[[Settings], Mapping[str, object]] = lambda _: {}  # macros for the C
    # Roughly the most stack that its C takes, without the kernels' frames.
    stack: Callable[[Settings], int] = lambda _: 0
    # ls_wipe_stack goes as deep as any feature's kernels. This names a wipe for this part alone.
    stack_wipe: str = ""
    # A C function void ls_NAME(uint8_t result[32]) that exercises the part, and its result in hex.
    self_test: tuple[str, str] | None = None


# The part that a library gets when it has all the features that are named.
Offers = dict[tuple[str, ...], Part]
