"""The formats of Python's `struct` that are lists of integers."""

import re

from .terms import Unfollowed

_SIZES = {"b": 1, "h": 2, "i": 4, "l": 4, "q": 8}


def layout_of(text: object) -> tuple[str, list[tuple[int, bool]]]:
    """The order of the bytes, and each integer's size and whether it is signed."""
    if not isinstance(text, str) or not re.fullmatch("[<>!]([0-9]{0,4}[bhilqBHILQ])*", text):
        raise Unfollowed('a format is followed only if it is < or > and integers, such as "<16I"')
    groups = re.findall("([0-9]*)(.)", text[1:])
    kinds = (kind for count, kind in groups for _ in range(int(count or 1)))
    return "little" if text[0] == "<" else "big", [(_SIZES[x.lower()], x.islower()) for x in kinds]
