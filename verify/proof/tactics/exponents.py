"""Proves a power by an unknown exponent, or a square root, in a kernel that only calls others.

Each callee's specification must be a product of powers of its inputs, for each value of any bit
that it takes, or else a comparison. So every result is a product of powers: see algebra/powers.py.
The calls are followed in that form, whatever their order, as far as the output.

For a root they are followed three times: for 0, for any other square, and for any other residue.
So the root is proved to be found whenever there is one. This takes no number theory but Euler's
criterion, and that the residues modulo a prime, without 0, make a cyclic group.
"""

from collections.abc import Sequence

from limbsmith.generator.dsl.signature import Cell, Kernel
from limbsmith.verify.specs.common.fields import AreEqual, Power, SquareRoot
from limbsmith.verify.specs.kernel import EXACT
from ..algebra.forms import polynomial
from ..algebra.powers import Powers, Term, Units
from ..algebra.residues import Residue, Ring
from ..execution.image import counts_of
from ..execution.run import Inputs, inputs_of, outputs_of
from ..execution.values import Secret, Unproved, Value
from .checkpoints import results
from .meaning import evaluate
from .obligations import Proof, SymbolicRun


def prove_power(proof: Proof, claim: Power) -> None:
    calls = _Calls(proof, claim.p, inputs=2, returns=False)
    (a, exponent), group = calls.inputs, Powers(proof.algebra, claim.p, proof.budget)
    found, _ = calls.follow(group, {a: Term(claim.one % claim.p, (1,))})
    if not found or found.factor != claim.one % claim.p:
        raise Unproved("its output is not shown to be a power of its input", calls.end)
    gap = found.exponents[0] - exponent
    proof.settled(gap)
    is_short = max(map(abs, proof.algebra.span(polynomial(gap)))) < EXACT
    if not (
        is_short and Ring(proof.algebra, EXACT, proof.budget).normal(polynomial(gap)).is_zero()
    ):
        raise Unproved("its output is not shown to be the power that it is asked for", calls.end)
    proof.concluded = True


def prove_square_root(proof: Proof, claim: SquareRoot) -> None:
    calls = _Calls(proof, claim.p, inputs=1, returns=True)
    for kind in "0", "a square", "a residue that is no square":
        group = Units(proof.algebra, claim.p, proof.budget)
        x = group.constant(0) if kind == "0" else group.unknown(kind == "a square")
        a, has_root = group.product(claim.one, [(x, 1)]), kind in ("0", "a square")
        root, bit = calls.follow(group, {calls.inputs[0]: a})
        square = root and group.product(pow(claim.one, -1, claim.p), [(root, 2)])
        wanted, unknown = a if has_root else group.constant(0), proof.algebra.atom(object(), 0, 1)
        if not square or bit != int(has_root) or group.are_equal(square, wanted, unknown) != 1:
            raise Unproved(f"its results are not shown to be right for {kind}", calls.end)
    proof.concluded = True


class _WholeRun(SymbolicRun):
    """A number is cut into words only if the code reads them."""

    def words(self, cell: Cell, value: Value, aligned: bool) -> Sequence[tuple[int, int, Value]]:
        return [(0, cell.size, value)] if aligned else super().words(cell, value, aligned)


