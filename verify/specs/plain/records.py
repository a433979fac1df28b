"""The classes whose instances may hold unknowns: named tuples, dataclasses and structs.

Python calls a class's special methods by itself, and there a term would pass for an object that
equals no int. So such a class may define only those that the interpreter calls, or never needs.
"""

from __future__ import annotations

from dataclasses import fields, is_dataclass
from functools import cache
from types import FunctionType
from typing import Any

from .terms import Unfollowed

_OPERATORS = "add sub mul truediv floordiv mod pow lshift rshift and or xor matmul"
_UNUSED = "neg pos invert abs repr str format hash call eq ne lt le gt ge annotate annotate_func"
_SLOTS = "builtins", "collections", "_collections"  # where the descriptors of members come from
_HARMLESS = {
    *(f"__{side}{name}__" for name in _OPERATORS.split() for side in ("", "r")),
    *(f"__{name}__" for name in _UNUSED.split()),
}


def is_plain_method(method: Any) -> bool:
    """Whether it is Python's own, or is made by `dataclass` or `namedtuple`, or is a `Struct`'s."""
    method = getattr(method, "__func__", method)
    if not isinstance(method, FunctionType):
        return getattr(method, "__objclass__", None) in (object, int, tuple, list, bytes, bytearray)
    is_ours = method.__module__ in ("collections", "dataclasses", "limbsmith.dsl.structs")
    return is_ours or method.__code__.co_filename == "<string>"


@cache
def _own_method(kind: type) -> str:
    """The name of one that Python would run by itself, if it has any."""
    for base in (x for x in kind.__mro__ if x.__module__ not in ("builtins", "typing")):
        for name, x in vars(base).items():
            if isinstance(x, FunctionType | staticmethod | classmethod | property):
                is_hidden = name.startswith("__") and name not in _HARMLESS
                if is_hidden and not is_plain_method(x):
                    return name
            elif hasattr(x, "__get__") and type(x).__module__ not in _SLOTS:
                return name
    return ""


def require_plain(kind: type) -> None:
    if name := _own_method(kind):
        raise Unfollowed(f"{kind.__name__}.{name} cannot be followed: make it an ordinary method")


def is_record_class(kind: object) -> bool:
    if not isinstance(kind, type):
        return False
    return hasattr(kind, "_fields") if issubclass(kind, tuple) else is_dataclass(kind)


def compares_members(x: object) -> bool:
    """Whether its == and != look at all of its members, and at nothing else."""
    methods = (getattr(type(x), name) for name in ("__eq__", "__ne__"))
    if is_dataclass(x):
        if type(x).__eq__ is object.__eq__ or not all(field.compare for field in fields(x)):
            return False
    elif not isinstance(x, int | list | tuple | bytes | bytearray):
        return False
    return all(map(is_plain_method, methods))


def names_in(x: object) -> set[str]:
    """Of the members that it stores, and so gives without running any code."""
    if is_dataclass(x):
        return {field.name for field in fields(x)}
    return {*getattr(x, "_fields", ()), *getattr(x, "__dict__", ())}
