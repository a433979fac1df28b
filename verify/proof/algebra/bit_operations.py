"""AND, OR and XOR of forms: as arithmetic where that is exact, and otherwise as a new atom."""

import operator
import re
from collections.abc import Iterable
from functools import reduce

from ..execution.values import SECRET, Value
from .forms import Atoms, Form, Polynomial, ends_of, polynomial

OPERATORS = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
MAX_DEPTH = 3  # of selections within selections


class BitOperations:
    def __init__(self, algebra: Atoms) -> None:
        self._algebra = algebra
        self._selections: dict[Form, tuple[int, Value, Value]] = {}
        self._depths: dict[Value, int] = {}
        self._results: dict[tuple[str, Form, Value], Value] = {}
        self.parities: dict[Form, dict[Form, int]] = {}
        self.gates: dict[Form, tuple[str, Form, Form]] = {}  # the atoms that are x ∘ y

    def select(self, bit: int, zero: Value, one: Value) -> Value:
        """One of two values that are not negative, or of two constants."""
        algebra = self._algebra
        if zero == one:
            return zero
        if type(zero) is type(one) is int:
            return algebra.form({bit: one - zero}, zero)
        algebra.selectors.add(bit)
        sides: list[Value] = [(None, x) if type(x) is int else x.outcomes() for x in (zero, one)]
        ends = sorted({end for side in sides if side for end in side[1:]})
        if all(sides) and len(ends) == 2 and ends != [0, 1]:  # a new bit, and so a new mask
            bits = (self.select(x[0], *(ends.index(x[n]) for n in (1, -1))) for x in sides)
            return self.select(bit, *bits) * (ends[1] - ends[0]) + ends[0]
        algebra.selectors.update(side[0] for side in sides if side and side[0] is not None)
        low, *_, high = sorted((*ends_of(zero), *ends_of(one)))
        if low < 0:
            return SECRET
        value = algebra.choice(bit, polynomial(zero), polynomial(one))
        result = algebra.atom(("select", bit, zero, one), low, high, "equal", value=value)
        self._selections[result] = bit, zero, one
        self._depths[result] = 1 + max(self._depths.get(zero, 0), self._depths.get(one, 0))
        return result

    def apply(self, name: str, x: Form, y: Value) -> Value:
        if type(y) not in (int, type(x)) or min(x.low, ends_of(y)[0]) < 0:
            return SECRET
        if (key := (name, x, y)) not in self._results:
            self._results[key] = self._combine(name, x, y)
        return self._results[key]

    def _combine(self, name: str, x: Value, y: Value) -> Value:
        if x == y:
            return 0 if name == "xor" else x
        if type(y) is int and not x.outcomes():
            return self._with_constant(name, x, y)
        for low, high in (x, y), (y, x):
            if type(y) is not int and low.high < _lowest_bit(high):
                return 0 if name == "and" else x + y
        if bit := self._decider(x, y):
            sides = zip(self._sides(x, bit[0]), self._sides(y, bit[0]), strict=True)
            results = [OPERATORS[name](*side) for side in sides]
            return SECRET if SECRET in results else self.select(bit[0], *results)
        return self._gate(name, x, y)

    def _decider(self, x: Value, y: Value) -> tuple[int, Value, Value] | None:
        forms = [value for value in (x, y) if type(value) is not int]
        shallow = (form for form in forms if self._depths.get(form, 0) < MAX_DEPTH)
        found = (*(form.outcomes() for form in forms), *map(self._selections.get, shallow))
        return next(filter(None, found), None)

    def _sides(self, x: Value, bit: int) -> tuple[Value, Value]:
        if type(x) is not int:
            for found in x.outcomes(), self._selections.get(x):
                if found and found[0] == bit:
                    return found[1], found[2]
        return x, x

    def _with_constant(self, name: str, x: Value, constant: int) -> Value:
        """Each run of equal bits in the constant keeps, clears, sets or flips a field of x."""
        if name == "and" and x in self.parities:
            return self._parity({word: mask & constant for word, mask in self.parities[x].items()})
        if constant == 0 or (name == "and" and constant & _ones(x.high) == _ones(x.high)):
            return x if constant or name != "and" else 0
        result, done = 0, 0
        width = max(x.high, constant).bit_length()
        for run in re.findall("0+|1+", f"{constant:0{width}b}"[::-1]):
            x, part = divmod(x, 1 << len(run))
            zero, one = (OPERATORS[name](bit, int(run[0])) for bit in (0, 1))
            result += (part * (one - zero) + zero * ((1 << len(run)) - 1)) * (1 << done)
            done += len(run)
        return result

    def _gate(self, name: str, x: Value, y: Value) -> Value:
        if name == "xor":
            masks = dict(self._masked(x))
            for word, mask in self._masked(y).items():
                masks[word] = masks.get(word, 0) ^ mask
            return self._parity(masks)
        high = min(x.high, y.high) if name == "and" else _ones(max(x.high, y.high))
        result = self._algebra.atom((name, frozenset((x, y))), 0, high, value=_atoms((x, y)))
        self.gates[result] = name, x, y
        return result

    def _masked(self, x: Form) -> dict[Form, int]:
        return self.parities.get(x) or {x: _ones(x.high)}

    def _parity(self, masks: dict[Form, int]) -> Value:
        """The XOR of words, each under a constant mask. In this form, x ^ (x ^ y) is y."""
        masks = {word: mask for word, mask in masks.items() if mask}
        if len(masks) < 2:
            return sum(word & mask for word, mask in masks.items())
        high = reduce(operator.or_, masks.values())
        result = self._algebra.atom(frozenset(masks.items()), 0, high, value=_atoms(masks))
        self.parities[result] = masks
        if len(masks) == 2 and all(mask == _ones(word.high) for word, mask in masks.items()):
            self.gates[result] = "xor", *masks  # type: ignore[assignment]
        return result


def _atoms(inputs: Iterable[Form]) -> Polynomial:
    return {(atom,): 1 for form in inputs for atom in form.terms}


def _ones(high: int) -> int:
    return (1 << high.bit_length()) - 1


def _lowest_bit(x: Form) -> int:
    """A power of two that divides it."""
    bits = reduce(operator.or_, x.terms.values(), x.constant)
    return bits & -bits
