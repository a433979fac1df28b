"""Runs a user's kernel on forms, gathers what its specification asks of them, and proves that.

A callee is replaced by its specification where that says what each result is, and is otherwise run.
"""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from limbsmith.generator.dsl.numbers import show_bound
from limbsmith.generator.dsl.signature import Cell, Count, Input, Kernel, Length, Output, Varying
from limbsmith.verify.specs.kernel import EXACT, Specification
from limbsmith.verify.specs.plain.flow import Requirement
from limbsmith.verify.specs.plain.integers import result_names
from limbsmith.verify.specs.plain.readings import Wanted
from limbsmith.verify.specs.plain.source import at_line
from limbsmith.verify.specs.plain.terms import Number, Term, Terms, Unfollowed, lies_in, within
from limbsmith.verify.specs.plain.tracing import trace, varying_of
from ...algebra.carries import settle
from ...algebra.forms import Form
from ...execution.budget import Budget
from ...execution.image import LinkedCode, cells, counts_of
from ...execution.memory import Region
from ...execution.run import admit, come_back, inputs_of, outputs_of
from ...execution.values import Inconclusive, Linear, Place, Unproved, Value
from ..obligations import Bound, Proof, SymbolicRun
from .lengths import Buffer, Lengths, RunTimeMemory, Steering
from .matching import Matching

Case = Mapping[str, int | Lengths]  # by the name of each count


class Unmet(Unproved):
    """A goal is not proved. The kernel may be wrong, or only too unlike its specification."""


@dataclass(frozen=True)
class Way:
    """The choices that a proof makes. None of them can make it wrong."""

    modulus: int = 0  # if not 0, whole numbers are bounded as for this: see whole_numbers.py
    runs_callees: bool = False  # the user's own, and not their specifications
    rank: int = 0  # which guess is taken at the bound of a number that a loop carries
    by_body: bool = False  # it goes from the code to the kernel's own Python, and then on
    patience: float = 0.5  # seconds of work for each question to Z3 about a goal


@dataclass(frozen=True)
class Goal:
    value: Value
    wanted: Wanted
    most: int
    at: int


