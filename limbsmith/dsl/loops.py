"""Loops that stay rolled. Python runs the body of such a `for` statement once, to describe it."""

from __future__ import annotations

import dis
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import prod
from types import FrameType
from typing import Any, NoReturn

from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.loop import Loop
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.source import Bindings
from .annotations import Varying
from .arrays import BytesType
from .errors import describe, fail, users_frame, whole_number
from .integers import BYTE, Integer, as_integer, natural, require_natural
from .memory import Buffer, Place
from .trace import Step, Symbolic, current, is_secret, range_of, record, record_early
from .types import Type
from .variables import part_at, variable_at

MAX_COUNT = 2**16 - 1  # of a loop whose count is a constant. Every size_t holds it.
MAX_BLOCK = 128


class Length(Integer):
    """A size_t, on the widest machine."""

    __slots__ = ()

    def __init__(self, step: Step) -> None:
        super().__init__(step, 0, 2**64 - 1, secret=False)


class Index(Integer):
    """The number of a pass. It can index an array whose length is the loop's count."""

    __slots__ = ("_count", "_loop", "_walks")

    def __init__(self, loop: Step, count: Integer) -> None:
        super().__init__(record(lambda b, x: x.index(), loop), 0, range_of(count)[1] - 1, False)
        self._count, self._loop = natural(count), record(lambda b, x: x, loop)
        self._walks: dict[Step, Step] = {}

    def _entry_of(self, array: Step) -> Step:
        if array not in self._walks:
            self._walks[array] = record_early(lambda b, x, ref: x.walk(ref), self._loop, array)
        return self._walks[array]


def _require_for_statement() -> None:
    """Whatever else took the items, as `enumerate` or `list` does, would see one pass for all."""
    frame = users_frame()
    following = (x.opname for x in dis.get_instructions(frame.f_code) if x.offset >= frame.f_lasti)
    names = (x for x in following if x != "EXTENDED_ARG")
    is_generator = frame.f_code.co_flags & inspect.CO_GENERATOR
    if (next(names, ""), next(names, "")) != ("GET_ITER", "FOR_ITER") or is_generator:
        fail(
            "only a plain `for` statement can go through this, and not enumerate, zip, sum, a "
            "comprehension or a generator: write `for x in ...:`, and keep any count in a Variable"
        )


def _after_loop(frame: FrameType) -> int:
    """Where its code goes on from, after the `for` statement that is asking for an item."""
    loops = (x for x in dis.get_instructions(frame.f_code) if x.opname == "FOR_ITER")
    return int(min(loops, key=lambda x: abs(x.offset - frame.f_lasti)).argval)


def _contents(value: object, depth: int = 3) -> list[object]:
    """What a Python container or a plain object holds, and those within it."""
    if not (isinstance(value, list) or callable(value) or inspect.ismodule(value)):
        value = getattr(value, "__dict__", value)
    if not depth or not isinstance(value, list | tuple | dict | set | bytearray):
        return []
    items = [*(value.values() if isinstance(value, dict) else value)]
    return [y for x in items for y in (x, *_contents(x, depth - 1))]


@contextmanager
def _rolled(run: Callable[..., Any], *operands: Step) -> Iterator[Step]:
    """Encloses the user's own body, which must leave Python's variables as the next pass needs."""
    frame, trace = users_frame(), current()
    bindings = Bindings(frame)
    held = [(name, x, _contents(x)) for name, x in frame.f_locals.items()]
    yield (loop := trace.open_loop(run, *operands))
    trace.close_loop(loop)
    changed = [name for name, _, _ in bindings.updated()]
    # The trace itself refuses a value that leaves the loop, but it cannot see a plain one do so.
    later = bindings.updated(_after_loop(frame) - 1)
    changed += (name for name, _, new in later if not isinstance(new, Symbolic))
    changed += (name for name, x, old in held if [*map(id, _contents(x))] != [*map(id, old)])
    for name in changed:
        fail(
            f"the loop changes the Python variable `{name}`, but Python runs its body only once: "
            f"write `{name} = Variable(type, first)` before it, and `{name}.value = ...` within it",
            loop.line,
        )


class Passes:
    """What a `for` statement goes through."""

    __slots__ = ("_passes",)

    def __init__(self, passes: Callable[[], Iterator[Any]]) -> None:
        self._passes = passes

    def __iter__(self) -> Iterator[Any]:
        _require_for_statement()
        return self._passes()


def repeat(count: object) -> Passes:
    """Like range(count), but the loop stays rolled. The count may be any public integer."""
    times = as_integer(count)
    if is_secret(times):
        fail(
            "this count is secret, and the time would reveal it: annotate the parameter as Count "
            "if it is public, or else make every pass, and keep the result of each with `select`"
        )
    require_natural(times, "the count", "write `select(n > 0, if_true=n, if_false=0) % 2**64`")
    low, high = range_of(times)

    def passes() -> Iterator[Integer]:
        followed = high if high <= MAX_COUNT else max(low, 1)
        if followed * prod(x.passes for x in current().scopes) > MAX_COUNT:
            fail(
                f"with those around it, this loop makes over {MAX_COUNT:,} passes: move the inner "
                "loop into a kernel of its own, or take the count as a Count"
            )
        with _rolled(lambda b, n: b.loop(n), natural(times)) as loop:
            current().scopes[-1].passes = followed
            yield Index(loop, times) if high > 1 else as_integer(0)

    return Passes(passes if high else lambda: iter(()))


