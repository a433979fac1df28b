"""The ways in which people write a name, a list, a number, a size or a path."""

import os
import re
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

from .errors import InputError

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_WHOLE = r"0x[0-9a-f]{1,12}|[0-9]{1,12}|[0-9]{1,3}(?:[,_ ][0-9]{3}){1,3}"


def plain(name: str) -> str:
    """What is left of a name without its letter case, its quotes, or a choice of _ over -."""
    return name.strip().strip("'\"").lower().replace("_", "-")


def respell(name: str, known: Iterable[str]) -> str:
    """The one of `known` that `name` is a spelling of, or else `name` itself."""
    return next((candidate for candidate in known if plain(candidate) == plain(name)), name)


def words(value: object) -> object:
    """A list may also be typed as one string, with commas or spaces."""
    if isinstance(value, str):
        value = re.findall(r"""[^\s,\[\]()'"]+""", value)
    if not isinstance(value, list | tuple | set | frozenset):
        return value
    return [integer(plain(item)) if isinstance(item, str) else item for item in value]


def integer(value: object) -> object:
    """A whole number that was typed as text: 32768, 32,768 or 0x8000."""
    if not isinstance(value, str) or not re.fullmatch(_WHOLE, word := value.strip().lower()):
        return value
    return int(re.sub("[,_ ]", "", word), 16 if "x" in word else 10)


def truth(value: object) -> object:
    """A truth value that was typed as a word, or as 1 or 0."""
    value = integer(value)
    if isinstance(value, str):
        return _TRUTH.get(plain(value), value)
    return bool(value) if isinstance(value, int) and value in (0, 1) else value


def parse_size(value: object) -> int:
    """A number of bytes. As in a chip's data sheet, K, KB and KiB are all 1,024."""
    size = value
    if isinstance(value, str):
        text = " ".join(value.lower().split()).strip("'\"")
        if scaled := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([km])i?(?:b|bytes?)?", text):
            size = int(Fraction(scaled[1]) * (2**10 if scaled[2] == "k" else 2**20))
        elif whole := re.fullmatch(f"({_WHOLE}) ?(?:b|bytes?)?", text):
            size = integer(whole[1])
    if type(size) is not int or not 0 < size < 2**32:
        raise InputError("give a whole number of bytes below 4 GiB, such as 32768, 0x8000 or 32K")
    return size


def parse_path(value: object) -> Path:
    """A leading ~ is the home folder, since a shell leaves it alone after = and in quotes."""
    if not isinstance(value, str | os.PathLike) or not isinstance(text := os.fspath(value), str):
        raise InputError("give a path")
    if not text.strip():
        raise InputError("the path is empty")
    if "\0" in text:
        raise InputError("a path cannot hold a NUL character")
    try:
        os.fsencode(text)
    except UnicodeEncodeError:
        raise InputError("the path has a character that this system cannot encode") from None
    if (expanded := os.path.expanduser(text)).startswith("~"):
        raise InputError("there is no such home folder; if the name starts with ~, put ./ first")
    path = Path(expanded)
    return path.absolute() if str(path).startswith("~") else path  # Path drops the ./
