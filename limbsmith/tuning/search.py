"""The tuner's search: hill climbing over each kernel's choices, priced by the timing model.

Candidates are drawn in batches of a fixed size from one seeded source, and judged in the order
drawn. So the result depends on the seed and the number of steps, and not on the number of cores.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

from limbsmith.generator.cycles import Call, own_work
from limbsmith.generator.dsl.choices import Choices
from limbsmith.generator.dsl.linking import build_all
from limbsmith.generator.library import Library
from limbsmith.generator.output.listing import write_listing
from limbsmith.generator.pipeline import Function, compile_program
from limbsmith.generator.targets import architecture_of
from limbsmith.verify.harness.workers import Processes, WithState
from .moves import neighbour, recording

BATCH = 8


@dataclass(frozen=True)
class Cost:
    """Of one kernel, apart from its callees."""

    cycles: tuple[int, int]  # for a count of 1, and of 2
    calls: tuple[Counter[Call], Counter[Call]]
    size: int
    frame: int
    wipes_stack: bool
    read: frozenset[str] = frozenset()  # the keys of its choices that building it read


def cost_of(function: Function, library: Library) -> Cost:
    cycles, calls = zip(*(own_work(function.code, library.isa, n) for n in (1, 2)), strict=True)
    size = write_listing(function, library.isa).size
    return Cost(cycles, calls, size, function.frame, function.program.kernel.wipes_stack)


class Score(NamedTuple):
    """Lower is better, in this order."""

    excess: int  # bytes beyond the limits
    cycles: int
    size: int


@dataclass(frozen=True)
class Goal:
    workload: Mapping[Call, int]  # how often each kernel is called from outside
    max_flash: int
    max_stack: int

    def shares(self, costs: Mapping[str, Cost]) -> Counter[str]:
        """The cycles that the workload spends in each kernel itself."""
        spent: Counter[str] = Counter()

        def visit(name: str, count: int, times: int) -> None:
            cost = costs[name]

            def at_count(once: int, twice: int) -> int:
                return times * (once + (count - 1) * (twice - once))

            spent[name] += at_count(*cost.cycles)
            for call in cost.calls[1]:
                visit(*call, at_count(*(calls[call] for calls in cost.calls)))

        for call, times in self.workload.items():
            visit(*call, times)
        return spent

    def score(self, costs: Mapping[str, Cost], tables: int) -> Score:
        depths: dict[str, int] = {}
        for name, cost in costs.items():
            callees = (depths[callee] for callee, _ in cost.calls[0])
            depths[name] = cost.frame + max(callees, default=0)
        size = tables + sum(cost.size for cost in costs.values())
        limited = (depth for name, depth in depths.items() if not costs[name].wipes_stack)
        excess = max(size - self.max_flash, 0) + sum(max(x - self.max_stack, 0) for x in limited)
        return Score(excess, self.shares(costs).total(), size)

    def judge(self, library: Library) -> Score:
        return self.score(costs_of(library), library.table_size)


def costs_of(library: Library) -> dict[str, Cost]:
    return {name: cost_of(function, library) for name, function in library.functions.items()}


def _try(library: Library, candidate: tuple[str, Choices]) -> Cost | None:
    """None for choices that do not apply to the kernel, or cannot be built.

    They may name a reduction for another prime or a callee that the library lacks, or lead to a
    frame beyond the reach of a load, or to a leak. Whichever stage objects, and however, the search
    goes on without them.
    """
    name, choices = candidate
    functions, isa, read = library.functions, library.isa, set[str]()
    earlier = dict(takewhile(lambda entry: entry[0] != name, functions.items()))
    try:
        kernel, known = functions[name].program.kernel, [x.program.kernel for x in earlier.values()]
        (program,) = build_all([kernel], isa.traits, lambda _: recording(choices, read), known)
        cost = cost_of(compile_program(program, isa, earlier, checked=False), library)
    except Exception:
        return None
    return replace(cost, read=frozenset(read))


class Search:
    """`choices` is the best found so far, whenever the search is stopped.

    A library cannot be pickled, so each worker makes its own by calling `rebuild`.
    """

    def __init__(
        self,
        library: Library,
        rebuild: Callable[[], Library],
        goal: Goal,
        kernels: list[str],
        seed: int,
        jobs: int,
    ) -> None:
        self._try = WithState(_try, library, rebuild)
        self._library, self._goal, self._kernels = library, goal, kernels
        self._source, self._tables = random.Random(seed), library.table_size
        self._costs = costs_of(library)
        self._first = {name: f.program.choices for name, f in library.functions.items()}
        self._known: dict[tuple[str, Choices], Cost | None] = {}
        self._workers = Processes(min(jobs, BATCH))
        self.choices = dict(self._first)
        self.score = goal.score(self._costs, self._tables)

    @property
    def changes(self) -> dict[str, Choices]:
        return {name: x for name, x in self.choices.items() if x != self._first[name]}

    def close(self) -> None:
        self._workers.close()

    def _weights(self) -> list[float]:
        """Effort goes where the cycles are, or where the bytes are while there are too many."""
        if self.score.excess:
            return [self._costs[name].size for name in self._kernels]
        shares = self._goal.shares(self._costs)
        return [(shares[name] + 1) ** 0.75 for name in self._kernels]

    def _consider(self, candidates: list[tuple[str, Choices]]) -> None:
        fresh = [x for x in dict.fromkeys(candidates) if x not in self._known]
        self._known.update(zip(fresh, self._workers.map(self._try, fresh), strict=True))
        for name, choices in candidates:
            if cost := self._known[name, choices]:
                costs = self._costs | {name: cost}
                score = self._goal.score(costs, self._tables)
                if score <= self.score:
                    self.choices = self.choices | {name: choices}
                    self._costs, self.score = costs, score

    def _neighbour(self, name: str) -> Choices:
        steps = self._library.functions[name].program.steps
        return neighbour(self.choices[name], self._costs[name].read, steps, self._source)

    def run(self, steps: int) -> Iterator[int]:
        """Yields the number of steps taken, after each batch."""
        # Building each kernel as it is shows which of its keys are read.
        self._consider([(name, self.choices[name]) for name in self._kernels])
        for done in range(0, steps, BATCH):
            names = self._source.choices(self._kernels, self._weights(), k=min(BATCH, steps - done))
            self._consider([(name, self._neighbour(name)) for name in names])
            yield done + len(names)

    def tidy(self) -> None:
        """Take back each change that does no good, so that the schedule stays short."""
        for key in architecture_of(self._library.target).choices.model_fields:
            old = {name: getattr(self._first[name], key) for name in self._kernels}
            moved = ((name, x) for name, x in self.changes.items() if getattr(x, key) != old[name])
            self._consider([(name, x.model_copy(update={key: old[name]})) for name, x in moved])
