"""Collects the operations of one kernel, with the line of the description that made each."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NoReturn

from ..errors import GenerationError
from .choices import Choices
from .program import Access, Limb, Limbs, Note, Operation, Pointer, Region, Traits, operands
from .signature import Kernel
from .source import Line, running_line


@dataclass(eq=False)
class Scope:
    """The body of a kernel or of a loop. The values that are made there end with it."""

    body: list[Operation] = field(default_factory=list)
    closing: list[Callable[[], None]] = field(default_factory=list)  # checks to make at its end


class Recorder:
    def __init__(self, kernel: Kernel, traits: Traits, choices: Choices) -> None:
        self.kernel = kernel
        self.traits = traits
        self.choices = choices
        self.bits = traits.bits
        self.ones: int = 2**self.bits - 1
        self.scopes = [Scope()]  # those that are open, the innermost last
        self.definition: Line | None = None  # for a fault of the description as a whole
        self.minima: dict[Limbs, int] = {}  # of the kernel's own `Count` arguments
        self.written: list[Access] = []
        self.redirected: dict[Region, str] = {}  # temporaries that were made in an output instead
        self.methods: dict[str, None] = {}
        self.lines: dict[int, Line] = {}  # by the number of each note
        self._note = Note()
        self._overlaid: list[Access] = []  # the writes to outputs that may alias an input
        self._quoted = ""
        self._details: list[str] = []
        self._owners: dict[Limb | Pointer, Scope] = {}

    @property
    def body(self) -> list[Operation]:
        return self.scopes[-1].body

    def fail(self, problem: str, line: Line | None = None) -> NoReturn:
        """Refuse the description. By default the line that is being run takes the blame."""
        raise GenerationError(f"{self.kernel.name}: {problem}\n  {line or running_line()}")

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
        self._owners[limb := Limb(min(bound, self.ones), secret)] = self.scopes[-1]
        return limb

    def pointer(self, secret: bool) -> Pointer:
        self._owners[pointer := Pointer(secret)] = self.scopes[-1]
        return pointer

    def assign(self, scope: Scope, *values: Limb | Pointer) -> None:
        """Have values last as long as a scope other than the innermost."""
        self._owners.update(dict.fromkeys(values, scope))

    def is_within(self, value: Limb | Pointer | None, scopes: list[Scope]) -> bool:
        constant = isinstance(value, Limb) and value.constant
        return value is None or constant or self._owners.get(value) in scopes

    def use(self, value: Limb | Pointer | None) -> None:
        if self.is_within(value, self.scopes):
            return
        if value not in self._owners:
            self.fail("a value of another kernel is used: pass it as an argument instead")
        self.fail("a value made inside a loop is used after it: keep it in a `loop.carry` instead")

    def touch(self, access: Access) -> None:
        """Refuse to read an input where an output that may be the same buffer has been written."""
        region = access.address.region
        self.use(access.address.base)
        if region in self.redirected:
            output = self.redirected[region]
            self.fail(f"a scratch buffer is used after it has moved to {output}: use {output}")
        if access.writes:
            self.written.append(access)
            self._overlaid += [access] if region.may_alias else []
            return
        for earlier in () if region.varies else self._overlaid:  # footprint.py follows the others
            if earlier.address.region is not region and earlier.conflicts(access):
                order = f"{region.name} is read after {earlier.address.region.name}"
                self.fail(f"{order}, which may alias it, is written: load it first")

    def statement(self) -> str:
        """The line of the description that is being run."""
        return self._quoted or running_line().text

    @contextmanager
    def quoting(self, statement: str) -> Iterator[None]:
        """Credit the enclosed operations to a line that was run earlier."""
        outer, self._quoted = self._quoted, statement
        yield
        self._quoted = outer

    def record(self, operation: Operation) -> None:
        for value in operands(operation):
            self.use(value)
        statement, detail = self.statement(), ", ".join(self._details)
        if (statement, detail) != (self._note.statement, self._note.detail):
            self._note = Note(self._note.number + 1, statement, detail)
            self.lines[self._note.number] = running_line()
        self.body.append(replace(operation, note=self._note))
