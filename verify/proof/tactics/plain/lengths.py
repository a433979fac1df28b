"""A run whose lengths are unknown, and the buffers that have those lengths.

A length is size·blocks + left, where `blocks` is an atom. The address of such a buffer is an atom
too. A branch may depend on these if Z3 shows that it goes one way for all that is assumed of them.
An access must be shown to lie in the buffer, at an offset that is linear in them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from limbsmith.generator.dsl.signature import Varying
from limbsmith.verify.specs.plain.terms import Number, Term
from ...algebra.forms import Form
from ...algebra.modular import expand
from ...execution.cpu import Cpu
from ...execution.image import cells
from ...execution.memory import Memory, Region
from ...execution.values import SECRET, Undecided, Unproved, Value, as_data
from .deciding import Condition, Question, solve
from .matching import Matching
from .samples import Samples, Sources


@dataclass(frozen=True)
class Lengths:
    """The lengths size·n + left, for each n from `least` to `most`."""

    size: int
    left: int
    least: int
    most: int

    def __str__(self) -> str:
        if self.size == 1:
            return f"n ≥ {self.least}"
        return f"{self.size}·n{f' + {self.left}' if self.left else ''} with n ≥ {self.least}"


class Unsteady(Undecided):
    """A branch goes each way for some of the lengths."""

    def __init__(self, value: Form, at: int) -> None:
        super().__init__("a branch is not seen to go one way for every length", at)
        self.value = value


class Steering:
    """Decides the branches that depend on lengths, and on where their buffers lie."""

    def __init__(self, matching: Matching) -> None:
        self._matching, self.sources = matching, Sources(matching.algebra)
        self._public = 0
        self.terms: dict[int, Term] = {}  # of the atoms that count blocks and passes
        self.assumed: list[Condition] = []
        # While a loop is being looked at, and nothing is being proved, samples decide.
        self.samples: Samples | None = None
        self.watch: Callable[[int, Form], None] = lambda *_: None  # is told of each such branch

    def unknown(self, key: object, low: int, high: int) -> Form:
        form = self._matching.algebra.atom(key, low, high)
        self._public |= self.sources.of(form)
        return form

    def bind(self, term: Term) -> Form:
        assert term.interval
        form = self._matching.forms[term] = self.unknown(term, *term.interval)
        self.terms[max(form.terms)] = term
        return form

    def covers(self, value: Value) -> bool:
        return type(value) is Form and not self.sources.of(value) & ~self._public

    def decide(self, value: Value, at: int) -> int:
        """1 if it is never 0, and 0 if it always is."""
        if self.samples:
            self.watch(at, value)
            return int(self.samples.of(value)[-1] != 0)
        for answer, sign in (1, "zero"), (0, "nonzero"):
            if not self.allows((sign, value)):  # type: ignore[arg-type]
                return answer
        raise Unsteady(value, at)

    def allows(self, condition: Condition) -> bool:
        matching = self._matching
        question = Question([condition, *matching.assumed, *self.assumed], matching.definitions)
        return solve(matching.algebra, question, matching.budget) is not None

    def simplified(self, value: Value, bits: int) -> Value:
        """A form that is congruent to it modulo 2^bits, in as early atoms as it can be."""
        algebra, half = self._matching.algebra, 1 << bits - 1
        found = expand(algebra, value, bits, self._matching.budget)
        if any(len(monomial) > 1 for monomial in found):
            return value
        factors = {x: (n + half) % (2 * half) - half for x, n in found.items()}
        constant = factors.pop((), 0)
        return algebra.form({x: n for (x,), n in factors.items()}, constant)


@dataclass(frozen=True)
class Buffer:
    name: str
    shape: Varying
    address: Form
    length: Number
    is_writable: bool
    shared: tuple[str, ...]  # the outputs of fixed size that may lie where it does


@dataclass(frozen=True)
class Window:
    """The part of a buffer that may be read and written now. All of it is as it was at first."""

    start: Number  # in bytes
    size: int
    written: Region = field(default_factory=lambda: Region(0, 0))


class RunTimeMemory(Memory):
    """An entry that has not been written is an atom, which is named by its index.

    Two indices may be equal for some lengths and still have two atoms, which only forgets a fact.
    That would be wrong of an entry that is written, so such a buffer is reached by windows.
    """

    def __init__(
        self, cpu: Cpu, matching: Matching, steering: Steering, buffers: Mapping[str, Buffer]
    ) -> None:
        super().__init__(cpu.memory.regions, cpu.space, cpu.word)
        self._matching, self._steering, self.buffers = matching, steering, buffers
        self.windows: dict[str, Window] = {}
        self.stored: dict[str, list[Value]] = {}  # by the buffer, since the run was forked
        self.stray: Unproved | None = None  # a store that has been left out, and so fails a proof

    def is_overwritten(self, buffer: Buffer) -> bool:
        return any(self.regions[name].bytes for name in buffer.shared)

    def find(self, address: Form, size: int) -> tuple[Buffer, Number]:
        """The buffer, and the offset in it of an access that is shown to be allowed."""
        steering, terms = self._steering, self._matching.terms
        if not steering.covers(address):
            raise Unproved("an address depends on a secret, or on an undefined value")
        for buffer in self.buffers.values():
            gap = steering.simplified(address - buffer.address, self.space.bit_length() - 1)
            constant, factors = (gap, {}) if type(gap) is int else (gap.constant, gap.terms)
            if not factors.keys() <= steering.terms.keys():
                continue
            offset = sum((steering.terms[x] * n for x, n in factors.items()), constant)
            room = buffer.length * buffer.shape.entry.size - size - offset
            if (terms.negative(offset), terms.negative(room)) != (0, 0) and not steering.samples:
                raise Unproved(f"it is not seen to stay within {buffer.name} at every length")
            unit = min(size, self.word)
            if unit > 1 and (offset % unit != 0 or not buffer.shape.aligned):
                raise Unproved(f"it may make an unaligned access to {buffer.name}")
            return buffer, offset
        raise Unproved("an address is not seen to move evenly through a buffer")

    def _in_window(self, buffer: Buffer, offset: Number, size: int) -> tuple[Region, int]:
        window = self.windows.get(buffer.name)
        place = offset - window.start if window else None
        if not window or type(place) is not int or not 0 <= place <= window.size - size:
            raise Unproved(f"it is not seen to change {buffer.name} in one loop, a block at a time")
        return window.written, place

    def load(self, address: Value, size: int) -> Value:
        if type(address) is not Form:
            return super().load(address, size)
        try:
            return self.read(*self.find(address, size), size)
        except Unproved:
            if not self._steering.samples:
                raise
        return self._matching.algebra.atom(object(), 0, 256**size - 1)

    def read(self, buffer: Buffer, offset: Number, size: int) -> Value:
        if self.is_overwritten(buffer):
            return SECRET
        region, place = Region(0, 0), 0
        if buffer.name in self.windows:
            region, place = self._in_window(buffer, offset, size)
        entry = buffer.shape.entry
        unit = self.word if entry.aligned else 1
        for at in range(place - place % unit, place + size, unit):
            index, within = (offset + at - place) // entry.size, (offset + at - place) % entry.size
            if type(within) is not int:
                raise Unproved(f"it is not seen to keep step with the entries of {buffer.name}")
            word = self._first_word(buffer, index, within, unit)
            region.bytes = {at + n: (word, n, unit) for n in range(unit)} | region.bytes
        return region.get(place, size)

    def _first_word(self, buffer: Buffer, index: Number, within: int, unit: int) -> Value:
        total, matching = 0, self._matching
        for n, (start, cell) in enumerate(cells(buffer.shape.entry)):
            if start < within + unit and within < start + cell.size:
                number = matching.form(matching.terms.entry(buffer.name, n, index, cell.max))
                for at, size, word in matching.split(number, cell.size, min(unit, cell.size)):
                    if within <= start + at < within + unit:
                        assert start + at + size <= within + unit
                        total += word * 256 ** (start + at - within)
        return total

    def store(self, address: Value, size: int, value: Value, at: int, unit: int = 0) -> None:
        if type(value) is Form:
            self._matching.held[value] = None
        if type(address) is not Form:
            return super().store(address, size, value, at, unit)
        if self._steering.samples:
            return self.stored.setdefault("", []).append(value)
        buffer, offset = self.find(address, size)
        if not buffer.is_writable:
            raise Unproved(f"it writes to its input {buffer.name}")
        if buffer.name not in self.windows:  # the run may yet come to a loop, and start again
            self.stray = self.stray or Unproved(f"it writes to {buffer.name} outside a loop", at)
            return None
        region, place = self._in_window(buffer, offset, size)
        region.put(place, size, as_data(value))
        region.writers[place] = at
        self.stored.setdefault(buffer.name, []).append(value)
        return None
