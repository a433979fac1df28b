"""Looks at the Python of a description, to name its lines and to see what it rebinds."""

import dis
import inspect
import linecache
import sys
from collections.abc import Callable
from functools import cache, lru_cache, partial
from types import CodeType, FrameType
from typing import NamedTuple

# What the code in these packages records is credited to the line of the description that used it.
_TOOLS = tuple(f"limbsmith.generator.{folder}." for folder in ("dsl", "arithmetic", "fields"))
_VARIABLES = {*dis.haslocal, *dis.hasfree}  # the opcodes that name one


class Line(NamedTuple):
    module: str
    number: int
    text: str

    def __str__(self) -> str:
        return f"{self.module}, line {self.number}: {self.text}"


def run_description(describe: Callable[..., object], *arguments: object) -> object:
    """Its frame marks where a description begins, in whichever package that is written."""
    return describe(*arguments)


@cache
def _is_among(module: str, packages: tuple[str, ...]) -> bool:
    return module.startswith((*packages, "contextlib"))


def _caller(*skipped: str) -> FrameType:
    """The nearest frame outside these packages, or else the description's own."""
    frame = sys._getframe(1)
    while _is_among(frame.f_globals.get("__name__", ""), skipped):
        if not (back := frame.f_back) or back.f_code is run_description.__code__:
            break
        frame = back
    return frame


def _line(module: str, file: str, number: int) -> Line:
    return Line(module, number, linecache.getline(file, number).strip())


def running_line() -> Line:
    """The statement of the description that is being run."""
    frame = _caller(*_TOOLS)
    return _line(frame.f_globals.get("__name__", ""), frame.f_code.co_filename, frame.f_lineno)


def first_line(function: Callable[..., object]) -> Line:
    while isinstance(function, partial):
        function = function.func
    if code := getattr(inspect.unwrap(function), "__code__", None):
        return _line(function.__module__, code.co_filename, code.co_firstlineno)
    return running_line()


class Bindings:
    """The variables of the function that begins a loop, as they are then."""

    def __init__(self, frame: FrameType | None = None) -> None:
        self._frame = frame or _caller(f"{__package__}.")
        self._start, self._values = self._frame.f_lasti, dict(self._frame.f_locals)

    def updated(self, start: int | None = None) -> list[tuple[str, object, object]]:
        """The name, old value and new value of each that has since been rebound, and that the
        code reads before it binds it. By default that is the code from the start of the loop."""
        start = self._start if start is None else start
        now = self._frame.f_locals
        changed = (name for name, old in self._values.items() if now.get(name, old) is not old)
        read = (x for x in changed if _is_read_first(self._frame.f_code, start, x))
        return [(x, self._values[x], now[x]) for x in read]


@lru_cache(2**10)
def _is_read_first(code: CodeType, start: int, name: str) -> bool:
    for step in dis.get_instructions(code):
        names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
        if step.offset > start and step.opcode in _VARIABLES and name in names:
            return step.opname.startswith("LOAD") and step.opname != "LOAD_FAST_AND_CLEAR"
    return False
