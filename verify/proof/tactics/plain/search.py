"""Looks for an input that shows a user's kernel to be wrong, and runs the kernel on it.

Besides drawn inputs it tries those that the failed proof points to: what Z3 could not rule out,
inputs that turn over a bit which no sample turns, and inputs that make an element 0.
"""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from math import gcd

from limbsmith.generator.dsl.signature import Kernel
from limbsmith.verify.builds.firmware import call_kernel
from limbsmith.verify.errors import Fault, ToolError
from limbsmith.verify.harness.machine import boot
from limbsmith.verify.specs.kernel import arguments
from limbsmith.verify.specs.plain.edges import alike, edges_of, swept
from limbsmith.verify.specs.plain.flow import OtherBlocks
from limbsmith.verify.specs.plain.integers import Inputs, faults, shown_inputs, sized
from limbsmith.verify.specs.plain.terms import Unfollowed, within
from limbsmith.verify.specs.plain.tracing import trace
from ...algebra.forms import Form
from ...execution.budget import INSTRUCTION, Budget, Exhausted
from ...execution.image import LinkedCode, counts_of
from ...execution.run import Execution, count_choices, inputs_of, named_counts
from ...execution.values import Inconclusive, Refuted, Unproved
from ..counterexample import draw
from .cases import deep_recursion
from .deciding import Condition, Model, Question, solve
from .lengths import Lengths
from .loops import Induction
from .runs import Case, StatedProof, Way
from .samples import Samples

QUESTION = 2.0  # seconds of work for Z3, each time
MAX_LENGTH = 20_000  # that is run
MAX_SYMBOLIC = 300  # a length that is run on unknowns
MAX_EDGES = 40  # of each input
MAX_RARE = 24  # bits that are turned over
UNLIKE = (
    "no input is found that shows a fault: if it is right, give its specification the same steps, "
    "or split it into smaller kernels"
)


