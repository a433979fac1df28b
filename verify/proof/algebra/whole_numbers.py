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
from .bounds import MAX_CASES, Bounder, judge_at_most, never, row_of
from .corrections import Corrections
from .counting import CountingAlgebra
from .forms import Monomial, Polynomial
from .gated import span_by_bits
from .rewriting import Judge, Rewriting, rule

Row = dict[int, int]  # a linear form, by its atoms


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
        self.owners, self._signed = corrections.owners, corrections.signed
        self.steering = corrections.steering
        self._short_products = corrections.short_products
        self._operands = {x >> 1 for x in self._words(corrections.factors)} - self._signed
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
        """Goes as far as whole numbers. Products of differences are multiplied out."""
        nodes = self.algebra.nodes
        if found.run(judge, False, closed) is None and self._signed:
            left = (nodes[atom >> 1] for term in found.terms for atom in term)
            pairs = [pair for node in left if node.kind == "product" for pair in node.value]
            if any(x >> 1 not in self._operands for pair in pairs for x in self._words(pair)):
                found.run(judge, True, (closed | self._operands) - self._short_products.keys())

    def _words(self, atoms: Iterable[int]) -> Iterator[int]:
        """The words that these factors are put together from."""
        for atom in atoms:
            node = self.algebra.nodes[atom >> 1]
            is_joined = node.kind == "equal" and atom >> 1 not in self.owners
            yield from (x for term in node.value for x in term) if is_joined else [atom]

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
        nodes = self.algebra.nodes
        result: Polynomial = {}
        pairs: Polynomial = {}
        numbers: dict[tuple[int, int], Row] = {}
        for term, n in terms.items():
            index = term[0] >> 1 if len(term) == 1 else -1
            if index >= 0 and (nodes[index].kind == "product" or index in self._short_products):
                (term,) = nodes[term[0] >> 1].value
            if len(term) == 2:
                pairs[term] = pairs.get(term, 0) + n
            elif n and len(term) == 1 and term[0] >> 1 in self.owners:
                sign = 1 if n > 0 else -1
                numbers.setdefault((self.owners[term[0] >> 1], sign), {})[term[0]] = sign * n
            elif n:
                result[term] = n
        parts = [*self._blocks({term: n for term, n in pairs.items() if n})]
        for (_, sign), row in numbers.items():
            unit = gcd(*row.values())
            if len(row) > 1:
                parts.append((sign * unit, (self._number({x: n // unit for x, n in row.items()}),)))
            else:
                parts.append((sign * unit, (*row,)))
        for factor, term in parts:
            result[term] = result.get(term, 0) + factor
        return result

    def _blocks(self, pairs: Polynomial) -> Iterator[tuple[int, Monomial]]:
        """Products of words, as products of numbers wherever they fill such a block."""
        tried: set[int] = set()
        for x, y in sorted(pairs, key=lambda term: abs(pairs[term])):
            if (x, y) not in pairs:
                continue
            unit, factors = pairs[x, y], [x, y]
            block = {(x, y): unit}
            if tried.isdisjoint((x, y)):
                self.budget.spend(len(pairs), TERM)
                left, right = (row_of(pairs, z, unit * (1 + (x == y))) for z in (y, x))
                left[x], right[y] = 1, 1
                whole: Polynomial = {}
                for (i, m), (j, n) in product(left.items(), right.items()):
                    pair = max(i, j), min(i, j)
                    whole[pair] = whole.get(pair, 0) + unit * m * n
                if all(pairs.get(term) == n for term, n in whole.items()):
                    block, factors = whole, [self._number(left), self._number(right)]
                else:
                    tried.update((x, y))
            for term in block:
                del pairs[term]
            yield unit, tuple(sorted(factors, reverse=True))

    def _number(self, row: Row) -> int:
        """An atom that is equal to this sum of words, with the best interval that is found."""
        algebra = self.algebra
        value: Polynomial = {(atom,): n for atom, n in row.items()}
        if (key := frozenset(value.items())) not in algebra.numbers:
            low, high = algebra.span(value)
            is_word = [*row.values()] == [1]
            atom = algebra.numbers[key] = max(
                row if is_word else algebra.atom(key, low, high).terms
            )
            if not is_word or algebra.nodes[atom >> 1].kind == "equal":
                least, most = self.extremes(value, self.owners.get(max(row) >> 1))
                algebra.low[atom], algebra.high[atom] = max(low, least), min(high, most)
        return algebra.numbers[key]

    def extremes(self, value: Polynomial, steering: int | None) -> tuple[int, int]:
        cases = [{}] if steering is None else self._cases(steering, {})
        spans = [self._bound(value, never, case)[0] for case in cases]
        return min(x.low for x in spans), max(x.high for x in spans)
