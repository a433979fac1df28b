"""Data as exact linear forms over atoms, which are non-negative integers with an interval each.

Nothing here wraps round. Cutting a form at a bit makes two atoms and one equation,
form = 2^bits·quotient + remainder, so a carry that the code drops is still there to be bounded.
Equal requests give the same atoms.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from limbsmith.verify.proof.algebra.logic import Logic
from limbsmith.verify.proof.execution.values import SECRET, Linear, Value

UNDONE = 12  # cuts that are looked through, at most, for a simpler form of a remainder
Monomial = tuple[int, ...]  # of atoms, the latest first
Polynomial = dict[Monomial, int]


class Form(Linear):
    __slots__ = ("algebra", "constant", "digest", "high", "low", "terms")

    def __init__(self, algebra: Algebra, terms: dict[int, int], constant: int) -> None:
        self.algebra, self.terms, self.constant = algebra, terms, constant
        self.low = self.high = constant
        self.digest = 0
        for atom, factor in terms.items():
            ends = algebra.low[atom] * factor, algebra.high[atom] * factor
            self.low += ends[factor < 0]
            self.high += ends[factor > 0]

    def __hash__(self) -> int:
        self.digest = self.digest or hash((frozenset(self.terms.items()), self.constant))
        return self.digest

    def __eq__(self, other: object) -> bool:
        return type(other) is Form and (self.terms, self.constant) == (other.terms, other.constant)

    def __add__(self, other: Value) -> Value:
        if type(other) is int:
            return Form(self.algebra, self.terms, self.constant + other) if other else self
        if type(other) is not Form:
            return NotImplemented
        terms = dict(self.terms)
        for atom, factor in other.terms.items():
            if total := terms.pop(atom, 0) + factor:
                terms[atom] = total
        return self.algebra.form(terms, self.constant + other.constant)

    def __mul__(self, other: Value) -> Value:
        if type(other) is not int:
            return self.algebra.product(self, other) if type(other) is Form else NotImplemented
        terms = {atom: factor * other for atom, factor in self.terms.items()}
        return Form(self.algebra, terms, self.constant * other) if other else 0

    def __divmod__(self, power: int) -> tuple[Value, Value]:
        return self.algebra.cut(self, power.bit_length() - 1)

    def __and__(self, other: Value) -> Value:
        return self.algebra.logic.apply("and", self, other)

    def __or__(self, other: Value) -> Value:
        return self.algebra.logic.apply("or", self, other)

    def __xor__(self, other: Value) -> Value:
        return self.algebra.logic.apply("xor", self, other)

    __radd__, __rmul__, __rand__, __ror__, __rxor__ = __add__, __mul__, __and__, __or__, __xor__

    def outcomes(self) -> tuple[int, int, int] | None:
        """If it depends on one bit alone: that atom, and its value for 0 and for 1."""
        if len(self.terms) == 1:
            ((atom, factor),) = self.terms.items()
            if self.algebra.high[atom] == 1:
                return atom, self.constant, self.constant + factor
        return None


def polynomial(value: Value) -> Polynomial:
    if type(value) is int:
        return {(): value}
    return {(): value.constant} | {(atom,): factor for atom, factor in value.terms.items()}


@dataclass
class Node:
    """Node n defines atom 2n + 1. A cut's remainder is that atom, and its quotient is atom 2n."""

    kind: Literal["free", "equal", "product", "cut"]
    at: int  # the instruction that made it
    # Of earlier atoms. A free atom has no equation, and this only lists what it was made from.
    value: Polynomial = field(default_factory=dict)
    bits: int = 0  # where a cut is made
    quotient: Polynomial | None = None  # of a cut, once it is proved to be this

    @property
    def carry(self) -> int | None:
        """Its quotient, if that is proved to be a constant."""
        return self.quotient[()] if self.quotient and self.quotient.keys() == {()} else None


