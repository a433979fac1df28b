"""The kernels with which the C copies and compares secrets without loading them."""

from limbsmith.generator.component import Component
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.signature import Input, Kernel, Output, byte_string

BYTE = byte_string(1)
BLOCK = BYTE.repeat(8)


def _copy(b: Builder, r: Ref, a: Ref) -> None:
    for place, byte in zip(r, a, strict=True):
        place.store(byte.load())


def _differ(b: Builder, x: Ref, y: Ref) -> Number:
    difference = b.number(0)
    for ours, theirs in zip(x, y, strict=True):
        difference |= ours.load() ^ theirs.load()
    return (difference.is_zero() ^ 1).reveal()


def _copy_byte(b: Builder, r: Ref, a: Ref) -> None:
    r.store(a.load())


_A, _B = Input("a", BLOCK), Input("b", BLOCK)
COPY_BYTE = Kernel("copy_byte", "r = a", (Output("r", BYTE, ("a",)), Input("a", BYTE)), _copy_byte)
COPY_BLOCK = Kernel(
    "guard_copy",
    "r = a, for eight bytes",
    (Output("r", BLOCK), _A),
    _copy,
    scrub="registers",
    decides=True,
)
COMPARE_BLOCKS = Kernel(
    "guard_differ", "compares eight bytes", (_A, _B), _differ, "they differ", decides=True
)
COPYING = Component(kernels=lambda _: [COPY_BYTE], runtime=("copy",))
