"""Non-negative integers of any length, each with an upper bound.

A result has as many limbs as its bound needs, so no carry is lost unless the description asks
for that by name (`modulo`, `low`, `wrapping_minus`).
"""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

from .lemmas import Lemma
from .program import ZERO, Add, Limb, Logic, LogicKind, Relabel, Shift, Subtract, Term
from .recorder import Recorder
from .symbolic import Symbolic

LOGIC = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


def limbs_for(bound: int, bits: int) -> int:
    return -(-bound.bit_length() // bits)


def show_bound(bound: int) -> str:
    """The bound as a reader would write it: "< 2^127 + 2^125", "≤ 15"."""
    if bound < 1024:
        return f"≤ {bound}"
    limit = bound + 1
    if limit.bit_count() <= 2:
        powers = (f"2^{n}" for n in reversed(range(limit.bit_length())) if limit >> n & 1)
        return "< " + " + ".join(powers)
    gap = 2 ** limit.bit_length() - limit
    return f"< 2^{limit.bit_length()} − {gap}" if gap < 2**20 else f"≤ {bound:#x}"


def consecutive(b: Recorder, span: object, what: str) -> slice:
    """The span, if it is a slice with no step."""
    if not isinstance(span, slice) or span.step not in (None, 1):
        b.fail(f"take consecutive {what}, as in [2:5]")
    return span


class Number(Symbolic):
    def __init__(self, b: Recorder, limbs: Iterable[Limb], bound: int | None = None) -> None:
        limbs = tuple(limbs)
        by_limbs = sum(limb.max << b.bits * i for i, limb in enumerate(limbs))
        self.b = b
        self.max: int = by_limbs if bound is None else min(bound, by_limbs)
        self.limbs = limbs[: limbs_for(self.max, b.bits)]

    @staticmethod
    def of(b: Recorder, value: object) -> Number:
        """A number as it is, or an integer as a constant."""
        if isinstance(value, int):
            return Number.constant(b, value)
        if not isinstance(value, Number):
            b.fail(
                f"a number is wanted here, and this is of type {type(value).__name__}: "
                "take ref.load(), variable.value, sum.total() or element.canonical()"
            )
        return value

    @staticmethod
    def constant(b: Recorder, value: int) -> Number:
        if value < 0:
            b.fail(f"no number is negative, and this is {value}: mask it to the width you mean")
        digits = (value >> shift & b.ones for shift in range(0, value.bit_length(), b.bits))
        return Number(b, (Limb(digit, constant=True) for digit in digits))

    @staticmethod
    def computed(b: Recorder, bound: int, sources: Iterable[Limb], secret: bool = False) -> Number:
        """New limbs for an operation to fill."""
        secret = b.limb(0, sources, secret).secret
        shifts = range(0, bound.bit_length(), b.bits)
        return Number(b, (b.limb(bound >> shift, secret=secret) for shift in shifts), bound)

    def __len__(self) -> int:
        return len(self.limbs)

    def __getitem__(self, span: slice) -> Number:
        """Some of the limbs, as a number of their own."""
        start = consecutive(self.b, span, "limbs").indices(len(self))[0]
        return Number(self.b, self.limbs[span], self.max >> self.b.bits * start)

    def limb(self, index: int) -> Limb:
        return self.limbs[index] if 0 <= index < len(self) else ZERO

    def padded(self, count: int) -> tuple[Limb, ...]:
        return tuple(map(self.limb, range(count)))

    @property
    def secret(self) -> bool:
        return any(limb.secret for limb in self.limbs)

    @property
    def least(self) -> int:
        """Only a constant and a `Count` argument are known to be more than 0."""
        is_constant = all(limb.constant for limb in self.limbs)
        return self.max if is_constant else self.b.minima.get(self.limbs, 0)

    def _distance(self, bits: int) -> int:
        if operator.index(bits) < 0:
            self.b.fail(f"a count of bits cannot be negative, and this is {bits}")
        return bits

    def __sub__(self, other: object) -> NoReturn:
        self.b.fail("x − y may be negative: write x.wrapping_minus(y, limbs)")

    def __mul__(self, other: object) -> NoReturn:
        self.b.fail("numbers have no *: write Sum.product(x, y).total() or Sum.of(x, 38).total()")

    def __add__(self, other: Number | int) -> Number:
        return (Sum.of(self) + Sum.of(Number.of(self.b, other))).total()

    def __rsub__(self, constant: int) -> Number:
        if self.max > constant:
            self.b.fail(f"{constant:#x} − x may be negative, as x is only {show_bound(self.max)}")
        minuend = Number.of(self.b, constant)
        return minuend._subtract(self, len(minuend), constant)[0] if self.max else minuend

    def wrapping_minus(self, other: Number | int, limbs: int) -> tuple[Number, Number]:
        """The difference of the low `limbs` limbs, and a limb of ones if it wrapped round."""
        return self._subtract(Number.of(self.b, other), limbs, 2 ** (self.b.bits * limbs) - 1)

    def _subtract(self, other: Number, limbs: int, bound: int) -> tuple[Number, Number]:
        sources = self.limbs + other.limbs
        difference = Number.computed(self.b, bound, sources)
        borrow = self.b.limb(self.b.ones, sources)
        self.b.record(Subtract(difference.limbs, borrow, self.padded(limbs), other.padded(limbs)))
        return difference, Number(self.b, [borrow])

    def _logic(self, kind: LogicKind, other: Number | int) -> Number:
        other = Number.of(self.b, other)
        count = max(len(self), len(other))
        pairs = zip(self.padded(count), other.padded(count), strict=True)
        return Number(self.b, [_logic(self.b, kind, x, y) for x, y in pairs])

    def __and__(self, other: Number | int) -> Number:
        return self._logic("and", other)

    def __or__(self, other: Number | int) -> Number:
        return self._logic("or", other)

    def __xor__(self, other: Number | int) -> Number:
        return self._logic("xor", other)

    def __rshift__(self, count: int) -> Number:
        whole, right = divmod(self._distance(count), self.b.bits)
        bound = self.max >> count
        sources = range(whole, whole + limbs_for(bound, self.b.bits))
        limbs = [_shift(self.b, self.limb(i), self.limb(i + 1), right) for i in sources]
        return Number(self.b, limbs, bound)

    def __lshift__(self, count: int) -> Number:
        if self._distance(count) == 1 and len(self) > 1:
            return self + self  # a carry chain moves one bit between limbs at no cost
        whole = -(-count // self.b.bits)
        raised = Number(self.b, (ZERO,) * whole + self.limbs, self.max << whole * self.b.bits)
        return raised >> whole * self.b.bits - count

    def low(self, bits: int) -> Number:
        """The number modulo 2^bits."""
        return self if self.max >> self._distance(bits) == 0 else self & (1 << bits) - 1

    def bit(self, index: int) -> Number:
        whole, within = divmod(self._distance(index), self.b.bits)
        return (self[whole : whole + 1] >> within).low(1)

    def require_bit(self) -> None:
        if self.max > 1:
            self.b.fail(
                f"only a bit can select or make a mask, and this is {show_bound(self.max)}: "
                "take x & 1 of a borrow, or x.is_zero() ^ 1 of any number"
            )

    def mask(self) -> Number:
        """A bit as a limb of all ones or all zeros."""
        self.require_bit()
        return Number.of(self.b, 0).wrapping_minus(self, 1)[0]

    def repeated(self, limbs: int) -> Number:
        """The lowest limb, `limbs` times over."""
        return Number(self.b, [self.limb(0)] * limbs)

    def is_zero(self) -> Number:
        """A bit that is 1 if the number is 0."""
        folded = self[:1]
        for index in range(1, len(self)):
            folded |= self[index : index + 1]
        difference, borrow = folded.wrapping_minus(1, 1)
        return borrow & 1 if folded.max > self.b.ones // 2 else difference >> self.b.bits - 1

    def assume(self, lemma: Lemma | None, bound: int) -> Number:
        """The same number, known by `lemma` to be at most `bound`. A loop's counter needs none."""
        if self.max <= bound:
            return self
        result = Number.computed(self.b, bound, self.limbs)
        self.b.record(Relabel(result.limbs, self.limbs, bound, (lemma,) if lemma else ()))
        return result

    def reveal(self) -> Number:
        """The same number, labelled public."""
        result = Number.computed(self.b, self.max, ())
        self.b.record(Relabel(result.limbs, self.limbs, self.max, ()))
        return result


def _logic(b: Recorder, kind: LogicKind, x: Limb, y: Limb) -> Limb:
    if x.constant and y.constant:
        return Limb(LOGIC[kind](x.max, y.max), constant=True)
    if x.constant:
        x, y = y, x
    span = 2 ** x.max.bit_length() - 1
    if y.max == 0:
        return ZERO if kind == "and" else x
    if kind == "and" and y.constant and y.max & span == span:
        return x
    bound = min(x.max, y.max) if kind == "and" else span | 2 ** y.max.bit_length() - 1
    b.record(Logic(out := b.limb(bound, (x, y)), kind, x, y))
    return out


def _shift(b: Recorder, low: Limb, high: Limb, right: int) -> Limb:
    if right == 0:
        return low
    bound = (high.max << b.bits | low.max) >> right
    if bound == 0 or (low.constant and high.constant):
        return Limb(bound & b.ones, constant=True)
    b.record(Shift(out := b.limb(bound, (low, high)), low, high, right))
    return out


@dataclass(frozen=True, eq=False)
class Sum(Symbolic):
    """Limbs and limb products that are yet to be added up, in the order they are to be made.

    This is all that a multiplication algorithm produces. How carries travel is the ISA's affair.
    """

    b: Recorder
    terms: tuple[Term, ...]
    max: int
    lemmas: tuple[Lemma, ...] = ()

    @staticmethod
    def of(x: Number, factor: int = 1) -> Sum:
        """x times a constant."""
        y = Number.constant(x.b, factor)
        return Sum.product(x, y, [(i, j, "") for j in range(len(y)) for i in range(len(x))])

    @staticmethod
    def product(x: Number, y: Number, order: Sequence[tuple[int, int, str]] | None = None) -> Sum:
        """The limb products x[i]·y[j], for each (i, j, remark) of `order`, or else all by rows."""
        if order is None:
            order = [(i, j, "") for i in range(len(x)) for j in range(len(y))]
        if len({(i, j) for i, j, _ in order}) < len(order):
            x.b.fail("a limb product is listed twice")
        terms, bound = [], 0
        for i, j, remark in order:
            p, q = sorted((x.limbs[i], y.limbs[j]), key=lambda limb: limb.constant)
            if p.max and q.max:
                terms.append(Term(i + j, p, None if q.constant and q.max == 1 else q, remark))
                bound += p.max * q.max << x.b.bits * (i + j)
        return Sum(x.b, tuple(terms), min(bound, x.max * y.max))

    def __add__(self, other: Sum) -> Sum:
        if not isinstance(other, Sum):
            self.b.fail("only a sum can be added to a sum: write Sum.of(x)")
        terms, lemmas = self.terms + other.terms, self.lemmas + other.lemmas
        return Sum(self.b, terms, self.max + other.max, lemmas)

    def shifted(self, columns: int) -> Sum:
        terms = tuple(replace(term, column=term.column + columns) for term in self.terms)
        return replace(self, terms=terms, max=self.max << self.b.bits * columns)

    def by_column(self) -> Sum:
        return replace(self, terms=tuple(sorted(self.terms, key=lambda term: term.column)))

    def assume(self, lemma: Lemma, bound: int) -> Sum:
        return self if self.max <= bound else replace(self, max=bound, lemmas=(*self.lemmas, lemma))

    def total(self) -> Number:
        return self._add_up(self.max, exact=True)

    def modulo(self, limbs: int) -> Number:
        """The low limbs of the total. The carries above them are dropped on purpose."""
        most = 2 ** (self.b.bits * limbs) - 1
        return self.total() if self.max <= most else self._add_up(most, exact=False)

    def _add_up(self, bound: int, exact: bool) -> Number:
        sources = [limb for term in self.terms for limb in (term.x, term.y) if limb]
        result = Number.computed(self.b, bound, sources)
        self.b.record(Add(result.limbs, self.terms, bound if exact else None, self.lemmas))
        return result
