"""The kernels with which the C copies and compares secrets without loading them."""

from ..component import Component
from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.numbers import Number
from ..dsl.signature import Input, Output, byte_string, kernel

BYTE = byte_string(1)
BLOCK = BYTE.repeat(8)
_A, _B = Input("a", BLOCK), Input("b", BLOCK)


@kernel(
    "guard_copy", "r = a, for eight bytes", Output("r", BLOCK), _A, scrub="registers", decides=True
)
def copy_block(b: Builder, r: Ref, a: Ref) -> None:
    for place, byte in zip(r, a, strict=True):
        place.store(byte.load())


@kernel("guard_differ", "compares eight bytes", _A, _B, returns="they differ", decides=True)
def blocks_differ(b: Builder, x: Ref, y: Ref) -> Number:
    difference = b.number(0)
    for ours, theirs in zip(x, y, strict=True):
        difference |= ours.load() ^ theirs.load()
    return (difference.is_zero() ^ 1).reveal()


@kernel("copy_byte", "r = a", Output("r", BYTE, ("a",)), Input("a", BYTE))
def copy_byte(b: Builder, r: Ref, a: Ref) -> None:
    r.store(a.load())


COPYING = Component(kernels=lambda _: [copy_byte], runtime=("copy",))