class StatedProof(Proof):
    """Of one case of the counts."""

    def __init__(
        self, code: LinkedCode, kernel: Kernel, case: Case, way: Way, budget: Budget
    ) -> None:
        super().__init__(code, _sized(kernel, case), budget, by_numbers=bool(way.modulus))
        self.specification = replace(self.specification, modulus=way.modulus or EXACT)
        self.way, self.terms = way, Terms()
        self.matching = Matching(
            self.algebra, self.terms, 8 * self.caller.word, code.limb_bits, budget
        )
        self.matching.patience = way.patience
        self.steering = Steering(self.matching)
        self.blocks: dict[str, Term] = {}  # of each length that is unknown
        self.inputs: dict[str, Sequence[Number]] = {}
        for name, x in case.items():
            if isinstance(x, Lengths):
                self.blocks[name] = self.terms.variable(name, (x.least, x.most))
                self.steering.bind(self.blocks[name])
            self.inputs[name] = [x if isinstance(x, int) else self.blocks[name] * x.size + x.left]
        for given in inputs_of(self.kernel):
            numbered = enumerate(given.shape.cells)
            atoms = (self.algebra.atom((given.name, n), 0, cell.max) for n, cell in numbered)
            self.inputs[given.name] = [self.matching.variable(y, 0, y.high) for y in atoms]
        self.buffers = {x.name: x for x in self._buffers()}
        self.goals: list[Goal] = []
        self.requirements: list[Requirement] = []
        self.results: list[tuple[Form, Wanted]] = []  # of callees, each known by its residue
        self.passed: list[Value] = []
        self.callees: set[str] = set()
        self.has_used_statements = False

    def _buffers(self) -> Iterator[Buffer]:
        outputs, space = outputs_of(self.kernel), self.caller.space
        for name, shape in varying_of(self.kernel).items():
            unit = self.caller.word if shape.aligned else 1
            address = self.steering.unknown(("address", name), 0, space // unit - 1) * unit
            written = [x for x in outputs if x.name == name]
            if any(x.may_alias or not isinstance(x, Input) for x in written):
                raise Inconclusive(f"{name} has a run-time length, and may be another buffer too")
            shared = tuple(x.name for x in outputs if name in x.may_alias)
            yield Buffer(name, shape, address, self.inputs[shape.length][0], bool(written), shared)

    @property
    def moduli(self) -> list[int]:
        """The odd parts of the numbers that its goals reduce by."""
        wanted = [*(x.wanted for x in self.goals), *(x for _, x in self.results)]
        terms = within(x.value for x in wanted)
        found = {x.data[-1] for x in terms if x.operation in ("remainder", "quotient", "power")}
        found |= {x.modulus for x in wanted}
        return sorted({m // (m & -m) for m in found if m.bit_count() > 1})

    def want(self, value: Value, wanted: Wanted, most: int, at: int) -> None:
        if type(value) not in (int, Form):
            reason = "an undefined value, an address, or an input that may have been overwritten"
            raise Unproved(f"{wanted.name} depends on {reason}", at)
        self.goals.append(Goal(value, wanted, most, at))

    def require(
        self, name: str, cell: Cell, value: Value, at: int, most: int | None = None
    ) -> Bound:
        bound = Bound(name, value, cell.max if most is None else min(most, cell.max), at)
        self.want(value, Wanted(name, None), bound.most, at)
        return bound

    def discharge(self) -> None:
        matching, goals = self.matching, self.goals
        self.algebra.here = lambda: -1
        bounder = self.bounder(*(x.value for x in goals), *self.passed)
        settle(bounder)
        matching.begin(bounder, self.results)
        for goal in goals:
            matching.prepare(goal.wanted)
            if not self._is_met(goal):
                raise self._failure(f"{goal.wanted.name} is not shown to be as specified", goal.at)
            is_short = (
                goal.wanted.value is not None
                and not goal.wanted.modulus
                and lies_in(goal.wanted.value, 0, goal.most)
            )
            if not is_short and not matching.within(goal.value, 0, goal.most):
                text = f"{goal.wanted.name} is not shown to be {show_bound(goal.most)}"
                raise self._failure(text, goal.at)
        for requirement in self.requirements:
            if not matching.equal(1, requirement.bit):
                problem = "its specification is not shown never to raise here"
                raise Inconclusive(at_line(*requirement.line, problem))

    def _is_met(self, goal: Goal) -> bool:
        wanted = goal.wanted
        if wanted.modulus:
            return self.matching.congruent(goal.value, wanted.value, wanted.modulus)
        return wanted.value is None or self.matching.equal(goal.value, wanted.value)

    def _failure(self, text: str, at: int) -> Unproved:
        if self.matching.gave_up:
            return Inconclusive(f"{text}, as Z3 has given up: split it into smaller kernels", at)
        return Unmet(text, at)


def _sized(kernel: Kernel, case: Case) -> Kernel:
    def sized(x: Input | Output | Count) -> Input | Output | Count:
        if isinstance(x, Count) or not isinstance(x.shape, Varying):
            return x
        length = case[x.shape.length]
        return replace(x, shape=x.shape.entry.repeat(length)) if isinstance(length, int) else x

    return replace(kernel, parameters=tuple(map(sized, kernel.parameters)))


class _Registers(dict[str, Value]):
    def __init__(self, values: Mapping[str, Value], held: dict[Form, None]) -> None:
        super().__init__(values)
        self._held = held

    def __setitem__(self, name: str, value: Value) -> None:
        if type(value) is Form:
            self._held[value] = None
        super().__setitem__(name, value)


class StatedRun(SymbolicRun):
    def __init__(self, proof: StatedProof) -> None:
        self.proof, matching = proof, proof.matching
        super().__init__(proof, {x: [*map(matching.form, xs)] for x, xs in proof.inputs.items()})
        self.callees = proof.callees
        self.sites: tuple[tuple[int, int], ...] = ()  # calls that it is in: their depths and places
        self.cpu.r = _Registers(self.cpu.r, matching.held)
        self.cpu.memory = RunTimeMemory(self.cpu, matching, proof.steering, proof.buffers)
        self.cpu.steering = proof.steering if proof.blocks else None

    @property
    def memory(self) -> RunTimeMemory:
        assert isinstance(self.cpu.memory, RunTimeMemory)
        return self.cpu.memory

    @property
    def depth(self) -> int:
        return self.memory.locate(self.cpu.sp)[1]

    def fork(self) -> StatedRun:
        other = copy.copy(self)
        other.cpu = self.cpu.fork()
        other.cpu.r = _Registers(other.cpu.r, self.proof.matching.held)
        other.regions, other.memory.stored = other.memory.regions, {}
        other.memory.windows = {
            name: replace(x, written=x.written.copy()) for name, x in self.memory.windows.items()
        }
        return other

    def address_of(self, name: str) -> Value:
        return self.proof.buffers[name].address if name in self.proof.buffers else Place.of(name)

    def words(self, cell: Cell, value: Value, aligned: bool) -> Sequence[tuple[int, int, Value]]:
        size = min(self.cpu.word if aligned else 1, cell.size)
        return self.proof.matching.split(value, cell.size, size)

    def results(self) -> Iterator[tuple[str, list[tuple[Cell, Value, int]]]]:
        """Of a finished run: for each result, its numbers and the instructions that wrote them."""
        numbers = iter([*self.outputs(), *self.returned()])
        sizes = {x.name: len(x.shape.cells) for x in outputs_of(self.kernel)}
        for name in result_names(self.kernel):
            yield name, [next(numbers)[1:] for _ in range(sizes.get(name, 1))]

    def use_contract(self, callee: Kernel, arguments: dict[str, Value]) -> None:
        cpu, proof = self.cpu, self.proof
        specification = self.code.specifications.get(callee.name)
        if specification and _may_stand_for(specification, callee, arguments, proof.way):
            copies = self._copies(callee, arguments)
            if copies is not None:
                names = {name: f"the entries passed as {name}" for name in copies}
                self.regions.update({names[name]: region for name, region in copies.items()})
                try:
                    places = {name: Place.of(x) for name, x in names.items()}
                    if self._call(callee, specification, arguments | places):
                        return
                finally:
                    for name in names.values():
                        del self.regions[name]
        self.sites = (*(x for x in self.sites if x[0] > self.depth), (self.depth, cpu.at))

    def _copies(self, callee: Kernel, arguments: Mapping[str, Value]) -> dict[str, Region] | None:
        """Of the inputs that lie in buffers of run-time length. None if one may be written to."""
        memory, copies = self.memory, {}
        written = [arguments[x.name] for x in outputs_of(callee)]
        if any(type(address) is not Place for address in written):
            return None
        shared = {name for x in self.proof.buffers.values() for name in x.shared}
        for x in (x for x in inputs_of(callee) if type(arguments[x.name]) is Form):
            if shared & {memory.locate(address)[0] for address in written}:
                return None
            copies[x.name] = region = Region(0, x.shape.size, False, x.shape.aligned)
            unit = self.cpu.word if x.shape.aligned else 1
            for at in range(0, x.shape.size, unit):
                region.put(at, unit, memory.load(arguments[x.name] + at, unit))
        return copies

    def _call(
        self, callee: Kernel, specification: Specification, arguments: Mapping[str, Value]
    ) -> bool:
        """Says whether the specification has stood for the call."""
        proof, cpu = self.proof, self.cpu
        found, goals = admit(self.code, cpu, callee, arguments), len(proof.goals)
        inputs: dict[str, Sequence[Number]] = {
            x.name: [arguments[x.name]] for x in counts_of(callee)
        }
        for x in inputs_of(callee):
            values = self._read(callee.name, x, arguments[x.name], found.read[x.name])
            pairs = zip(x.shape.cells, values, strict=True)
            inputs[x.name] = [self._given(callee, cell, value) for cell, value in pairs]
        places = [(x, *at) for x in outputs_of(callee) for at in cells(x.shape)]
        try:
            wanted = _results(callee, specification, proof.terms, inputs)
            most = specification.modulus - 1 if specification.reduced else EXACT**4
            placed = zip(wanted, places, strict=True)
            results = [self._result(x, min(cell.max, most)) for x, (_, _, cell) in placed]
        except (Unfollowed, Inconclusive):
            del proof.goals[goals:]
            return False
        for result, (output, offset, cell) in zip(results, places, strict=True):
            for at, size, word in self.words(cell, result, output.shape.aligned):
                cpu.memory.store(arguments[output.name] + offset + at, size, word, cpu.at)
        proof.has_used_statements |= specification.stated
        come_back(cpu, found)
        return True

    def _given(self, callee: Kernel, cell: Cell, value: Value) -> Number:
        """Its bound is among the goals, unless every number of its size is within that."""
        if type(value) not in (int, Form):
            raise Unproved(f"{callee.name} is given an undefined value")
        self.proof.passed.append(value)
        if cell.max == 1 and type(value) is Form and (outcomes := value.outcomes()):
            self.proof.algebra.selectors.add(outcomes[0])
        return self.proof.matching.variable(self.proof.matching.whole(value), 0, cell.max)

    def _result(self, wanted: Wanted, most: int) -> Value:
        proof, matching, x = self.proof, self.proof.matching, wanted.value
        is_residue = isinstance(x, Term) and x.operation in ("remainder", "power")
        if is_residue and not wanted.modulus and x.data[-1] % 2:
            wanted, most = Wanted(wanted.name, x, x.data[-1]), min(most, x.data[-1] - 1)
        if not wanted.modulus:
            form = matching.form(x)
            is_short = type(form) is int or 0 <= form.low <= form.high <= most
            return form if is_short else matching.named(form, 0, most)
        if wanted.modulus % 2 == 0:
            raise Unfollowed("an even modulus")
        if not isinstance(x, Term) and most < wanted.modulus:
            return x % wanted.modulus
        given = [matching.form(y) for y in within([x]) if y.operation == "variable"]
        result = matching.made_from(
            most, lambda samples: [y % wanted.modulus for y in matching.sample(x, samples)], *given
        )
        proof.results.append((result, wanted))
        return result


def _may_stand_for(
    specification: Specification, callee: Kernel, arguments: Mapping[str, Value], way: Way
) -> bool:
    counts = counts_of(callee)
    if any(isinstance(x, Length) or type(arguments[x.name]) is not int for x in counts):
        return False
    if specification.stated:
        return not (way.runs_callees or callee.returns)
    x = specification
    by_parts = x.bits or x.cases or x.logic or x.indices or x.stepwise or x.accepted
    return bool(x.function) and not (by_parts or callee.returns)


def _results(
    callee: Kernel,
    specification: Specification,
    terms: Terms,
    inputs: Mapping[str, Sequence[Number]],
) -> Iterable[Wanted]:
    """The callee's own proof shows that its specification does not raise."""
    if specification.stated:
        results = trace(callee, terms, inputs).results
        return [x for name in result_names(callee) for x in results[name]]
    m = specification.modulus
    if m == EXACT:
        return [Wanted("", x) for x in specification.values(callee, inputs, lambda x: x)]
    values = specification.values(callee, inputs, lambda x: _Modular(terms, x, m))
    return [Wanted("", _Modular.number(x), m) for x in values]


class _Modular(Linear):
    """A term in the place of a residue, for the specification of a field's own kernel."""

    def __init__(self, terms: Terms, value: Number, modulus: int) -> None:
        self._terms, self._value, self._modulus = terms, value, modulus

    @staticmethod
    def number(x: _Modular | int) -> Number:
        return x._value if isinstance(x, _Modular) else x

    def __add__(self, other: _Modular | int) -> _Modular:
        return _Modular(self._terms, self._value + self.number(other), self._modulus)

    def __mul__(self, other: _Modular | int) -> _Modular:
        return _Modular(self._terms, self._value * self.number(other), self._modulus)

    def __pow__(self, exponent: int) -> _Modular:
        power = self._terms.power(self._value, exponent, self._modulus)
        return _Modular(self._terms, power, self._modulus)

    def __mod__(self, modulus: int) -> _Modular:
        assert modulus == self._modulus
        return self

    __radd__, __rmul__ = __add__, __mul__
