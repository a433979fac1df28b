"""Bounds the terms of a polynomial in which bits multiply words, by trying the values of the bits.

A word that a sign may have complemented is x + b·(ones − 2x). Intervals give that three times the
range that it has. Terms that share no atom can be bounded apart, so only a few bits go together.
"""

from itertools import product
from math import prod

from ..execution.budget import TERM, Budget
from .forms import Atoms, Polynomial

MAX_BITS = 4  # that are tried together


def span_by_bits(algebra: Atoms, value: Polynomial, budget: Budget) -> tuple[int, int, Polynomial]:
    """The least and the greatest value of those terms, and the terms that are left."""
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