class Algebra:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.low: list[int] = []
        self.high: list[int] = []
        self.selectors: set[int] = set()  # the bits that data has been multiplied by
        self.masks: set[int] = set()  # and those that have been spread over a word
        self.settled: set[int] = set()  # the nodes that carries.py has been through
        self.redefined: set[int] = set()  # unused quotients, whose sums have since been changed
        self.here: Callable[[], int] = lambda: -1
        self.logic = Logic(self)
        self._cuts: dict[Form, tuple[int, Value, Value]] = {}
        self._sums: dict[int, Value] = {}  # what each remainder is equal to
        self._made: dict[object, Form] = {}

    def form(self, terms: dict[int, int], constant: int = 0) -> Value:
        return Form(self, terms, constant) if terms else constant

    def _add(self, node: Node, low: int, high: int, quotient: int = 0) -> int:
        assert 0 <= low <= high
        self.nodes.append(node)
        self.low += 0, low
        self.high += quotient, high
        return len(self.low) - 1

    def atom(self, key: object, low: int, high: int, kind: Value = "free", **more: Value) -> Form:
        """The one atom that has this key."""
        if key not in self._made:
            atom = self._add(Node(kind, self.here(), **more), low, high)
            self._made[key] = Form(self, {atom: 1}, 0)
        return self._made[key]

    def times(self, x: Monomial, y: Monomial) -> Monomial:
        if not x or not y:
            return x or y
        return tuple(sorted([*x, *(a for a in y if self.high[a] > 1 or a not in x)], reverse=True))

    def choice(self, bit: int, zero: Polynomial, one: Polynomial) -> Polynomial:
        """zero + bit·(one − zero)."""
        result = dict(zero)
        for sign, side in (-1, zero), (1, one):
            for monomial, factor in side.items():
                gated = self.times(monomial, (bit,))
                result[gated] = result.get(gated, 0) + sign * factor
        return {monomial: factor for monomial, factor in result.items() if factor}

    def product(self, x: Form, y: Form) -> Value:
        if min(x.low, y.low) < 0:
            return SECRET
        for bit, other in (x, y), (y, x):
            if found := bit.outcomes():
                return self.logic.select(found[0], other * found[1], other * found[2])
        for gate, other in (x, y), (y, x):  # so that a low bit can be seen in a product's low half
            if len(gate.terms) == 1 and gate.constant in (0, 1):
                ((atom, factor),) = gate.terms.items()
                if factor >= 16 and self.nodes[atom >> 1].kind == "free":
                    return other * self.form({atom: 1}) * factor + other * gate.constant
        a, b = sorted(map(self._named, (x, y)), reverse=True)
        low, high = self.low[a] * self.low[b], self.high[a] * self.high[b]
        return self.atom((a, b), low, high, "product", value={(a, b): 1})

    def _named(self, x: Form) -> int:
        if x.constant or list(x.terms.values()) != [1]:
            x = self.atom(x, x.low, x.high, "equal", value=polynomial(x))
        return next(iter(x.terms))

    def cut(self, x: Value, bits: int) -> tuple[Value, Value]:
        """⌊x / 2^bits⌋ and x mod 2^bits, by the fewest new atoms."""
        if type(x) is int:
            return divmod(x, 1 << bits)
        if (quotient := x.low >> bits) == x.high >> bits:
            return quotient, x - (quotient << bits)
        if found := x.outcomes():
            (q0, r0), (q1, r1) = (divmod(value, 1 << bits) for value in found[1:])
            if abs(r1 - r0) > 1:
                self.masks.add(found[0])
            return self.logic.select(found[0], q0, q1), self.logic.select(found[0], r0, r1)
        # Write x as 2^shift·above + below. The cut passes by `above` if the shift reaches it, and
        # by `below` if that cannot carry into `above`.
        for shift in sorted({min(_zeros(n), bits) for n in x.terms.values()} - {0}, reverse=True):
            above, below = self._part(x, shift)
            if shift == bits:
                quotient, remainder = self.cut(below, bits)
                return above + quotient, remainder
            if type(below) is int or below.low >> shift == below.high >> shift:
                carry, below = self.cut(below, shift)
                quotient, remainder = self.cut(above + carry, bits - shift)
                return quotient, remainder * (1 << shift) + below
        return self._past_products(x, bits) or self._new_cut(x, bits)

    def _past_products(self, x: Form, bits: int) -> tuple[Value, Value] | None:
        """Cut a remainder by the sums it came from, if all their products lie above the cut."""
        for _ in range(UNDONE * (len(x.terms) == 1)):
            low = [atom for atom, n in x.terms.items() if _zeros(n) < bits]
            products = [atom for atom in x.terms if self._is_product(atom)]
            if len(low) > 4 or not set(low).isdisjoint(products):
                break
            if products and len(low) < 2:
                whole = x.constant >> bits
                above, below = self._part(x - (whole << bits), bits)
                quotient, remainder = self.cut(below, bits)
                return above + whole + quotient, remainder
            sums = [
                atom for atom in low if atom in self._sums and self.nodes[atom >> 1].bits >= bits
            ]
            if not sums:
                break
            x += (self._sums[max(sums)] - self.form({max(sums): 1})) * x.terms[max(sums)]
        return None

    def _is_product(self, atom: int) -> bool:
        """Or the few low bits of one, which a shift has left in a word."""
        node = self.nodes[atom >> 1]
        if node.kind == "cut" and node.bits < 8 and len(node.value) == 2:
            node = self.nodes[max(node.value)[0] >> 1]
        return node.kind == "product"

    def _part(self, x: Form, shift: int) -> tuple[Value, Value]:
        above = {atom: n >> shift for atom, n in x.terms.items() if _zeros(n) >= shift}
        below = {atom: n for atom, n in x.terms.items() if atom not in above}
        return self.form(above), self.form(below, x.constant)

    def _new_cut(self, x: Form, bits: int) -> tuple[Value, Value]:
        """A second cut of one form is a cut of one of its pieces, so that the two are related."""
        if not (known := self._cuts.get(x)):
            least = x.low >> bits
            node = Node("cut", self.here(), polynomial(x - (least << bits)), bits)
            atom = self._add(node, 0, (1 << bits) - 1, (x.high >> bits) - least)
            known = self._cuts[x] = bits, Form(self, {atom - 1: 1}, least), Form(self, {atom: 1}, 0)
            self._sums[atom] = x - known[1] * (1 << bits)
        first, above, below = known
        if bits > first:
            above, middle = self.cut(above, bits - first)
            return above, middle * (1 << first) + below
        if bits < first:
            middle, below = self.cut(below, bits)
            return above * (1 << first - bits) + middle, below
        return above, below

    def span(self, value: Polynomial) -> tuple[int, int]:
        """Its least and its greatest value, by intervals."""
        least = most = 0
        for monomial, factor in value.items():
            low = high = factor
            for atom in monomial:
                low, high = low * self.low[atom], high * self.high[atom]
            least, most = least + min(low, high), most + max(low, high)
        return least, most

    def blame(self, atoms: Iterable[int]) -> int | None:
        """The latest instruction to have made one. Of those that do not cancel, it is the nearest
        to the fault."""
        places = [self.nodes[atom >> 1].at for atom in sorted(atoms)]
        return next((at for at in reversed(places) if at >= 0), None)

    def cone(self, values: Iterable[Polynomial]) -> set[int]:
        """The atoms that the values depend on."""
        found: set[int] = set()
        waiting = list(values)
        while waiting:
            for monomial in waiting.pop():
                for atom in monomial:
                    if atom not in found and atom ^ 1 not in found:
                        waiting.append(self.nodes[atom >> 1].value)
                    found.add(atom)
        return found


def _zeros(n: int) -> int:
    return (n & -n).bit_length() - 1
