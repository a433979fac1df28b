"""Proves a kernel that only calls others, by checking an argument that its specification gives.

The argument gets a theorem only from the methods of `Deducer`, and each of those checks what it
gives out. So the argument itself need not be trusted.
"""

from collections.abc import Mapping, Sequence
from itertools import count
from math import prod

import z3

from limbsmith.generator.dsl.signature import Kernel
from limbsmith.verify.specs.hints import Deduction
from ..algebra.claims import unknown_function
from ..algebra.forms import polynomial
from ..algebra.modular import expand
from ..algebra.solver import Term
from ..execution.image import counts_of
from ..execution.run import inputs_of, outputs_of
from ..execution.values import Secret, Unproved, Value
from .checkpoints import results
from .meaning import statement
from .obligations import Proof, SymbolicRun
from .theorems import conclude, follows, numbers_of

Theorem = Term  # a formula that a `Deducer` has given out


class Deducer:
    """A number of the run is one of Z3's integer variables here."""

    def __init__(self, proof: Proof, run: SymbolicRun) -> None:
        self._proof, self._run = proof, run
        self._variables = (z3.Int(f"number {n}") for n in count(1))
        self._values: dict[int, tuple[Term, Value]] = {}  # by the identity of the term
        self._theorems: dict[int, Theorem] = {}  # likewise
        self._suppositions: list[Term] = []
        self._contracts: list[Term] = []  # these hold whatever is supposed

    def call(self, name: str, *numbers: Term, **choices: Term) -> tuple[list[Term], Theorem]:
        """The output of a call that the kernel made on these numbers, and the callee's contract.

        A contract holds whatever the s and t of `coprime` are, so `choices` may give them values.
        """
        for callee, given, made in self._run.calls:
            values = [x for xs in given.values() for x in xs]
            alike = callee.name == name and len(values) == len(numbers)
            if alike and all(map(self._equal, values, map(self._value, numbers))):
                outputs = [self._number(x) for x in made]
                contract = self._contract(callee, outputs, numbers)
                for unknown, value in choices.items():
                    contract = z3.substitute_funs(contract, (unknown_function(unknown), value))
                self._contracts.append(contract)
                return outputs, self._theorem(contract)
        raise Unproved(f"it is not seen to call {name} on what it should", self._run.cpu.at)

    def split(self, number: Term, bits: int) -> tuple[Term, Term, Theorem]:
        """A number's bits from there up, those below, and the equation that joins them."""
        above, below = map(self._number, divmod(self._value(number), 1 << bits))
        return above, below, self._theorem(number == above * 2**bits + below)

    def bounds(self, *numbers: Term) -> Theorem:
        spans = ((x, *self._proof.algebra.span(polynomial(self._value(x)))) for x in numbers)
        return self._theorem(z3.And(*(z3.And(x >= low, x <= high) for x, low, high in spans)))

    def define(self, expression: Term) -> tuple[Term, Theorem]:
        return (name := next(self._variables)), self._theorem(name == expression)

    def suppose(self, condition: Term) -> Theorem:
        """What the argument reaches is then taken to hold only under this condition."""
        self._suppositions.append(condition)
        return self._theorem(condition)

    def bezout(
        self, powers: Mapping[int, int], a: Term, *premises: Theorem
    ) -> tuple[Term, Term, Theorem]:
        """s and t with s·n + t·a = 1, if n is the product of these powers of primes.

        The premises must show that none of the primes divides a.
        """
        from sympy import isprime  # it is slow to import

        for prime, exponent in powers.items():
            if not isprime(prime) or exponent < 0:
                raise Unproved(f"its argument takes {prime} for a prime", self._run.cpu.at)
            self.follows(a % prime != 0, *premises)
        s, t = next(self._variables), next(self._variables)
        return s, t, self._theorem(s * prod(p**e for p, e in powers.items()) + t * a == 1)

    def follows(self, conclusion: Term, *premises: Theorem) -> Theorem:
        if not follows(conclusion, *self._checked(premises)):
            raise Unproved("a step of its argument does not follow", self._run.cpu.at)
        return self._theorem(conclusion)

    def _theorem(self, formula: Term) -> Theorem:
        return self._theorems.setdefault(formula.get_id(), formula)

    def _checked(self, theorems: Sequence[Theorem]) -> Sequence[Theorem]:
        if any(x.get_id() not in self._theorems for x in theorems):
            raise Unproved("its argument uses what it has not shown", self._run.cpu.at)
        return theorems

    def _number(self, value: Value) -> Term:
        term = next(self._variables)
        self._values[term.get_id()] = term, value
        return term

    def _value(self, number: Term) -> Value:
        return number if isinstance(number, int) else self._values[number.get_id()][1]

    def _equal(self, x: Value, y: Value) -> bool:
        """They are if their difference is a multiple of a power of two that it cannot reach."""
        if isinstance(x - y, Secret):
            return False
        algebra = self._proof.algebra
        bits = max(map(abs, algebra.span(polynomial(x - y)))).bit_length()
        return not expand(algebra, x - y, bits, self._proof.budget)

    def _contract(self, callee: Kernel, outputs: Sequence[Term], numbers: Sequence[Term]) -> Term:
        specification = self._proof.code.specifications.get(callee.name)
        if not specification or counts_of(callee):
            raise Unproved(f"an argument cannot use the contract of {callee.name}")
        terms = (z3.IntVal(x) if isinstance(x, int) else x for x in numbers)
        given = {x.name: [next(terms) for _ in x.shape.cells] for x in inputs_of(callee)}
        return statement(specification, callee, outputs, given)

    def _check(self, hint: Deduction) -> None:
        inputs = [self._number(x) for (x,) in self._run.inputs.values()]
        outputs, theorems = hint.argument(self, *inputs)
        made = results(self._run)
        if len(outputs) != len(made) or not all(map(self._equal, map(self._value, outputs), made)):
            raise Unproved("its output is not what its argument says", self._run.cpu.at)
        reached = z3.Implies(z3.And(*self._suppositions), z3.And(*self._checked(theorems)))
        conclude(self._proof, inputs, outputs, reached, *self._contracts)


def prove_by_deduction(proof: Proof, hint: Deduction) -> None:
    kernel = proof.kernel
    numbers_of(proof, len(inputs_of(kernel)), sum(len(x.shape.cells) for x in outputs_of(kernel)))
    (run := SymbolicRun(proof, proof.whole_inputs())).run()
    Deducer(proof, run)._check(hint)