class Stream(Symbolic):
    """An array or a byte string whose length is known only when the kernel runs."""

    __slots__ = ("_buffer", "_length", "_ref", "_type")

    def __init__(self, type_: Varying, ref: Step, length: Step, buffer: Buffer) -> None:
        self._type, self._ref, self._length, self._buffer = type_, ref, length, buffer

    def __repr__(self) -> str:
        return f"a value of {self._type}, of no fixed length"

    @property
    def length(self) -> Integer:
        return Length(self._length)

    def _item(self, place: Place) -> Any:
        return variable_at(place) if self._buffer.changeable else place.read()

    def __iter__(self) -> Iterator[Any]:
        _require_for_statement()
        return self._entries()

    def _entries(self) -> Iterator[Any]:
        with _rolled(lambda b, n: b.loop(n), self._length) as loop:
            here = record(lambda b, handle, ref: handle.walk(ref), loop, self._ref)
            yield self._item(Place.at(here, self._type.entry, self._buffer))

    def _place(self, index: object) -> Place:
        if not isinstance(index, Index) or index._count is not self._length:
            fail(
                "its length is known only when the kernel runs, so its one index is the `i` of "
                "`for i in repeat(data.length)`. Arrays share a length if each is annotated with "
                'it, as in Bytes[N] after N = Count("n"). For pieces, see data.blocks(size)'
            )
        return Place.at(index._entry_of(self._ref), self._type.entry, self._buffer)

    def __getitem__(self, index: object) -> Any:
        place = self._place(index)
        return part_at(place) if self._buffer.changeable else place.read()

    def __setitem__(self, index: object, value: object) -> None:
        if not self._buffer.changeable:
            fail(f"an input cannot be written: annotate the parameter as InOut[{self._type}]")
        self._place(index).write(value, "the new entry")

    def blocks(self, size: int, *, end: bytes = b"") -> Passes:
        """Each `size` bytes in turn, and then any that remain, followed by `end` and by zeros."""
        if self._type.entry != BYTE:
            fail("only Bytes has blocks: make a block the array's entry, as in Array[Array[F, 4]]")
        whole_number(size, "the size of a block", 1, MAX_BLOCK)
        if not isinstance(end, bytes) or len(end) > MAX_BLOCK:
            fail(f'`end` is {describe(end)}: give up to {MAX_BLOCK} bytes, as in end=b"\\x01"')
        if end and self._buffer.changeable:
            fail("a block that is written back has no room for `end`: add it to the block's value")
        return Passes(lambda: self._blocks(size, end))

    def _blocks(self, size: int, end: bytes) -> Iterator[Any]:
        """The body is described twice: for the whole blocks, and for a short one in the frame."""
        whole, short = BytesType(BYTE, size), BytesType(BYTE, size + max(len(end) - 1, 0))

        def block(b: Builder, loop: Loop, data: Ref) -> Ref:
            return loop.walk(data, size).view(whole.shape)

        with _rolled(lambda b, n: b.loop(n, size), self._length) as loop:
            item = self._item(Place.at(record(block, loop, self._ref), whole, self._buffer))
            yield item + end if end else item
        if size == 1:
            return

        def gather(b: Builder, loop: Loop, data: Ref) -> Ref:
            copy = b.scratch(short.shape)
            copy.store(0)
            with b.loop(loop.left) as inner:
                inner.walk(copy.chunks(1)).store(inner.walk(loop.rest(data)).load())
            for n, byte in enumerate(end):
                copy.chunks(1)[n:].at(loop.left).store(byte)
            return copy

        def scatter(b: Builder, loop: Loop, data: Ref, copy: Ref) -> None:
            with b.loop(loop.left) as inner:
                inner.walk(loop.rest(data)).store(inner.walk(copy.chunks(1)).load())

        def any_left(b: Builder, loop: Loop) -> Number:
            return loop.left.is_zero() ^ 1

        with _rolled(lambda b, n: b.loop(n), record(any_left, loop)):
            copy = record(gather, loop, self._ref)
            item = self._item(Place.at(copy, short, Buffer(self._buffer.changeable)))
            yield item + bytes(1) if end else item
            if self._buffer.changeable:
                record(scatter, loop, self._ref, copy, effect=True)

    def _has_no_fixed_length(self, *_: object) -> NoReturn:
        fail(
            "its length is known only when the kernel runs: go through it with `for x in data` or "
            "`for block in data.blocks(size)`, and take its length as `data.length`"
        )

    __len__ = __reversed__ = __add__ = __radd__ = _has_no_fixed_length
    __eq__ = __ne__ = __hash__ = __contains__ = _has_no_fixed_length


def parts_of(stream: Stream) -> tuple[Type, Step, Buffer]:
    """The type of its entries, the step that gives its place, and its buffer."""
    return stream._type.entry, stream._ref, stream._buffer
