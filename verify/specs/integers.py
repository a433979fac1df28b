"""Evaluates a specification on plain integers. This defines what a specification means."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import gcd
from typing import Any

from limbsmith.generator.dsl.signature import Count, Kernel, Output
from .kernel import CASE, Inputs, Number, Numbers, Specification, arguments, sized_for
from .plain.integers import faults


class Modular:
    """An integer modulo p. The prover has a polynomial in its place."""

    def __init__(self, value: int, p: int) -> None:
        self._value, self._p = value % p, p

    def __int__(self) -> int:
        return self._value

    def __add__(self, other: Modular | int) -> Modular:
        return Modular(self._value + int(other), self._p)

    def __mul__(self, other: Modular | int) -> Modular:
        return Modular(self._value * int(other), self._p)

    def __neg__(self) -> Modular:
        return self * -1

    def __sub__(self, other: Modular | int) -> Modular:
        return self + -other

    def __rsub__(self, other: int) -> Modular:
        return -self + other

    def __pow__(self, exponent: int) -> Modular:
        return Modular(pow(self._value, exponent, self._p), self._p)

    def __mod__(self, p: int) -> Modular:
        """So that a reference's formulas, which reduce as they go, serve in specifications."""
        assert p == self._p
        return self

    __radd__, __rmul__ = __add__, __mul__


@dataclass(frozen=True)
class Operations:
    """The `c` that claims and equations get. The prover passes a twin that works on symbols."""

    modulus: int
    limb_bits: int

    # For claims: conditions.

    def all(self, *conditions: Any) -> Any:
        return all(conditions)

    def any(self, *conditions: Any) -> Any:
        return any(conditions)

    def choose(self, condition: Any, if_true: Any, if_false: Any) -> Any:
        return if_true if condition else if_false

    def implies(self, premise: Any, conclusion: Any) -> Any:
        return not premise or conclusion

    def coprime(self, x: Number, y: Number) -> Any:
        """Only as a premise."""
        return gcd(x, y) == 1

    # For claims: between whole numbers and residues.

    def split(self, x: Number, bits: int) -> tuple[Number, Number]:
        """An input's or an output's bits from there up, and those below."""
        return x >> bits, x % (1 << bits)

    def residue(self, x: Number) -> Number:
        return Modular(x, self.modulus)

    def least(self, residue: Number) -> Number:
        """The whole number below the modulus that has this residue."""
        return int(residue) % self.modulus

    def bit(self, condition: Any) -> Number:
        """The residue 1 if the condition holds, and otherwise 0."""
        return self.residue(int(condition))

    def congruent(self, numbers: Numbers, residues: Numbers) -> Any:
        return all(self.least(x - y) == 0 for x, y in zip(numbers, residues, strict=True))

    # For equations.

    def is_zero(self, x: Number) -> Number:
        return int(x == 0)

    def wrapped(self, total: Number, count: int) -> Number:
        """The low `count` bits of a sum."""
        return total % (1 << count)

    def bound(self, x: Number) -> Number:
        """No less than this number of an input. The prover gives the bound in the contract."""
        return x

    def once(self, function: Callable[..., Any], *given: Any) -> Any:
        """`function(*given)`, which the prover caches across the values of a count."""
        return function(*given)

    def result_of(self, callee: str, *given: Number, witness: Callable[[], Numbers]) -> Numbers:
        """A callee's output. The prover finds the call; the test sees none, and takes `witness`."""
        return witness()


def fault_in(
    specification: Specification, kernel: Kernel, inputs: Inputs, results: Sequence[int], bits: int
) -> str | None:
    """What is wrong with the numbers of an output and any returned bit, on limbs of `bits` bits."""
    if specification.stated:
        return next(faults(kernel, inputs, results), None)
    c = Operations(specification.modulus, bits)
    kernel = sized_for(kernel, inputs)
    return next(_faults(specification, kernel, inputs, list(results), c), None)


def _faults(
    specification: Specification, kernel: Kernel, inputs: Inputs, r: list[int], c: Operations
) -> Iterator[str]:
    p, given = specification.modulus, arguments(kernel, inputs)
    refusal = f"{', '.join(map(hex, r))}, which its specification does not allow"
    cells = [(x.name, y) for x in kernel.parameters if isinstance(x, Output) for y in x.shape.cells]
    names = [f"{name}.{cell.name}".rstrip(".") for name, cell in cells]
    output, returned = r[: len(cells)], r[len(cells) :]
    is_covered = _is_covered(specification, kernel, inputs)

    if specification.function and is_covered:
        for name, x, y in zip(
            names, output, _wanted(specification, kernel, inputs, c), strict=True
        ):
            if x % p != y:
                yield f"{name} = {x:#x}, which should be congruent to {y:#x}"
    for n, (x, (_, cell)) in enumerate(zip(output, cells, strict=True)):
        reduced = specification.reduced or (n < specification.accepted and returned == [0])
        if x > cell.max or (reduced and x >= p):
            yield f"{names[n]} = {x:#x}, which is beyond its bound"
    if returned not in ([], [0], [1]):
        yield f"the result {returned[0]:#x}, which is not a bit"
    if returned and not (specification.claim or specification.equations):
        yield "a bit, of which its specification says nothing"
    if is_covered:
        if specification.claim and not specification.claim(c, r, *given):
            yield refusal
        equations = specification.equations(c, r, *given) if specification.equations else ()
        if any(x != y for x, y in equations):
            yield refusal
    if specification.tested and not specification.tested(c, r, *given):
        yield refusal


def _wanted(specification: Specification, kernel: Kernel, inputs: Inputs, c: Operations) -> Numbers:
    def once(given: Inputs) -> Numbers:
        given = specification.after_logic(given, c.limb_bits, 8)
        found = specification.values(kernel, specification.with_bits(kernel, given), c.residue)
        return [*map(c.least, found)]

    if not specification.stepwise:
        return once(inputs)
    _, source, count = kernel.parameters
    numbers = inputs[source.name]
    for _ in range(inputs[count.name][0]):
        numbers = once({source.name: numbers, count.name: [1]})
    return numbers


def _is_covered(specification: Specification, kernel: Kernel, inputs: Inputs) -> bool:
    """Whether the inputs are among those that the statements are about."""
    counts = {inputs[x.name][0] for x in kernel.parameters if isinstance(x, Count)}
    allowed = not specification.counts or counts <= set(specification.counts)
    return allowed and (CASE in inputs or not specification.cases)
