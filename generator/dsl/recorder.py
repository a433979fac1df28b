"""Collects the operations of one kernel, with the line of the description that made each."""

from __future__ import annotations

import linecache
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NoReturn

from generator.dsl.program import Access, Limb, Note, Operation, Pointer, Traits
from generator.errors import GenerationError
from generator.schedule import Choices


def _caller(*skipped: str) -> tuple[str, int, str]:
    """Module, line number and text of the nearest statement outside the skipped packages."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals["__name__"].startswith(skipped):
        frame = frame.f_back
    text = linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip()
    return frame.f_globals["__name__"], frame.f_lineno, text


class Recorder:
    def __init__(self, kernel: str, traits: Traits, choices: Choices) -> None:
        self.kernel = kernel
        self.traits = traits
        self.choices = choices
        self.bits = traits.bits
        self.ones: int = 2**self.bits - 1
        self.body: list[Operation] = []
        self.methods: dict[str, None] = {}
        self._note = Note()
        self._quoted = ""
        self._details: list[str] = []
        self._written: list[Access] = []
        self._made: list[Limb | Pointer] = []
        self._expired: set[Limb | Pointer] = set()

    def fail(self, problem: str) -> NoReturn:
        module, line, text = _caller("generator.dsl", "contextlib")
        raise GenerationError(f"{self.kernel}: {problem}\n  {module}, line {line}: {text}")

    def method(self, words: str) -> None:
        """Name an algorithm in the heading of the kernel's listing."""
        self.methods[words] = None

    @contextmanager
    def comment(self, detail: str) -> Iterator[None]:
        """Say in the listing what the enclosed operations compute."""
        self._details.append(detail)
        yield
        self._details.pop()

    def limb(self, bound: int, sources: Iterable[Limb] = (), secret: bool = False) -> Limb:
        """A new value, secret if any of its sources is."""
        for source in sources:
            self.use(source)
            secret |= source.secret
        self._made.append(limb := Limb(min(bound, self.ones), secret))
        return limb

    def pointer(self, secret: bool) -> Pointer:
        self._made.append(pointer := Pointer(secret))
        return pointer

    def use(self, value: Limb | Pointer | None) -> None:
        if value in self._expired:
            self.fail("a value made inside a loop is used after it; carry it out instead")

    def touch(self, access: Access) -> None:
        """Refuse to read an input where an output that may be the same buffer has been written."""
        region = access.address.region
        self.use(access.address.base)
        if access.writes:
            self._written.append(access)
            return
        for earlier in self._written:
            if earlier.address.region is not region and earlier.conflicts(access):
                name = earlier.address.region.name
                self.fail(f"{region.name} is read after {name}, which may alias it, is written")

    def statement(self) -> str:
        """The line of the description that is being run."""
        return self._quoted or _caller("generator.dsl", "generator.arithmetic", "contextlib")[2]

    @contextmanager
    def quoting(self, statement: str) -> Iterator[None]:
        """Credit the enclosed operations to a line that was run earlier."""
        outer, self._quoted = self._quoted, statement
        yield
        self._quoted = outer

    def record(self, operation: Operation) -> None:
        statement = self.statement()
        detail = ", ".join(self._details)
        if (statement, detail) != (self._note.statement, self._note.detail):
            self._note = Note(self._note.number + 1, statement, detail)
        self.body.append(replace(operation, note=self._note))

    @contextmanager
    def nested(self) -> Iterator[list[Operation]]:
        """Record into a loop's body. The values made there end with it."""
        outer, made = self.body, len(self._made)
        self.body = []
        yield self.body
        self.body = outer
        self._expired.update(self._made[made:])
