"""Finds the structure in a polynomial that its intervals miss: whole factors, and bits to try."""

from collections.abc import Iterator
from itertools import product
from math import prod

from ..execution.budget import TERM, Budget
from .bounds import row_of
from .forms import Atoms, Polynomial

MAX_BITS = 4  # that are tried together
Row = dict[int, int]  # a linear form, by its atoms


def blocks(pairs: Polynomial, budget: Budget) -> Iterator[tuple[int, Row, Row]]:
    """A sum of products of two words, as a sum of each factor times two rows.

    The rows are whole numbers wherever the products fill such a block, and otherwise single words.
    """
    pairs, tried = {term: n for term, n in pairs.items() if n}, set[int]()
    for x, y in sorted(pairs, key=lambda term: abs(pairs[term])):
        if (x, y) not in pairs:
            continue
        unit = pairs[x, y]
        block: Polynomial = {(x, y): unit}
        rows = {x: 1}, {y: 1}
        if tried.isdisjoint((x, y)):
            budget.spend(len(pairs), TERM)
            left, right = row_of(pairs, y, unit), row_of(pairs, x, unit)
            if x == y:  # a word that is in both factors meets this one twice
                left = {i: (n + 1) // 2 for i, n in left.items() if (i, i) in pairs}
                right |= left
            whole: Polynomial = {}
            for (i, m), (j, n) in product(left.items(), right.items()):
                pair = max(i, j), min(i, j)
                whole[pair] = whole.get(pair, 0) + unit * m * n
            if all(pairs.get(term) == n for term, n in whole.items()):
                block, rows = whole, (left, right)
            else:
                tried.update((x, y))
        for term in block:
            del pairs[term]
        yield unit, *rows


def span_by_bits(algebra: Atoms, value: Polynomial, budget: Budget) -> tuple[int, int, Polynomial]:
    """The span of the terms in which bits multiply words, and the terms that are left.

    A word that a sign may have complemented is x + b·(ones − 2x), and intervals give that three
    times the range that it has. So the bits are tried, apart where their terms share no atom.
    """
    high, rest, least, most = algebra.high, dict(value), 0, 0
    for atoms in _groups(algebra, value):
        bits = [atom for atom in atoms if high[atom] <= 1]
        if len(bits) > MAX_BITS:
            continue
        terms = {term: rest.pop(term) for term in [*rest] if term and atoms.issuperset(term)}
        spans = []
        for values in product((0, 1), repeat=len(bits)):
            budget.spend(len(terms), TERM)
            given, case = dict(zip(bits, values, strict=True)), Polynomial()
            for term, n in terms.items():
                words = tuple(atom for atom in term if atom not in given)
                case[words] = case.get(words, 0) + n * prod(given.get(atom, 1) for atom in term)
            spans.append(algebra.span(case))
        least, most = least + min(x for x, _ in spans), most + max(x for _, x in spans)
    return least, most, rest


def _groups(algebra: Atoms, value: Polynomial) -> list[set[int]]:
    """The atoms that are linked by terms with a selecting bit and at most one word."""
    groups: list[set[int]] = []
    for term in value:
        words = sum(algebra.high[atom] > 1 for atom in term)
        if len(term) > 1 and words < 2 and not algebra.selectors.isdisjoint(term):
            met = [atoms for atoms in groups if not atoms.isdisjoint(term)]
            groups = [atoms for atoms in groups if atoms.isdisjoint(term)]
            groups.append(set(term).union(*met))
    return groups
