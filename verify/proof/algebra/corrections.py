"""Guesses which words make up a corrected number: one that a few bits have chosen or adjusted.

Such are the result of a conditional subtraction, of folding a carry back in, and of a selection.
Its bound needs cases on the bit that steers it. A later bound treats it as one number, and so needs
no cases on that bit again. A wrong guess only makes a bound looser.
"""

from collections import Counter
from collections.abc import Collection, Mapping

from .counting import SMALL, is_sum
from .forms import Atoms, Node


class Corrections:
    def __init__(self, algebra: Atoms, live: Collection[int], bits: int) -> None:
        """A number has about this many bits."""
        self._algebra = algebra
        indices = sorted({atom >> 1 for atom in live})
        self.steering = steering = self._find_steering(indices)
        nodes = (algebra.nodes[index] for index in indices)
        self.factors = {x for node in nodes if node.kind == "product" for x in max(node.value)}
        self.short_products: dict[int, int] = {}  # the nodes that multiply such a factor by a bit
        owners: dict[int, int] = {}
        signs, estimates = set[int](), set[int]()
        for index in indices:
            if (node := algebra.nodes[index]).kind not in ("cut", "equal"):
                continue
            atoms = {atom for term in node.value for atom in term}
            if (bit := self._multiplying_bit(node)) is not None:
                self.short_products[index] = bit
                continue
            # A chain of carries belongs to the bit that steers its first word.
            chain = (owners.get(x >> 1, -1) for x in atoms - steering if self._is_carry(x))
            if (owner := max(atoms & steering or chain, default=-1)) >= 0:
                owners[index] = owner
                if _is_complement(node):
                    signs.add(owner)
            if node.is_estimated:
                estimates.update([owner], *(node.quotient or ()))
        lengths = Counter[int]()
        for index, owner in owners.items():
            if self._adjusts_one_word(algebra.nodes[index], owner, owners):
                lengths[owner] += algebra.high[2 * index + 1].bit_length()
        whole = {x for x, length in lengths.items() if 3 * length > 2 * bits} - signs - estimates
        # For each node of a corrected number, the atom that steers it.
        self.owners = {n: x for n, x in owners.items() if x in whole}
        # For each node that may be negated, as in Karatsuba's method, its sign.
        self.signs = {n: x for n, x in owners.items() if x in signs}

    def _multiplying_bit(self, node: Node) -> int | None:
        """A number's top word may be one bit. Its products are then made as selections."""
        match [*node.value.items()]:
            case [((x, y), 1)] if not self.factors.isdisjoint((x, y)):
                return min(x, y, key=self._algebra.high.__getitem__)
        return None

    def _adjusts_one_word(self, node: Node, owner: int, owners: Mapping[int, int]) -> bool:
        """Or selects one. A longer sum does more than correct a number."""
        high = self._algebra.high
        words = [x for term in node.value for x in term if high[x] > SMALL]
        factors = [node.value.get((x,), 0) for x in words if owners.get(x >> 1) != owner]
        return node.kind == "equal" or factors in ([1], [-1])

    def _is_carry(self, atom: int) -> bool:
        """Or a count of carries."""
        node = self._algebra.nodes[atom >> 1]
        return atom % 2 == 0 or (
            node.kind in ("cut", "equal") and self._algebra.high[atom] <= SMALL
        )

    def _find_steering(self, indices: list[int]) -> set[int]:
        """The masks, and the carries of sums that are multiplied, or go twice into one chain."""
        algebra, found, last_use = self._algebra, set[int](), dict[int, int]()
        for index in (n for n in indices if algebra.nodes[n].kind == "cut"):
            for term, factor in algebra.nodes[index].value.items():
                if len(term) == 1 and algebra.high[atom := term[0]] <= SMALL:
                    is_shift = abs(factor).bit_count() == 1
                    if not is_shift or (atom in last_use and self._leads(last_use[atom], index)):
                        found.add(atom)
                    last_use[atom] = index
        sums = {x for x in found if self._is_carry(x) and is_sum(algebra, x)}
        return sums | algebra.masks | algebra.selectors

    def _leads(self, first: int, last: int) -> bool:
        """Whether one cut's carry travels to the other."""
        while last > first:
            carries = (x for term in self._algebra.nodes[last].value for x in term if x % 2 == 0)
            last = max(carries, default=-1) >> 1
        return last == first


def _is_complement(node: Node) -> bool:
    """Whether it is x or a constant less x, as a bit says."""
    pairs = ((term, n) for term, n in node.value.items() if len(term) == 2)
    return any(n == -2 * node.value.get((atom,), 0) for term, n in pairs for atom in term)
