"""Refuses a misuse at the user's own line."""

import linecache
import re
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import FrameType
from typing import NamedTuple, NoReturn

from limbsmith.generator.errors import InputError

_OURS = str(Path(__file__).parent)
_STANDARD = sysconfig.get_path("stdlib")
_PUBLIC = {
    **dict.fromkeys(["Integer", "Negative", "Complement", "Length", "Index"], "UInt"),
    **{"Element": "element", "ByteString": "Bytes", "Entries": "Array", "Stream": "Array"},
}


class KernelError(InputError):
    """A kernel breaks a rule of the DSL. The message gives the line, and what to write instead."""


class Line(NamedTuple):
    file: str
    number: int

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.number).strip()


def users_frame() -> FrameType:
    """The nearest frame outside this package, its wrappers and a dataclass's `__init__`."""
    frame = sys._getframe(1)
    while frame.f_back and (
        frame.f_globals.get("__package__") == __package__
        or frame.f_globals.get("__name__") in ("contextlib", "functools")
        or (frame.f_code.co_name == "__init__" and frame.f_code.co_filename == "<string>")
    ):
        frame = frame.f_back
    return frame


_BLAMED: ContextVar[Line | None] = ContextVar("blamed", default=None)


def running_line() -> Line:
    frame = users_frame()
    return _BLAMED.get() or Line(frame.f_code.co_filename, frame.f_lineno)


@contextmanager
def blaming(line: Line | None) -> Iterator[None]:
    """Take this for the running line, while work is done for one that has already run."""
    token = _BLAMED.set(line)
    try:
        yield
    finally:
        _BLAMED.reset(token)


def failing_line(error: Exception, otherwise: Line) -> Line:
    """The last line of the user's that the exception came through."""
    for frame, number in reversed([*traceback.walk_tb(error.__traceback__)]):
        file = frame.f_code.co_filename
        is_standard = file.startswith((_STANDARD, "<")) and "-packages" not in file
        if file == otherwise.file or not (is_standard or file.startswith(_OURS)):
            return Line(file, number)
    return otherwise


def in_users_words(error: Exception) -> str:
    """Python's own complaint, with the public name of each of our classes."""
    classes = f"(?<=')({'|'.join(_PUBLIC)})(?=')"
    text, count = re.subn(classes, lambda found: _PUBLIC[found[0]], str(error))
    cure = ": write it with what docs/dsl.md lists for that type" if count else ""
    return f"{type(error).__name__}: {text}{cure}"


def fail(problem: str, line: Line | None = None) -> NoReturn:
    """By default the line that is being run takes the blame."""
    line = line or running_line()
    raise KernelError(f"{line.file}:{line.number}: {problem}\n    {line.text}".rstrip()) from None


def whole_number(value: object, what: str, least: int, most: int) -> int:
    """A Python int within its limits."""
    if not isinstance(value, int) or not least <= value <= most:
        fail(f"{what} must be a Python int from {least} to {most}, and this is {describe(value)}")
    return value


def describe(value: object) -> str:
    """A value, as a message names it. Those of this package describe themselves."""
    if type(value).__module__.startswith(f"{__package__}."):
        return repr(value)
    if isinstance(value, int) and abs(value) >= 2**64:
        return f"an int of {value.bit_length()} bits"
    if value is None or isinstance(value, int | float):
        return repr(value)
    if isinstance(value, type):
        return f"the class {value.__name__}"
    if isinstance(value, bytes | list | tuple):
        return f"a Python {type(value).__name__} of length {len(value)}"
    return f"of type {type(value).__name__}"
