"""Choosing between two values by a bit, in constant time."""

from typing import Any

from .annotations import fixed_type
from .arrays import ByteString, BytesType, Entries, type_of
from .elements import Element, field_of
from .errors import describe, fail
from .integers import BYTE, Integer, as_integer, choose
from .structs import Struct
from .trace import range_of

_MISSING = object()


def select(bit: object, *_: object, if_true: Any = _MISSING, if_false: Any = _MISSING) -> Any:
    """`if_true` if the bit is 1, and `if_false` if it is 0. The two are given only by name."""
    if _ or if_true is _MISSING or if_false is _MISSING:
        fail("name both choices, so that none is mistaken: select(bit, if_true=x, if_false=y)")
    low, high = range_of(bit) if isinstance(bit, int | Integer) else (-1, -1)
    if low < 0 or high > 1:
        fail(
            f"only a bit can select, and this is {describe(bit)}: write a comparison such as "
            "x != 0, or x & 1; the opposite of a bit is bit ^ 1"
        )
    if low == high:
        return if_true if low else if_false
    return _select(as_integer(bit), if_true, if_false)


def _select(bit: Integer, x: Any, y: Any) -> Any:
    if isinstance(x, Element) or isinstance(y, Element):
        return field_of(x if isinstance(x, Element) else y).chosen(bit, x, y)
    kinds = Entries, bytes, list, tuple
    if isinstance(x, Struct) and type(x) is type(y):
        return fixed_type(type(x), "a struct").chosen(bit, x, y)
    if isinstance(x, kinds) and isinstance(y, kinds) and len(x) == len(y):
        chosen = [_select(bit, ours, theirs) for ours, theirs in zip(x, y, strict=True)]
        if isinstance(x, ByteString | bytes) or isinstance(y, ByteString | bytes):
            return BytesType(BYTE, len(chosen)).convert(chosen, "each choice")
        typed = [type_of(z) for z in (x, y) if isinstance(z, Entries)]
        if typed and typed[0] == typed[-1]:
            return typed[0].convert(chosen, "each choice")
        return tuple(chosen) if isinstance(x, tuple) else chosen
    if isinstance(x, (Struct, *kinds)) or isinstance(y, (Struct, *kinds)):
        fail(f"if_true is {describe(x)}, and if_false is {describe(y)}: give two of one type")
    return choose(bit, as_integer(x), as_integer(y))
