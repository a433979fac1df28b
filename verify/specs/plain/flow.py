"""What makes one run on unknowns stand for every run on integers.

Both sides of a condition are run, each under a guard, and their values are merged. Where Python
would raise, the run goes on, and leaves a requirement that this cannot happen. A loop of run-time
length is run for one pass, from unknown values of all that it changes, and leaves a `Fold`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from .sequences import (
    Octets,
    Once,
    Stream,
    Unusable,
    decided,
    entry_of,
    kind_of,
    mapped,
    numbers_in,
    pieces_of,
    sequence,
)
from .terms import Interval, Number, Term, Terms, Unfollowed, hull, interval_of, parts_of, within

T = TypeVar("T")
Line = tuple[str, int]
Step = Callable[[Any, Any, list[Any]], Any]  # from a state, an entry and a list to add results to
ROUNDS = 3  # in which a loop variable's interval may grow, before it is taken to have none


class Raised(Exception):
    """Python would raise here."""


class OtherBlocks(Exception):
    """A loop can be followed only if `blocks` counts longer blocks, or is known to be greater."""

    def __init__(self, blocks: Term, longer: int, least: int) -> None:
        self.blocks, self.longer, self.least = blocks, longer, least


@dataclass(frozen=True)
class Requirement:
    bit: Number  # it is 1 unless the specification raises
    line: Line


@dataclass(frozen=True, eq=False)
class Fold:
    """A pass takes `state` to `following`. `final` is the state after `passes` ≥ 1 passes."""

    blocks: Term  # the variable that `passes` depends on
    passes: Term
    start: Sequence[Number]
    state: Sequence[Term]
    following: Sequence[Number]
    final: Sequence[Term]
    requirements: Sequence[Requirement]
    line: Line


class Flow:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.line: Line = "", 0
        self.guards: list[Number] = [1]  # for each call under way: whether it has come to here
        self.requirements: list[Requirement] = []
        self.folds: list[Fold] = []
        self.loop: object = None  # stands for the pass of run-time length that is being run
        self.has_bytearray = False  # until it has, all bytes are known not to change
        self._owned: dict[int, tuple[object, object, Number]] = {}
        self._fixed: set[int] = set()  # the lists that may not change just now

    @property
    def guard(self) -> Number:
        return self.terms.all(self.guards)

    def require(self, bit: Number, problem: str) -> None:
        if not isinstance(bit, Term) and not bit:
            raise Raised(problem)
        self.forbid(1 - bit)

    def forbid(self, bit: Number) -> None:
        if isinstance(met := self.terms.all([self.guard, bit]), Term) or met:
            self.requirements.append(Requirement(1 - met, self.line))

    @contextmanager
    def under(self, bit: Number) -> Iterator[None]:
        self.guards.append(bit)
        try:
            yield
        finally:
            self.guards.pop()

    def either(self, bit: Number, one: Callable[[], Any], zero: Callable[[], Any]) -> Any:
        if not isinstance(bit, Term):
            return one() if bit else zero()
        values = []
        for condition, side in (bit, one), (1 - bit, zero):
            with self.under(condition):
                try:
                    values.append(side())
                except Raised:
                    self.forbid(1)
        if not values:
            raise Raised("it raises either way")
        return self.merged(bit, values[0], values[-1])

    def merged(self, bit: Number, one: Any, zero: Any) -> Any:
        """A merged list is a copy, so neither it nor what it was made from may change again."""
        if one is zero:
            return one
        self.freeze([one, zero])
        return mapped(lambda x, y: self.terms.choice(bit, x, y), one, zero)

    # Only a list or an iterator that the specification has made may change, and only in the pass
    # in which it was made. So nothing is carried between passes but what a fold says.

    def own(self, x: T) -> T:
        self._owned[id(x)] = x, self.loop, self.guard
        return x

    def owns(self, x: object) -> bool:
        return id(x) in self._owned and self._owned[id(x)][1] is self.loop

    def freeze(self, x: Any) -> None:
        for piece in pieces_of(x):
            self._owned.pop(id(piece), None)

    def changing(self, x: object, resized: bool = True) -> Number:
        """The bit under which a change to it takes place."""
        if not self.owns(x) or id(x) in self._fixed:
            raise Unfollowed("this may not be changed here: build a new list, and name that")
        made, guard = self._owned[id(x)][2], self.guard
        if made is not guard and resized:
            raise Unfollowed("a length depends on the data: choose between values, not lengths")
        return 1 if made is guard else guard

    @contextmanager
    def unchanging(self) -> Iterator[None]:
        """For steps that Python may leave out, and which so must change no earlier list."""
        before = self._fixed
        self._fixed = {key for key, (x, _, _) in self._owned.items() if isinstance(x, list)}
        try:
            yield
        finally:
            self._fixed = before

    def walked(self, x: Any) -> Any:
        """An iterator is walked once, since Python may have left any part of it for later."""
        is_iterator = isinstance(x, Iterator | Once)
        if is_iterator and (not self.owns(x) or self._owned.pop(id(x))[2] is not self.guard):
            raise Unfollowed("an iterator may have been used before: make it a list")
        return Stream(x.length, x.at, x.kind) if isinstance(x, Once) else x

    def once(self, x: Any, computes: bool) -> Any:
        return self.own(Once(x.length, x.at, list, computes) if isinstance(x, Stream) else iter(x))

    def taken(self, x: Stream) -> Stream:
        """A copy for a loop to change. No other name, and no view, may see the old entries."""

        def gone(_: Number) -> Any:
            raise Unfollowed("a loop has changed this list under another name: copy it by list()")

        self.changing(x)
        self.freeze(x)
        copy = Stream(x.length, x.at, x.kind)
        object.__setattr__(x, "at", gone)
        return copy

    def replace(self, x: Any) -> None:
        """A longer copy takes its place. In Python it would itself change, if it can."""
        if self.owns(x) and isinstance(x, list):
            self.changing(x)
            self.retire(x)
        elif kind_of(x) is list or (self.has_bytearray and type(x) is not bytes):
            raise Unfollowed("this may not be changed here: write `a = a + b`, which makes a copy")

    def retire(self, x: Any) -> None:
        """A loop changes a copy of this list, so no other name may see its old entries."""
        for piece in [*pieces_of(x)]:
            if isinstance(piece, list) and self.owns(piece):
                del self._owned[id(piece)]
                piece[:] = [Unusable("this list has been changed under another name: copy it")]

    def fold(self, entries: Stream, state: Any, step: Step) -> tuple[Any, Any]:
        """The state after a step for each entry, and the list of all that the steps have added."""
        terms, line, entries = self.terms, self.line, self.walked(entries)
        if self.loop or isinstance(self.guard, Term):
            raise Unfollowed(
                "a loop of run-time length is inside another, or under a condition on the data: "
                "move it out"
            )
        blocks, steps, passes, left = self._passes(entries.length)
        index, start, outer = terms.index(passes), numbers_in(state), self.requirements

        def run(intervals: Sequence[Interval]) -> tuple[list[Number], list[Number], list[Any]]:
            self.loop, self.requirements = object(), []
            variables = [terms.variable("state", x) for x in intervals]
            now, added = _filled(state, variables), self.own(list[Any]())
            for n in range(steps):
                now = step(now, entries.at(index * steps + n), added)
            self.line = line
            mapped(lambda *_: 0, state, now)  # it must keep its shape
            return variables, numbers_in(now), added

        try:
            with terms.inside(passes):
                variables, following, added = run(_intervals(start, lambda x: run(x)[1]))
            inner = self.requirements
        finally:
            self.loop, self.requirements = None, outer
        moving = [n for n, x in enumerate(variables) if x is not following[n] and type(x) is Term]
        fixed = {x: start[n] for n, x in enumerate(variables) if n not in moving}
        fixed = {x: y for x, y in fixed.items() if isinstance(x, Term)}
        final = list(start)
        for n in moving:
            final[n] = terms.variable("final", variables[n].interval)
        added = mapped(lambda x: terms.replaced([x], fixed)[0], added)
        if moving or inner:
            start, variables, following, finals = (
                [xs[n] for n in moving] for xs in (start, variables, following, final)
            )
            following = terms.replaced(following, fixed)
            inner = [Requirement(terms.replaced([x.bit], fixed)[0], x.line) for x in inner]
            fold = Fold(blocks, passes, start, variables, following, finals, inner, line)
            self.folds.append(fold)
        state, last = _filled(state, final), self.own(list[Any]())
        for n in range(left):
            state = step(state, entries.at(passes * steps + n), last)

        def at(n: Number) -> Any:
            if not decided(terms.negative(n - passes * len(added))):
                return entry_of(last, n - passes * len(added))
            entry = entry_of(added, n % len(added))
            if moving and n // len(added) is not index:
                raise Unfollowed("this reads a list that an earlier loop has built: use one loop")
            return mapped(lambda x: terms.replaced([x], {index: n // len(added)})[0], entry)

        return state, sequence(passes * len(added) + len(last), at, list)

    def collected(self, entries: Stream, results: Callable[[Any], Iterable[Any]]) -> Any:
        """The results for each entry, in one list."""
        return self.fold(entries, None, lambda _, entry, out: out.extend(results(entry)))[1]

    def _passes(self, length: Term) -> tuple[Term, int, Term, int]:
        """A length as steps·passes + left, where the passes are a count of blocks or fewer."""
        constant, parts = parts_of(length)
        match [x for x in within([length]) if not x.operands], [*parts.items()]:
            case [blocks], [(x, steps)] if x is blocks and steps > 0:
                fewer = min(constant // steps, 0)
                if not blocks.interval or blocks.interval[0] + fewer < 1:
                    raise OtherBlocks(blocks, 1, 1 - fewer)
                return blocks, steps, blocks + fewer, constant - fewer * steps
            case [blocks], [(x, _)] if x.operation == "quotient":
                raise OtherBlocks(blocks, x.data[0], 1)
        raise Unfollowed("the number of this loop's passes is not one length over a constant")


def _filled(state: Any, numbers: Sequence[Number]) -> Any:
    rest = iter(numbers)
    return mapped(lambda _: next(rest), state)


def _intervals(
    start: Sequence[Number], step: Callable[[list[Interval]], list[Number]]
) -> list[Interval]:
    """Intervals that hold the start, and that a step is seen to keep to."""

    def after(intervals: list[Interval]) -> list[Interval]:
        pairs = zip(start, step(intervals), strict=True)
        return [hull(interval_of(x), interval_of(y)) for x, y in pairs]

    def widened(intervals: list[Interval], rounds: int) -> list[Interval]:
        while True:
            wider = [hull(x, y) for x, y in zip(intervals, after(intervals), strict=True)]
            if wider == intervals:
                return intervals
            rounds -= 1
            pairs = zip(intervals, wider, strict=True)
            intervals = [y if rounds >= 0 or x == y else None for x, y in pairs]

    return widened(after(widened([*map(interval_of, start)], ROUNDS)), 0)


def as_octets(x: Any) -> Any:
    return Stream(x.length, x.at, Octets) if isinstance(x, Stream) else Octets(x)
