"""Values modulo a power of two, where a carry that the code drops on purpose counts for nothing.

Code that knows its result to be short computes only the low words of it. Such words are shown to
be congruent to a whole number, and that number to fit them: then the two are equal.
"""

from collections.abc import Container
from heapq import heappop, heappush

from ..execution.budget import TERM, Budget
from ..execution.values import Unproved, Value
from .equations import Algebra
from .forms import Polynomial, polynomial

MAX_TERMS = 100_000  # in one power of a sum, or waiting for one word to be replaced


def expand(
    algebra: Algebra, value: Value, bits: int, budget: Budget, kept: Container[int] = ()
) -> Polynomial:
    """A polynomial that is congruent to the value modulo 2^bits.

    From the latest back, each word is replaced by what it was made from, unless it is `kept`.
    """
    modulus, waiting, queue = 1 << bits, dict[int, Polynomial](), list[int]()

    def add(terms: Polynomial, below: int) -> None:
        budget.spend(len(terms), TERM)
        for monomial, factor in terms.items():
            index = next((atom >> 1 for atom in monomial if atom >> 1 < below), -1)
            if index not in waiting:
                waiting[index] = {}
                heappush(queue, -index)
            waiting[index][monomial] = (waiting[index].get(monomial, 0) + factor) % modulus

    add(polynomial(value), len(algebra.nodes))
    while queue and (index := -heappop(queue)) >= 0:
        node, atom = algebra.nodes[index], 2 * index + 1
        _limit(len(waiting[index]))
        powers: list[Polynomial] = [{(): 1}, _source(algebra, index)]
        for monomial, factor in waiting.pop(index).items():
            while atom - 1 in monomial and node.carry is not None:
                at = monomial.index(atom - 1)
                monomial, factor = monomial[:at] + monomial[at + 1 :], factor * node.carry
            if not factor:
                continue
            if node.kind == "free" or atom not in monomial or atom in kept:
                add({monomial: factor}, index)
                continue
            rest = tuple(x for x in monomial if x != atom)
            while len(powers) <= len(monomial) - len(rest):
                powers.append(_times(algebra, powers[-1], powers[1], modulus))
            add(_times(algebra, powers[len(monomial) - len(rest)], {rest: factor}, modulus), index)
    return {monomial: factor for monomial, factor in waiting.get(-1, {}).items() if factor}


def _limit(terms: int) -> None:
    if terms > MAX_TERMS:
        raise Unproved("a polynomial has grown too large to compare")


def _source(algebra: Algebra, index: int) -> Polynomial:
    """What a node's word is equal to."""
    node = algebra.nodes[index]
    if node.kind != "cut":
        return node.value
    if node.carry is not None:
        return node.value | {(): node.value.get((), 0) - (node.carry << node.bits)}
    return node.value | {(2 * index,): -1 << node.bits}


def _times(algebra: Algebra, x: Polynomial, y: Polynomial, modulus: int) -> Polynomial:
    _limit(len(x) * len(y))
    result: Polynomial = {}
    for left, m in x.items():
        for right, n in y.items():
            if factor := m * n % modulus:
                term = algebra.times(left, right)
                result[term] = result.get(term, 0) + factor
    return result


def lifted(
    algebra: Algebra, words: Value, bits: int, x: Value, divisor: int, budget: Budget
) -> Value:
    """x − q·divisor, for a whole q that makes it congruent to the words modulo 2^bits.

    There always is such a q, since the divisor is odd. Each of its factors is taken as near 0 as
    it can be, so if the code has taken a multiple of the divisor from x, this is that multiple.
    """
    half, inverse, whole = 1 << bits - 1, pow(divisor, -1, 1 << bits), x
    for term, factor in expand(algebra, words - x, bits, budget).items():
        if len(term) > 1:
            raise Unproved("it is not linear in its input", algebra.nodes[term[0] >> 1].at)
        multiple = (factor * inverse + half) % (2 * half) - half
        whole += algebra.form(dict.fromkeys(term, 1), 1 - len(term)) * (multiple * divisor)
    return whole


def is_floor(algebra: Algebra, words: Value, bits: int, x: Value, shift: int) -> bool:
    """Whether the words are ⌊x / 2^shift⌋ modulo 2^bits: the rest of x is in lower words."""
    modulus, terms = 1 << shift + bits, polynomial(x - words * (1 << shift))
    below: Polynomial = {}
    for index, node in reversed(list(enumerate(algebra.nodes))):
        carry, word = (2 * index,), (2 * index + 1,)
        if node.kind not in ("cut", "equal") or not (carry in terms or word in terms):
            continue
        times = terms.pop(word, 0)
        if node.carry is not None:
            terms[()] += terms.pop(carry, 0) * node.carry
        elif node.kind == "cut":  # keep as much of the word as lets the carry cancel
            below[word] = (times - (terms.get(carry, 0) >> node.bits)) % (modulus >> node.bits)
            times -= below[word]
        for term, factor in _source(algebra, index).items():
            terms[term] = terms.get(term, 0) + factor * times
    below |= {term: factor % modulus for term, factor in terms.items()}
    return algebra.span(below)[1] >> shift == 0