class _Calls:
    """The calls of one run. Their bounds, and those of its results, are left to `discharge`."""

    def __init__(self, proof: Proof, p: int, inputs: int, returns: bool) -> None:
        from sympy import isprime  # it is slow to import

        stated, kernel, given = proof.specification, proof.kernel, proof.whole_inputs()
        numbers = [*map(len, given.values())], [len(x.shape.cells) for x in outputs_of(kernel)]
        fits = numbers == ([1] * inputs, [1]) and bool(kernel.returns) == returns
        says_more = stated.function or stated.reduced or stated.accepted
        if not fits or says_more or counts_of(kernel) or stated.modulus != p or not isprime(p):
            raise Unproved("its specification is not that of a power or a root modulo a prime")
        self._proof, self._ring = proof, Ring(proof.algebra, p, proof.budget)
        self._formulas: dict[object, tuple[list[int], list[Residue]]] = {}
        self._run = run = _WholeRun(proof, given)
        run.run()
        self.inputs, self.end = [x for (x,) in given.values()], run.cpu.at
        for result in *run.outputs(), *run.returned():
            proof.require(*result)
        proof.meanings.clear()  # this argument uses them, and written out they would be vast

    def follow(self, group: Powers, inputs: dict[Value, Term]) -> tuple[Term | None, Value]:
        """The output, if it is known, and any bit that is returned."""
        self._group, self._bits = group, dict[Value, Value]()
        self._terms: dict[Value, Term | None] = dict(inputs)
        for callee, given, made in self._run.calls:
            stated = self._proof.code.specifications.get(callee.name)
            if not stated or stated.modulus != group.p or stated.bits or stated.logic:
                continue
            if stated.claim == AreEqual(group.p):
                self._compare(given, made)
            elif stated.function:
                self._terms.update(zip(made, self._apply(callee, given, len(made)), strict=True))
        returned = [self._bits.get(x, x) for _, _, x, _ in self._run.returned()]
        return self._term(results(self._run)[0]), returned[0] if returned else None

    def _term(self, x: Value) -> Term | None:
        if type(x) is int:
            return self._group.constant(x)
        if isinstance(x, Secret):
            return None
        if x not in self._terms:  # it may have been copied, a word at a time
            match [*self._ring.normal(polynomial(x)).terms.items()]:
                case [(((atom, 1),), 1)]:
                    x = self._proof.algebra.form({atom: 1})
        return self._terms.get(x)

    def _compare(self, given: Inputs, made: Sequence[Value]) -> None:
        match [[*map(self._term, xs)] for xs in given.values()], made:
            case [[Term() as x], [Term() as y]], [bit] if bit.high == 1:
                self._bits[bit] = self._group.are_equal(x, y, bit)

    def _apply(self, callee: Kernel, given: Inputs, outputs: int) -> list[Term | None]:
        buffers = inputs_of(callee)
        flags = [x.name for x in buffers if [cell.max for cell in x.shape.cells] == [1]]
        if not flags:
            return self._products(callee, given, ())
        if len(flags) > 1 or isinstance(bit := given[flags[0]][0], Secret):
            return [None] * outputs
        sides = (self._products(callee, {**given, flags[0]: [n]}, flags) for n in (0, 1))
        bit = self._bits.get(bit, bit)
        return [x and y and self._group.chosen(bit, x, y) for x, y in zip(*sides, strict=True)]

    def _products(self, callee: Kernel, given: Inputs, flags: Sequence[str]) -> list[Term | None]:
        """What its function gives, where its counts and these bits are plain numbers."""
        plain = {name: given[name] for name in (*flags, *(x.name for x in counts_of(callee)))}
        atoms, formulas = self._formula(callee, plain)
        numbers = (
            x
            for buffer in inputs_of(callee)
            if buffer.name not in plain
            for x in given[buffer.name]
        )
        operands = dict(zip(atoms, map(self._term, numbers), strict=True))
        found: list[Term | None] = []
        for formula in formulas:
            powers, factor = next(iter(formula.terms.items()), ((), 0))
            known = [(term, n) for atom, n in powers if (term := operands.get(atom))]
            is_product = len(formula.terms) < 2 and len(known) == len(powers)
            found.append(self._group.product(factor, known) if is_product else None)
        return found

    def _formula(self, callee: Kernel, plain: Inputs) -> tuple[list[int], list[Residue]]:
        """An atom for each number of its other inputs, and its function of those."""
        if (key := (callee.name, *map(tuple, plain.values()))) not in self._formulas:
            algebra, stated = self._proof.algebra, self._proof.code.specifications[callee.name]
            given = {
                x.name: [algebra.atom(object(), 0, cell.max) for cell in x.shape.cells]
                for x in inputs_of(callee)
                if x.name not in plain
            }
            atoms = [max(x.terms) for xs in given.values() for x in xs]
            self._formulas[key] = atoms, evaluate(stated, callee, given | dict(plain), self._ring)
        return self._formulas[key]
