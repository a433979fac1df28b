"""Bounds that rest on those of whole numbers, where the intervals of their words say too little.

Modulo a prime that is near no power of two, an operand is known to be below 2p, say, and the next
result fits only because of that. So rewriting stops at products, and at the words of corrected
numbers. What is left is gathered into whole numbers and their products. Each such number is bounded
once, in the same way, and so the work grows only with the length of a formula.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import product
from math import gcd
from typing import NamedTuple

from ..execution.budget import TERM, Budget
from .bounds import MAX_CASES, Bounder, judge_at_most, never
from .corrections import Corrections
from .counting import CountingAlgebra
from .factoring import Row, blocks, span_by_bits
from .forms import Monomial, Polynomial
from .rewriting import Judge, Rewriting, rule


class _Equation(NamedTuple):
    """That which defines an assumed atom."""

    zero: Polynomial
    atoms: set[int]  # those that it was rewritten through


def _atoms_of(found: Rewriting) -> set[int]:
    return {*found.met, *(atom for term in found.terms for atom in term)}


class NumberBounder(Bounder):
    algebra: CountingAlgebra

    def __init__(
        self, algebra: CountingAlgebra, goals: Sequence[Polynomial], budget: Budget, modulus: int
    ) -> None:
        super().__init__(algebra, goals, budget)
        self.modulus = modulus
        self.find_numbers()

    def find_numbers(self) -> None:
        """Guesses which words belong together, from what is known just now."""
        algebra = self.algebra
        corrections = Corrections(algebra, self.live, self.modulus.bit_length())
        self.owners, self._signs = corrections.owners, corrections.signs
        self.steering = corrections.steering
        self._short_products = corrections.short_products
        words = set(self._words(corrections.factors))
        self._operands = {atom >> 1 for atom in words}
        self._factors = corrections.factors | words | {*self._short_products.values()}
        self._equations: dict[object, _Equation] = {}
        self.closed = cache(self._closed)

    def _closed(self, opened: frozenset[int] = frozenset()) -> set[int]:
        """The nodes of the corrected numbers but those that these atoms steer."""
        steered = self.owners | self._short_products
        words = {index for index, owner in steered.items() if owner not in opened}
        return words | {atom >> 1 for atom in {*self.owners.values()} - opened}

    def at_most(self, value: Polynomial, bound: int) -> bool:
        return self.decide(value, judge_at_most(bound), {})[0] is not None

    def by_factors(self, value: Polynomial) -> int:
        return self.algebra.span(value)[1]

    def decide(
        self, value: Polynomial, judge: Judge, assumed: Mapping[int, int]
    ) -> tuple[Polynomial | None, int, int]:
        """If that fails with the numbers that have been guessed, it tries without them."""
        found = self._by_cases(value, judge, assumed)
        if found[0] is None and self.owners:
            with self._without_numbers():
                return self._by_cases(value, judge, assumed)
        return found

    @contextmanager
    def _without_numbers(self) -> Iterator[None]:
        kept = self.owners, self.closed, self._equations
        self.owners, self.closed, self._equations = {}, cache(self._closed), {}
        yield
        self.owners, self.closed, self._equations = kept

    def _by_cases(
        self, value: Polynomial, judge: Judge, assumed: Mapping[int, int]
    ) -> tuple[Polynomial | None, int, int]:
        found, atoms = self._bound(value, judge, assumed)
        if (answer := judge(found.low, found.high)) is not None:
            return {(): answer}, found.low, found.high
        if not atoms or len(assumed) >= MAX_CASES:
            return None, found.low, found.high
        atom, answers, ends = atoms[0], [], []
        for case in self._cases(atom, assumed):
            if len(case) > 1 and not self.is_possible(case):
                continue
            part, *span = self._by_cases(value, judge, case)
            if part is None:
                return None, found.low, found.high
            answers.append(part)
            ends.append(span)
        if not answers:  # what is assumed is impossible, so any answer is right
            return {(): 0}, found.low, found.high
        low, high = min(x for x, _ in ends), max(x for _, x in ends)
        if all(x == answers[0] for x in answers):
            return answers[0], low, high
        is_bit = self.algebra.high[atom] == 1
        return self.algebra.choice(atom, *answers) if is_bit else None, low, high

    def _cases(self, atom: int, assumed: Mapping[int, int]) -> list[dict[int, int]]:
        return [{**assumed, atom: n} for n in range(self.algebra.high[atom] + 1)]

    def is_possible(self, assumed: Mapping[int, int]) -> bool:
        """It is not if the equation of one of these atoms cannot hold."""
        spans = (self.algebra.span(self._equation(atom, assumed).zero) for atom in assumed)
        return all(low <= 0 <= high for low, high in spans)

    def _bound(
        self, value: Polynomial, judge: Judge, assumed: Mapping[int, int], products: bool = True
    ) -> tuple[Rewriting, list[int]]:
        found = self._open(value, judge, assumed)
        if self.tighten(found, judge, assumed) is not None:
            return found, []
        algebra, atoms = self.algebra, {*assumed, *_atoms_of(found)}
        atoms.update(*(self._equation(atom, assumed).atoms for atom in assumed))
        steering = {self.owners.get(x >> 1) for x in atoms} | self.steering & atoms
        steering -= algebra.selectors - {*self.owners.values()}
        heaviest = sorted(found.terms, key=lambda term: -abs(found.terms[term]))
        signs = [x for term in heaviest for x in term if x in algebra.selectors]
        carries = (atom for atom in found.met if atom % 2 == 0 and algebra.high[atom] == 1)
        tests = [x for x in carries if x in algebra.masks or self._is_test(x)]
        latest = sorted(filter(None, steering), reverse=True)
        likeliest = (
            [*signs, *latest]
            if max(signs, default=0) > max(latest, default=0)
            else [*latest, *signs]
        )
        likeliest += tests
        return found, [atom for atom in likeliest if atom not in assumed]

    def _is_test(self, carry: int) -> bool:
        return carry + 1 not in self.live and self.algebra.high[carry + 1] > 0

    def _open(self, value: Polynomial, judge: Judge, assumed: Mapping[int, int]) -> Rewriting:
        found = Rewriting(self.algebra, value, self.scale, assumed, self.budget)
        self.rewrite(found, judge, self.closed(frozenset(assumed)))
        return found

    def rewrite(self, found: Rewriting, judge: Judge, closed: set[int]) -> None:
        """Goes as far as whole numbers."""
        while found.run(judge, False, closed) is None and self._signs and self._multiply_out(found):
            closed = closed | self._operands

    def _multiply_out(self, found: Rewriting) -> bool:
        """Karatsuba's method multiplies differences, each negated or not. This puts in what they
        are the differences of, one level at a time. Gives whether there were any."""
        algebra, change = self.algebra, Polynomial()
        gated: dict[Monomial, Polynomial] = {}
        for term, n in found.terms.items():
            if split := self._as_pair(term):
                pairs = gated.setdefault(split[0], {})
                pairs[split[1]], change[term] = pairs.get(split[1], 0) + n, -n
        parts = [(bits, *x) for bits, pairs in gated.items() for x in blocks(pairs, self.budget)]
        rows = {frozenset(row.items()) for part in parts for row in part[2:]}
        opened = {row: self._opened(row, self._signs_in(x for x, _ in row), found) for row in rows}
        atoms = (atom for value in opened.values() for term in value for atom in term)
        deeper = self._signs_in(atoms)
        if self._signs_in(atom for row in rows for atom, _ in row) <= deeper:
            return False
        for row in rows:
            if deeper & (signs := self._signs_in(x for x, _ in row)):
                opened[row] = self._opened(row, signs - deeper, found)
        for bits, unit, *factors in parts:
            left, right = (opened[frozenset(row.items())] for row in factors)
            self.budget.spend(len(left) * len(right), TERM)
            for (x, m), (y, n) in product(left.items(), right.items()):
                factor, rest = divmod(unit * m * n, 1 << 2 * self.scale)
                if rest:
                    return False
                term = algebra.times(algebra.times(x, y), bits)
                change[term] = change.get(term, 0) + factor
        found.add_zero(change)
        return True

    def _as_pair(self, term: Monomial) -> tuple[Monomial, Monomial] | None:
        """The bits that a product of two words is multiplied by, and those words."""
        factors = [x for atom in term for x in self._factors_of(atom)]
        words = sorted((x for x in factors if x in self._factors), reverse=True)
        bits = tuple(x for x in factors if x not in self._factors)
        return (bits, tuple(words)) if len(words) == 2 else None

    def _factors_of(self, atom: int) -> Monomial:
        """Atoms whose product is this one, by its equation as that now stands."""
        node = self.algebra.nodes[atom >> 1]
        is_product = node.kind == "product" or atom >> 1 in self._short_products
        match [*node.value.items()]:
            case [((x, y), 1)] if is_product and node.kind != "cut":
                return x, y
        return (atom,)

    def _opened(self, row: Iterable[tuple[int, int]], signs: set[int], of: Rewriting) -> Polynomial:
        """The row in terms of other factors' words, with these signs' nodes rewritten."""
        closed = {n for n in self._operands if self._signs.get(n) not in signs}
        value: Polynomial = {(atom,): n for atom, n in row}
        found = Rewriting(self.algebra, value, self.scale, of.assumed, self.budget)
        found.run(never, False, closed)
        return found.terms

    def _signs_in(self, atoms: Iterable[int]) -> set[int]:
        return {self._signs[x >> 1] for x in self._words(atoms) if x >> 1 in self._signs}

    def _words(self, atoms: Iterable[int]) -> Iterator[int]:
        """The words that these factors are put together from."""
        for atom in atoms:
            value = self.algebra.nodes[atom >> 1].value
            yield from (x for term in value for x in term) if self._is_joined(atom) else [atom]

    def _is_joined(self, atom: int) -> bool:
        node = self.algebra.nodes[atom >> 1]
        return node.kind == "equal" and all(len(term) < 2 for term in node.value)

    def tighten(self, found: Rewriting, judge: Judge, assumed: Mapping[int, int]) -> int | None:
        """Improves a finished rewriting's bounds, by its whole numbers and by what is assumed."""
        if judge(found.low, found.high) is None:
            terms = self._gathered(found.terms)
            facts = [self._equation(atom, assumed).zero for atom in assumed]
            negated = {term: -n for term, n in terms.items()}
            found.high = min(found.high, self._with_facts(terms, facts))
            found.low = max(found.low, -self._with_facts(negated, facts))
        if judge(found.low, found.high) is None:
            low, high, rest = span_by_bits(self.algebra, found.terms, self.budget)
            if len(rest) < len(found.terms):
                least, most = self.algebra.span(self._gathered(rest))
                found.low = max(found.low, -(-(low + least) >> self.scale))
                found.high = min(found.high, high + most >> self.scale)
        return judge(found.low, found.high)

    def _equation(self, bit: int, assumed: Mapping[int, int]) -> _Equation:
        node = self.algebra.nodes[bit >> 1]
        if node.kind not in ("cut", "equal"):
            return _Equation({}, set())
        if (key := (bit, frozenset(assumed.items()))) not in self._equations:
            value, own = node.value, {(bit | 1,): -1, (bit & ~1,): -1 << node.bits}
            if bit % 2 and (found := rule(self.algebra, bit >> 1, {})) and found[0] == bit:
                value, own = found[1], {(bit,): -1}
            terms = (opened := self._open(value, never, assumed)).terms
            for (atom,), factor in own.items():
                term = () if atom in assumed else (atom,)
                terms[term] = terms.get(term, 0) + (factor * assumed.get(atom, 1) << self.scale)
            self._equations[key] = _Equation(self._gathered(terms), _atoms_of(opened))
        return self._equations[key]

    def _gathered(self, terms: Polynomial) -> Polynomial:
        """The same value, with an atom for each corrected number and each factor of a product."""
        self.budget.spend(len(terms), TERM)
        result: Polynomial = {}
        pairs: Polynomial = {}
        numbers: dict[tuple[int, int], Row] = {}
        for term, n in terms.items():
            if len(term) == 1:
                term = self._factors_of(term[0])
            if len(term) == 2:
                pairs[term] = pairs.get(term, 0) + n
            elif n and len(term) == 1 and term[0] >> 1 in self.owners:
                sign = 1 if n > 0 else -1
                numbers.setdefault((self.owners[term[0] >> 1], sign), {})[term[0]] = sign * n
            elif n:
                result[term] = n
        parts = [(unit, rows) for unit, *rows in blocks(pairs, self.budget)]
        for (_, sign), row in numbers.items():
            unit = gcd(*row.values())
            parts.append((sign * unit, [{atom: n // unit for atom, n in row.items()}]))
        for factor, rows in parts:
            term = tuple(sorted(map(self._number, rows), reverse=True))
            result[term] = result.get(term, 0) + factor
        return result

    def _number(self, row: Row) -> int:
        """An atom that is equal to this sum of words, with the best interval that is found."""
        algebra = self.algebra
        value: Polynomial = {(atom,): n for atom, n in row.items()}
        if (key := frozenset(value.items())) not in algebra.numbers:
            low, high = algebra.span(value)
            is_word = [*row.values()] == [1]
            atom = max(row if is_word else algebra.atom(object(), low, high).terms)
            algebra.numbers[key] = atom
            if not is_word or self._is_joined(atom):
                least, most = self.extremes(value, self.owners.get(max(row) >> 1))
                algebra.low[atom], algebra.high[atom] = max(low, least), min(high, most)
        return algebra.numbers[key]

    def extremes(self, value: Polynomial, steering: int | None) -> tuple[int, int]:
        cases = [{}] if steering is None else self._cases(steering, {})
        spans = [self._bound(value, never, case)[0] for case in cases]
        return min(x.low for x in spans), max(x.high for x in spans)
