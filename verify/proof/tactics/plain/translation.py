"""Gives each term of a specification a form that is equal to it, and a residue modulo any number.

By itself this makes new atoms, with their own equations. matching.py finds the kernel's instead.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from itertools import permutations
from math import gcd, prod
from operator import and_

from limbsmith.verify.specs.plain.terms import (
    LOGIC,
    Number,
    Term,
    Terms,
    hull,
    interval_of,
    parts_of,
)
from ...algebra.equations import Algebra
from ...algebra.forms import Form, ends_of, polynomial
from ...algebra.residues import MAX_EXPANDED, Powers, Residue, Ring
from ...execution.budget import TERM, Budget
from ...execution.values import Inconclusive, Secret, Value
from .deciding import Definition
from .samples import Lanes, Recipe, Samples

POINTS = 8  # at which a residue is evaluated
MAX_TERMS = 20_000  # of a residue whose names are being expanded
MAX_CHOSEN = 40  # terms of a residue that a bit multiplies


class Untranslated(Inconclusive):
    """A term has no form. This says what the specification might say instead."""


class NamingRing(Ring):
    """It names the factors of each product, so that a long formula is expanded only where the
    kernel's differs from the specification's."""

    def __init__(self, algebra: Algebra, p: int, budget: Budget) -> None:
        super().__init__(algebra, p, budget)
        self._points: dict[int, list[int]] = {}  # the values of each variable, which guide guesses
        self._named: dict[tuple[int, ...], list[int]] = {}  # by the ratios of those values

    def _at_points(self, x: Residue) -> list[int]:
        for variable in x.variables - self._points.keys():
            source, room = random.Random(variable), 2 if self.is_bit(variable) else self.p
            drawn = [source.randrange(room) for _ in range(POINTS)]
            self._points[variable] = (
                self._at_points(self.sums[~variable]) if variable < 0 else drawn
            )
        self.budget.spend(sum(map(len, x.terms)), TERM)

        def at(point: int) -> Iterator[int]:
            for powers, n in x.terms.items():
                yield n * prod(pow(self._points[y][point], power, self.p) for y, power in powers)

        return [sum(at(point)) % self.p for point in range(POINTS)]

    def _scaled(self, x: Residue) -> tuple[int, tuple[int, ...]]:
        """A unit, and its values over that unit. The second is the same for its multiples."""
        values = self._at_points(x)
        unit = next((y for y in values if gcd(y, self.p) == 1), 1)
        inverse = pow(unit, -1, self.p)
        return unit, tuple(y * inverse % self.p for y in values)

    def ratio(self, x: Residue, y: Residue) -> int:
        """A unit u for which x = u·y, or 0 if none is found."""
        (ours, first), (theirs, second) = self._scaled(x), self._scaled(y)
        unit = ours * pow(theirs, -1, self.p) % self.p
        return unit if first == second and self.vanishes(x - y * unit) else 0

    def same(self, x: Residue, y: Residue) -> bool:
        return self.vanishes(x - y)

    def vanishes(self, x: Residue) -> bool:
        """As `Residue.is_zero`, but it expands no name unless the values at the points are 0."""
        if min(x.variables, default=0) < 0 and any(self._at_points(x)):
            return False
        while (name := min(x.variables, default=0)) < 0:
            groups: dict[int, dict[Powers, int]] = {}
            for powers, n in x.terms.items():
                rest = tuple(y for y in powers if y[0] != name)
                groups.setdefault(dict(powers).get(name, 0), {})[rest] = n
            if max(groups) - (least := min(groups)) > MAX_EXPANDED or len(x.terms) > MAX_TERMS:
                return False
            parts = (Residue(self, y) * self.sums[~name] ** (n - least) for n, y in groups.items())
            x = sum(parts, self.lift(0))
        return not x.terms

    def short(self, x: Residue) -> Residue:
        """What a bit multiplies. Unnamed, each choice in a chain would double the terms."""
        return self.factor(x) if len(x.terms) > MAX_CHOSEN else x

    def factor(self, x: Residue) -> Residue:
        """The same residue, as one term. Sums that differ by a unit or a monomial share a name."""
        if len(x.terms) < 2:
            return x
        each = [Counter(dict(powers)) for powers in x.terms]
        if common := reduce(and_, each):
            rests = (tuple(sorted((powers - common).items())) for powers in each)
            rest = Residue(self, dict(zip(rests, x.terms.values(), strict=True)))
            return Residue(self, {tuple(sorted(common.items())): 1}) * self.factor(rest)
        names = self._named.setdefault(self._scaled(x)[1], [])
        for name in names:
            if unit := self.ratio(x, self.sums[~name]):
                return self.variable(name) * unit
        self.sums.append(x)
        names.append(name := -len(self.sums))
        self._points[name] = self._at_points(x)
        return self.variable(name)


class Translation:
    def __init__(self, algebra: Algebra, terms: Terms, word_bits: int, budget: Budget) -> None:
        self.algebra, self.terms, self.word_bits, self.budget = algebra, terms, word_bits, budget
        self.forms: dict[Term, Value] = {}
        self.recipes: dict[int, Recipe] = {}
        self.definitions: dict[int, Definition] = {}
        self.least: list[tuple[int, Value]] = []  # forms that are below an odd modulus
        self._variables: dict[tuple[Value, int, int], Number] = {}
        self._zeros: dict[Form, Form] = {}
        self._divided: dict[tuple[Form, int], tuple[Value, Value]] = {}
        self._built: dict[Term, Value] = {}
        self._rings: dict[int, NamingRing] = {}
        self._residues: dict[tuple[Term, int], Residue] = {}

    def variable(self, value: Value, low: int, high: int) -> Number:
        """A term for a form, which must be shown by other means to lie in this interval."""
        if type(value) is int:
            return value
        if (value, low, high) not in self._variables:
            self._variables[value, low, high] = x = self.terms.variable("a form", (low, high))
            self.forms[x] = value
        return self._variables[value, low, high]

    def made_from(self, high: int, recipe: Recipe, *sources: Value) -> Form:
        """A new atom that has no equation."""
        value = {(atom,): 1 for x in sources if type(x) is Form for atom in x.terms}
        form = self.algebra.atom(object(), 0, high, value=value or {(): 0})
        self.recipes[max(form.terms)] = recipe
        return form

    def named(self, value: Value, low: int, high: int) -> Value:
        """One atom for a form that is known to lie in this interval, which may be negative."""
        if type(value) is int:
            return value
        key, above = ("known within", value, low, high), polynomial(value - low)
        return self.algebra.atom(key, 0, high - low, "equal", value=above) + low

    def sample(self, x: Number, samples: Samples) -> Lanes:
        def lane(n: int) -> int:
            def leaf(y: Term) -> int:
                return samples.of(self.form(y))[n]

            return int(self.terms.evaluated(x, leaf, samples.known[n]))

        return tuple(map(lane, range(samples.lanes)))

    # Forms.

    def form(self, x: Number) -> Value:
        if not isinstance(x, Term):
            return int(x)
        if x not in self.forms:
            self.forms[x] = self.find(x)
        return self.forms[x]

    def find(self, x: Term) -> Value:
        return self.built(x)

    def built(self, x: Number) -> Value:
        """From the forms of its operands."""
        if not isinstance(x, Term) or (x.operation == "variable" and x in self.forms):
            return self.form(x)
        if x not in self._built:
            if not x.interval or x.operation == "variable":
                raise Untranslated(_unfollowed(x))
            if isinstance(found := self._build(x), Secret):
                raise Untranslated(
                    "an operand of &, | or ^ may be negative: reduce it with % first"
                )
            self._built[x] = found
        return self._built[x]

    def _build(self, x: Term) -> Value:
        assert x.interval
        if x.operation == "entry":
            return self.algebra.atom(x, *x.interval)
        if x.operation == "remainder":
            return self._remainder(x.operands[0], x.data[0])
        if x.operation == "power":
            raise Untranslated(_unfollowed(x))
        if x.operation in LOGIC:
            return self._logic(x.operation, *x.operands)
        if x.operation == "product":
            value = self.product(*x.operands)
            low, high = ends_of(value)
            is_loose = low < x.interval[0] or high > x.interval[1]
            return self.named(value, *x.interval) if is_loose else value
        given = [*map(self.form, x.operands)]
        match x.operation:
            case "sum":
                return sum((y * n for y, n in zip(given, x.data[1:], strict=True)), x.data[0])
            case "quotient":
                return self.divided(given[0], x.data[0])[0]
            case "zero":
                return self.is_zero(given[0])
            case "negative":
                room = 1 << max(map(abs, ends_of(given[0]))).bit_length()
                return 1 - self.divided(given[0] + room, room)[0]
        return self.choice(*given)

    def is_zero(self, value: Value) -> Value:
        if type(value) is int:
            return int(value == 0)
        if value not in self._zeros:
            bit = self.made_from(1, lambda samples: [x == 0 for x in samples.of(value)], value)
            self._zeros[value] = bit
            self.definitions[max(bit.terms)] = Definition([("zero", value)], is_test=True)
        return self._zeros[value]

    def product(self, x: Number, y: Number) -> Value:
        x, y = self.form(x), self.form(y)
        m, n = (min(ends_of(z)[0], 0) for z in (x, y))
        return (x - m) * (y - n) + x * n + y * m - m * n

    def choice(self, bit: Value, one: Value, zero: Value) -> Value:
        if type(bit) is Form and not bit.outcomes():
            bit = self.named(bit, 0, 1)
        if type(bit) is int:
            return one if bit else zero
        atom, *outcomes = bit.outcomes()
        low = min(ends_of(one)[0], ends_of(zero)[0], 0)
        sides = ((one if outcome else zero) - low for outcome in outcomes)
        return self.algebra.bit_operations.select(atom, *sides) + low

    def cut(self, value: Value, bits: int) -> tuple[Value, Value]:
        return self.algebra.cut(value, bits)

    def divided(self, value: Value, divisor: int) -> tuple[Value, Value]:
        if divisor.bit_count() == 1:
            return self.cut(value, divisor.bit_length() - 1)
        low, high = (end // divisor for end in ends_of(value))
        if low == high:
            return low, value - low * divisor
        if (key := (value, divisor)) not in self._divided:

            def recipe(samples: Samples) -> list[int]:
                return [x // divisor - low for x in samples.of(value)]

            quotient = self.made_from(high - low, recipe, value) + low
            rest = value - quotient * divisor
            within = Definition([("negative", -1 - rest), ("negative", rest - divisor)])
            self.definitions[max(quotient.terms)] = within
            rest = self.named(rest, 0, divisor - 1)
            self._divided[key] = quotient, rest
        return self._divided[key]

    def _remainder(self, x: Number, divisor: int) -> Value:
        if divisor.bit_count() == 1:
            return self.divided(self.wrapped(x, divisor), divisor)[1]
        return self.divided(self.form(x), divisor)[1]

    def wrapped(self, x: Number, power: int) -> Value:
        """A form that is congruent to it modulo a power of two, even if it has no bound."""
        constant, parts = parts_of(x)
        total = constant
        for y, factor in parts.items():
            if factor % power == 0:
                continue
            if y.operation == "product" and y not in self.forms:
                total += self.product(*(z % power for z in y.operands)) * factor
            elif y.operation in LOGIC and not y.interval:
                short = self.terms.logic(y.operation, *(z % power for z in y.operands))
                total += self.form(short) * factor
            else:
                total += self.form(y) * factor
        return total

    def words(self, x: Number, count: int) -> Iterator[Value]:
        value = self.form(x)
        for _ in range(count):
            value, word = self.cut(value, self.word_bits)
            yield word

    def _logic(self, name: str, x: Term, y: Number) -> Value:
        """Word by word, as a kernel does it. Neither operand is negative."""
        ends = hull(x.interval, interval_of(y))
        assert ends
        most = ends[1]
        count = -(-most.bit_length() // self.word_bits)
        pairs = zip(self.words(x, count), self.words(y, count), strict=True)
        return sum(LOGIC[name](*pair) * (1 << self.word_bits * n) for n, pair in enumerate(pairs))

    # Residues.

    def ring(self, modulus: int) -> NamingRing:
        if modulus not in self._rings:
            self._rings[modulus] = NamingRing(self.algebra, modulus, self.budget)
        return self._rings[modulus]

    def normal(self, value: Value, modulus: int) -> Residue:
        return self.ring(modulus).normal(polynomial(value))

    def residue(self, x: Number, modulus: int) -> Residue:
        """Modulo an odd number."""
        if not isinstance(x, Term):
            return self.ring(modulus).lift(int(x))
        if (x, modulus) not in self._residues:
            self._residues[x, modulus] = self._residue(x, modulus)
        return self._residues[x, modulus]

    def _residue(self, x: Term, modulus: int) -> Residue:
        ring = self.ring(modulus)

        def of(y: Number) -> Residue:
            return self.residue(y, modulus)

        match x.operation:
            case "sum" if choice := _as_choice(x):
                return self._chosen(*choice, modulus)
            case "sum":
                pairs = zip(x.operands, x.data[1:], strict=True)
                return sum((of(y) * n for y, n in pairs if n % modulus), ring.lift(x.data[0]))
            case "product" if any(y.interval == (0, 1) for y in x.operands):
                return ring.short(of(x.operands[0])) * ring.short(of(x.operands[1]))
            case "product":
                return ring.factor(of(x.operands[0])) * ring.factor(of(x.operands[1]))
            case "power" if x.data[1] % modulus == 0:
                return ring.factor(of(x.operands[0])) ** int(x.data[0])
            case "remainder" if x.data[0] % modulus == 0:
                return of(x.operands[0])
            case "choice":
                bit, one, zero = x.operands
                return self._chosen(bit, one, zero, modulus)
        return self.normal(self.form(x), modulus)

    def _chosen(self, bit: Term, one: Number, zero: Number, modulus: int) -> Residue:
        ring, (ours, theirs) = self.ring(modulus), (self.residue(x, modulus) for x in (one, zero))
        if len(ours.terms) == 1 and _divides(short := ring.factor(theirs), ours):
            theirs = short  # so that y·x or y, by a bit, is y times (x or 1)
        gap: Residue = ours - theirs
        tested = self.residue(bit.operands[0], modulus) if bit.operation == "zero" else None
        if tested and _divides(ring.factor(tested), gap):
            return theirs  # the two agree where the bit is 1
        return ring.short(gap) * self.normal(self.form(bit), modulus) + theirs


def _as_choice(x: Term) -> tuple[Term, Number, Number] | None:
    """The bit, y and z of z + bit·(y − z), which is how a field's selection is specified."""
    for part, factor in parts_of(x)[1].items():
        for bit, gap in permutations(part.operands if part.operation == "product" else (), 2):
            if factor == 1 and bit.interval == (0, 1) and len(x.operands) <= 2:
                return bit, x - part + gap, x - part
    return None


def _divides(x: Residue, y: Residue) -> bool:
    """Whether x is a unit times a monomial, and each term of y is a multiple of that."""
    match [*x.terms.items()]:
        case [(ours, unit)] if gcd(unit, x.ring.p) == 1:
            return all(Counter(dict(ours)) <= Counter(dict(powers)) for powers in y.terms)
    return False


def _unfollowed(x: Term) -> str:
    if x.operation == "variable":
        return "no loop of the kernel keeps what its loop does: give the two the same variables"
    if x.operation == "power":
        return "it uses a power as an integer that the kernel does not hold: use it as an element"
    return "it uses a number that has no bound: reduce it with % as it grows"