class Search:
    """Each method raises `Refuted` if it finds an input, and otherwise returns."""

    def __init__(self, code: LinkedCode, kernel: Kernel) -> None:
        self._code, self._kernel, self._source = code, kernel, random.Random(0)
        self._edges = {x.name: edges_of(kernel, x) for x in inputs_of(kernel)}
        self._budget = Budget(1)

    def by_drawing(self, seconds: float, draws: int) -> None:
        self._budget, choices = Budget(seconds), count_choices(self._code, self._kernel)
        with suppress(Exhausted):
            for n in range(draws):
                counts = named_counts(self._kernel, choices[-1 - n % len(choices)])
                self._try(inputs := self._drawn(counts, edgy=n > 0))
                for other in alike(self._kernel, inputs, self._source):
                    self._try(other)

    def by_edges(self, seconds: float) -> None:
        self._budget = Budget(seconds)
        with suppress(Exhausted):
            for inputs in swept(self._kernel, MAX_EDGES, self._source):
                self._try(inputs)

    def by_proofs(self, seconds: float, failed: Sequence[tuple[Case, StatedProof]]) -> None:
        self._budget = Budget(seconds)
        with suppress(Exhausted, Inconclusive), deep_recursion():
            for case, proof in {x[1].way.by_body: x for x in failed[::-1]}.values():
                if not proof.blocks:
                    self._examine(case, proof)
                    continue
                cases = [*dict.fromkeys(self._lengths(case, proof))]
                for counts in cases:
                    for edgy in False, True:
                        self._try(self._drawn(named_counts(self._kernel, counts), edgy))
                for counts in (x for x in cases if max(x) <= MAX_SYMBOLIC):
                    self._examine(fixed := dict(zip(case, counts, strict=True)), self._prove(fixed))

    def _drawn(self, counts: Inputs, edgy: bool = True) -> dict[str, Sequence[int]]:
        source, word, inputs = self._source, self._code.cpu({}).word, dict(counts)
        for x in inputs_of(sized(self._kernel, counts)):
            inputs[x.name] = numbers = []
            for n, cell in enumerate(x.shape.cells):
                edges = self._edges[x.name][n % len(self._edges[x.name])]
                if not edgy:
                    numbers.append(source.randint(0, cell.max))
                elif source.random() < 0.25:
                    numbers.append(source.choice(edges))
                else:
                    numbers.append(draw(source, cell, source.choice(edges), word))
        return inputs

    def _try(self, inputs: Inputs) -> None:
        code, kernel = self._code, self._kernel
        run, problem = Execution(code, kernel, inputs), None
        try:
            run.run()
            results = [value for _, _, value, _ in (*run.outputs(), *run.returned())]
            if all(type(x) is int for x in results):
                problem = next(faults(kernel, inputs, results), None)
        except Refuted as failure:
            problem = str(failure)
        except Unproved:
            pass
        if problem:
            given = shown_inputs(kernel, inputs).replace("\n", "\n    ")
            raise Refuted(
                f"it does not meet its specification\nfor {given}\n{self._told(inputs, problem)}"
            )
        self._budget.spend(run.cpu.steps + 500, INSTRUCTION)

    def _told(self, inputs: Inputs, problem: str) -> str:
        """What the emulator says too. Only a public kernel can be called there."""
        code, kernel = self._code, self._kernel
        if not kernel.private:
            with suppress(ToolError):
                machine = boot(code.image)
                call = partial(machine.call, code.symbol(kernel.name))
                try:
                    results, _ = call_kernel(call, machine.abi, kernel, arguments(kernel, inputs))
                except Fault as fault:
                    return f"{problem}\nin the emulator, {fault}"
                if found := next(faults(kernel, inputs, results), None):
                    return f"in the emulator it gives {found}"
        return f"by the prover's own run: {problem}"

    def _prove(self, case: Case) -> StatedProof:
        """A proof that has gone as far as it can."""
        proof = StatedProof(self._code, self._kernel, case, Way(runs_callees=True), self._budget)
        with suppress(Unproved, Unfollowed, OtherBlocks):
            Induction(proof, trace(self._kernel, proof.terms, proof.inputs), {}).run()
            proof.discharge()
        return proof

    def _lengths(self, case: Case, proof: StatedProof) -> Iterator[tuple[int, ...]]:
        """Counts in this case: those that Z3 has found, and then some of the least."""
        atoms = {name: max(proof.matching.form(x).terms) for name, x in proof.blocks.items()}
        short: list[Condition] = [
            ("negative", proof.matching.form(proof.inputs[name][0]) - MAX_LENGTH) for name in atoms
        ]
        models = [*proof.matching.models]
        for condition in proof.matching.suspects:
            models += self._solved(proof, [condition, *short, *proof.matching.assumed])
        choices = [{x: model.get(atom, 0) for x, atom in atoms.items()} for model in models]
        for model, choice in zip(models, list(choices), strict=True):
            passes = [
                model.get(atom, 0) for atom in proof.steering.terms if atom not in atoms.values()
            ]
            choices.append({x: min(n, max(passes, default=0) + 2) for x, n in choice.items()})
        choices += (dict.fromkeys(atoms, n) for n in (1, 2, 3, 17, 257, 258))
        for choice in choices:
            counts = tuple(
                x.size * min(max(choice[name], x.least), x.most) + x.left
                if isinstance(x, Lengths)
                else x
                for name, x in case.items()
            )
            if max(counts) <= MAX_LENGTH:
                yield counts

    def _solved(self, proof: StatedProof, conditions: Sequence[Condition]) -> Iterator[Model]:
        for by_bits in False, True:
            question = Question(conditions, proof.matching.definitions, by_bits=by_bits)
            self._budget.spend(1, 1)
            with suppress(Exhausted), self._budget.part(QUESTION) as budget:
                if (model := solve(proof.algebra, question, budget)) is None:
                    return
                yield model

    def _examine(self, case: Case, proof: StatedProof) -> None:
        """Of a proof for counts that are known."""
        matching, counts = (
            proof.matching,
            {x.name: proof.inputs[x.name] for x in counts_of(self._kernel)},
        )
        forms = {
            x.name: [*map(matching.form, proof.inputs[x.name])] for x in inputs_of(self._kernel)
        }
        atoms = [max(x.terms) for xs in forms.values() for x in xs if type(x) is Form]

        def attempt(model: Mapping[int, int]) -> None:
            for edgy in False, True:
                inputs = self._drawn(counts, edgy)
                for name, xs in forms.items():
                    pairs = zip(xs, inputs[name], strict=True)
                    inputs[name] = [model.get(max(x.terms), y) if x else 0 for x, y in pairs]
                self._try(inputs)

        for model in matching.models:
            attempt(model)
        for model in self._roots(proof, atoms):
            attempt(model)
        for condition in (*matching.suspects, *self._rare(proof))[:MAX_RARE]:
            for model in self._solved(proof, [condition]):
                attempt(model)

    def _rare(self, proof: StatedProof) -> Iterator[Condition]:
        """For each bit that is the same on random inputs: that it is otherwise."""
        algebra, samples = proof.algebra, Samples(proof.algebra, proof.matching.recipes)
        bits = [
            *(x for x, y in proof.matching.definitions.items() if y.is_test),
            *algebra.selectors,
            *algebra.masks,
        ]
        bits += (
            2 * n
            for n, x in enumerate(algebra.nodes)
            if x.kind == "cut" and algebra.high[2 * n] == 1
        )
        for atom in dict.fromkeys(bits):
            if len(lanes := {*samples.of(bit := algebra.form({atom: 1}))[5:]}) == 1:
                yield "nonzero", bit - lanes.pop()

    def _roots(self, proof: StatedProof, atoms: Sequence[int]) -> Iterator[Model]:
        """Z3 cannot solve for a product modulo a prime. Three samples can, if it is linear."""
        matching, algebra = proof.matching, proof.algebra
        wanted = [x.wanted for x in proof.goals]
        tested = [x.operands[0] for x in within(y.value for y in wanted) if x.operation == "zero"]
        watched = [(x, m) for x in tested for m in proof.moduli]
        watched += [(x.value, x.modulus) for form, x in proof.results if form.high < x.modulus]
        for atom in atoms[: MAX_RARE * bool(watched)]:
            others = {x: self._source.randint(0, algebra.high[x]) for x in atoms}
            given = {x: (0, 1, 2) if x == atom else (y,) * 3 for x, y in others.items()}
            samples = Samples(algebra, matching.recipes, given, lanes=3)
            for x, m in watched:
                with suppress(Inconclusive):
                    zero, one, two = matching.sample(x, samples)
                    if (two - 2 * one + zero) % m == 0 and gcd(one - zero, m) == 1:
                        root = -zero * pow(one - zero, -1, m) % m
                        yield from [others | {atom: root}][: root <= algebra.high[atom]]
