"""Guesses what a loop of run-time length keeps from pass to pass. loops.py checks every guess.

These runs take their branches as one long length does, so nothing that they gather is kept.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, pairwise
from math import gcd

from limbsmith.verify.specs.plain.flow import Fold, OtherBlocks
from limbsmith.verify.specs.plain.readings import Wanted
from limbsmith.verify.specs.plain.terms import Number, within
from ...algebra.forms import Form, ends_of
from ...execution.cpu import HOME
from ...execution.run import buffers_of
from ...execution.values import SECRET, Inconclusive, Unproved, Value, same
from .lengths import Unsteady
from .runs import StatedProof, StatedRun
from .samples import LANES, Lanes, Samples

Location = str | tuple[str, int, int]  # a register; or a region, an offset and a size
State = dict[Location, Value]
MAX_BLOCK = 128  # entries
SPAN = 4 * MAX_BLOCK  # counts of blocks at which a branch is tried
MAX_SPARE = 40  # bits above its modulus that a number may be stored in
PASSES = 3  # that are sampled


def state_of(run: StatedRun) -> State:
    found: State = dict(run.cpu.r.items())
    for name, region in run.regions.items():
        word = run.cpu.word if region.aligned else 1
        for start in {offset - offset % word for offset in region.bytes}:
            present = [at for at in range(start, start + word) if at in region.bytes]
            for at, size in [(start, word)] if len(present) == word else ((x, 1) for x in present):
                found[name, at, size] = read(run, (name, at, size))
    return found


def read(run: StatedRun, place: Location) -> Value:
    if isinstance(place, str):
        return run.cpu.r[place]
    region, (_, at, size) = run.regions[place[0]], place
    value, index, _ = region.bytes.get(at, (SECRET, 0, 1))
    is_home = all(region.bytes.get(at + n, (SECRET,))[0] is run.cpu.home for n in range(size))
    if is_home and [region.bytes[at + n][1] for n in range(size)] == [*range(index, index + size)]:
        return value, index
    return region.get(at, size)


def write(run: StatedRun, place: Location, value: Value) -> None:
    if isinstance(place, str):
        run.cpu.r[place] = value
    else:
        run.regions[place[0]].put(place[1], place[2], value)
        if type(value) is Form:
            run.proof.matching.held[value] = None


def bits_in(run: StatedRun, places: Iterable[Location]) -> list[int]:
    return [8 * (run.cpu.word if isinstance(x, str) else x[2]) for x in places]


def number_in(run: StatedRun, places: Sequence[Location]) -> Value:
    total, at = 0, 0
    for place, bits in zip(places, bits_in(run, places), strict=True):
        if type(word := read(run, place)) not in (int, Form):
            raise Unproved("what a loop carries depends on an undefined value", run.cpu.at)
        total, at = total + word * (1 << at), at + bits
    return total


def changes(run: StatedRun, before: State) -> set[Location]:
    known = (place for place, x in before.items() if x is not SECRET)
    return {place for place in known if not same(before[place], read(run, place))}


@dataclass(frozen=True)
class Carried:
    """The places that hold a number N, and what one variable of a specification's loop is of it."""

    fold: int
    variable: int
    places: Sequence[Location]
    bounds: Sequence[int]  # of N: the likeliest first
    modulus: int = 0  # if not 0, N is only congruent to the variable times `one`
    one: int = 1
    if_zero: int | None = None  # if not None, the variable is a bit, and is this just when N is 0


@dataclass
class Invariant:
    """Whatever else a pass changes is taken to be unknown, and the rest to stay as it was."""

    changed: set[Location]
    counters: list[tuple[Sequence[Location], int]] = field(default_factory=list)  # with their steps
    numbers: list[Carried] = field(default_factory=list)
    is_whole: bool = True  # whether those are all that a pass is seen to need


@dataclass
class Loop:
    head: int
    length: str  # the name of the one that it runs over
    passes: int  # for each block
    invariants: dict[object, Invariant] = field(default_factory=dict)  # by the folds at hand


class _EndsLoop(Exception):
    """The branch that is being taken ends a loop that makes this many passes for each block."""


def next_block(run: StatedRun, loop: Loop) -> None:
    for _ in range(loop.passes):
        run.run([loop.head])
        if run.cpu.pc == HOME:
            raise Unproved("it returns before its length has run out", run.cpu.at)


def _sample_lengths(proof: StatedProof) -> dict[int, Sequence[int]]:
    """Has the branches follow a long length."""
    algebra, given = proof.algebra, dict[int, Sequence[int]]()
    for atom in proof.steering.terms:
        is_index = proof.steering.terms[atom] not in proof.blocks.values()
        given[atom] = [0 if is_index else min(algebra.low[atom] + SPAN, algebra.high[atom])] * LANES
    proof.steering.samples = Samples(algebra, proof.matching.recipes, given)
    return given


def find_loop(run: StatedRun, branch: Unsteady) -> Loop:
    """Runs on from a branch that the length decides, to the head of the loop that it belongs to."""
    proof, cpu, steering = run.proof, run.cpu, run.proof.steering
    forms = {name: proof.matching.form(x) for name, x in proof.blocks.items()}
    mask = steering.sources.of(branch.value)
    names = [name for name, x in forms.items() if steering.sources.of(x) & mask]
    if len(names) != 1:
        raise branch
    blocks, given = proof.blocks[names[0]], _sample_lengths(proof)
    (atom,) = forms[names[0]].terms
    counts = range(proof.algebra.low[atom], given[atom][0] + 1)
    given = {x: counts if x == atom else [ys[0]] * len(counts) for x, ys in given.items()}
    every = Samples(proof.algebra, proof.matching.recipes, given, len(counts))

    def outcomes(value: Value) -> list[bool]:
        return [x != 0 for x in every.of(value)]

    def threshold(value: Value) -> int:
        """The least count from which the branch goes as it does for a long length."""
        ways = outcomes(value)
        return max((n + 1 for n, x in zip(counts, ways, strict=True) if x != ways[-1]), default=0)

    ways = outcomes(branch.value)
    for period in range(2, min(MAX_BLOCK, len(ways) // 2) + 1):
        if len(set(ways)) > 1 and ways[period:] == ways[:-period]:
            raise OtherBlocks(blocks, period, 1)
    seen: dict[int, list[int]] = {}

    def watch(at: int, value: Form) -> None:
        (found := seen.setdefault(at, [])).append(threshold(value))
        if len(steps := sorted({*found} - {0})) == 3:
            if (size := steps[2] - steps[1]) > 1:
                raise OtherBlocks(blocks, size, 1)
            raise _EndsLoop(found.count(steps[1]))

    try:
        steering.watch, cpu.pc = watch, cpu.at
        run.run()
    except _EndsLoop as found:
        steering.watch, cpu.pc = lambda *_: None, cpu.at
        for _ in range(2):  # the jump back may follow the branch
            cpu.step()
            if cpu.pc <= cpu.at:
                return Loop(cpu.pc, names[0], found.args[0])
    if 0 < (least := threshold(branch.value)) <= MAX_BLOCK:
        raise OtherBlocks(blocks, 1, least)
    raise Inconclusive("a branch depends on a length, and is not seen to end a loop", branch.at)


def find_invariant(
    run: StatedRun, loop: Loop, folds: Mapping[int, Fold], results: Sequence[Wanted]
) -> Invariant:
    """The run is at the head for the first time. The loop may be that of any of these folds."""
    proof, steering = run.proof, run.proof.steering
    given, first, runs = _sample_lengths(proof), state_of(run), [run]
    for _ in range(PASSES):
        runs.append(runs[-1].fork())
        next_block(runs[-1], loop)
    invariant = Invariant(set().union(*(changes(x, first) for x in runs)))
    needs, public = _dependencies(runs, loop, invariant.changed)
    live = set().union(*needs.values())
    words = [x for x in needs if x and all(type(read(each, x)) in (int, Form) for each in runs)]
    samples = Samples(proof.algebra, proof.matching.recipes, given)
    lanes = {x: sum((samples.of(read(each, x)) for each in runs), ()) for x in words}
    rows = [*_rows(words), *_chains([x for x in words if x in live], needs)]
    slices = [row[i:j] for row in rows for j in range(len(row), 0, -1) for i in range(j)]
    slices = sorted((x for x in slices if live & {*x}), key=len, reverse=True)
    for n, fold in folds.items():
        for m, history in enumerate(zip(*_history(proof, fold), strict=True)):
            wanted = sum((proof.matching.sample(x, samples) for x in history), ())
            taken = {place for x in invariant.numbers for place in x.places}
            free = [x for x in slices if taken.isdisjoint(x)]
            guess = _Guess(runs, lanes, fold, n, m, wanted, results)
            invariant.numbers += [*guess.among(free, live - public)][:1]
    taken = {place for x in invariant.numbers for place in x.places}
    for chain in _chains([x for x in words if x in live & public - taken], needs):
        room = 1 << sum(bits_in(run, chain))
        before, after = (samples.of(number_in(x, chain))[-1] for x in runs[:2])
        invariant.counters.append((chain, (after - before + room // 2) % room - room // 2))
    for chain in _chains([x for x in words if x in live - public - taken], needs):
        room, numbers = 1 << sum(bits_in(run, chain)), [number_in(x, chain) for x in runs]
        steps = {x % room for y, z in pairwise(numbers) for x in samples.of(z - y)}
        if len(steps) == 1:  # a counter that begins at a secret
            invariant.counters.append((chain, (steps.pop() + room // 2) % room - room // 2))
    taken |= {place for places, _ in invariant.counters for place in places}
    invariant.is_whole, steering.samples = live <= taken, None
    return invariant


def _dependencies(
    runs: Sequence[StatedRun], loop: Loop, changed: set[Location]
) -> tuple[dict[Location | None, set[Location]], set[Location]]:
    """What each place's next value comes from, and the places that stay public.

    A pass from unknown words shows any carry that the first passes lack, so `changed` may grow.
    The key None has what the buffers' new entries come from.
    """
    run, first = runs[0], state_of(runs[0])
    proof, steering = run.proof, run.proof.steering
    assert steering.samples
    while True:
        other, atoms = run.fork(), {}
        for place in (x for x in first if x in changed):
            values, (bits,) = [read(x, place) for x in runs], bits_in(run, [place])
            if place in run.cpu.flags or any(type(x) not in (int, Form) for x in values):
                write(other, place, SECRET)
                continue
            is_public = all(type(x) is int or steering.covers(x) for x in values)
            make = steering.unknown if is_public else proof.algebra.atom
            atoms[place] = atom = make(object(), 0, (1 << bits) - 1)
            proof.matching.recipes[max(atom.terms)] = lambda x, value=values[0]: x.of(value)  # type: ignore[misc]
            write(other, place, atom)
        next_block(other, loop)
        if (more := changes(other, first)) <= changed:
            break
        changed |= more

    def sources(*values: Value) -> set[Location]:
        masks = [steering.sources.of(x) for x in values if type(x) is Form]
        return {x for x, atom in atoms.items() if any(steering.sources.of(atom) & y for y in masks)}

    needs: dict[Location | None, set[Location]] = {x: sources(read(other, x)) for x in atoms}
    needs[None] = sources(*other.memory.stored.get("", ()))
    return needs, {x for x in atoms if steering.covers(read(other, x))}


def _rows(places: Iterable[Location]) -> list[list[Location]]:
    """Words that follow each other in memory."""
    rows: list[list[Location]] = []
    end = None
    for name, at, size in sorted(x for x in places if not isinstance(x, str)):
        if (name, at) != end:
            rows.append([])
        rows[-1].append((name, at, size))
        end = name, at + size
    return rows


def _chains(
    places: Sequence[Location], needs: Mapping[Location | None, set[Location]]
) -> list[list[Location]]:
    """Words of which each takes a carry from the one before."""
    chains: list[list[Location]] = []
    for place in sorted(places, key=lambda x: len(needs[x])):
        lower = needs[place] - {place}
        chain = next((x for x in chains if {*x} == lower), None)
        chains.append([place]) if chain is None else chain.append(place)
    return chains


def _history(proof: StatedProof, fold: Fold) -> Iterator[Sequence[Number]]:
    state, index = fold.start, proof.terms.index(fold.passes)
    for n in range(PASSES + 1):
        yield state
        state = proof.terms.replaced(
            fold.following, {index: n} | dict(zip(fold.state, state, strict=True))
        )


@dataclass(frozen=True)
class _Guess:
    """At how one variable of a fold is held."""

    runs: Sequence[StatedRun]
    lanes: Mapping[Location, Lanes]
    fold: Fold
    position: int
    variable: int
    wanted: Lanes
    results: Sequence[Wanted]

    def among(
        self, slices: Sequence[Sequence[Location]], secret: set[Location]
    ) -> Iterator[Carried]:
        run, ends = self.runs[0], self.fold.state[self.variable].interval
        found = partial(Carried, self.position, self.variable)
        for m in self._moduli():
            most = (m - 1 if m else ends[1] if ends else 0).bit_length()
            most += MAX_SPARE if m.bit_count() > 1 else 0
            for places in slices:
                *lower, top = bits_in(run, places)
                if sum(lower) < most and (one := self._factor(self._numbers(places), m)):
                    room = (1 << sum(lower) + top) - 1
                    bounds = self._bounds(m, room) if m else [min(room, ends[1] if ends else room)]
                    yield found(places, bounds, m, one)
        for places in (x for x in slices if ends == (0, 1) and {*x} <= secret):
            bits = {
                (x == 0) == y for x, y in zip(self._numbers(places), self.wanted[::-1], strict=True)
            }
            if len(bits) == 1:
                most = max(ends_of(number_in(x, places))[1] for x in self.runs)
                yield found(places, [(1 << most.bit_length()) - 1], if_zero=int(bits.pop()))

    def _numbers(self, places: Sequence[Location]) -> Iterator[int]:
        shifts = [0, *accumulate(bits_in(self.runs[0], places))]
        for lane in range(len(self.wanted) - 1, -1, -1):  # the likeliest to differ first
            yield sum(self.lanes[x][lane] << at for x, at in zip(places, shifts, strict=False))

    def _factor(self, numbers: Iterator[int], m: int) -> int:
        """A unit that takes the variable to the number in every lane, or 0."""
        one = 0 if m % 2 and m >> 32 else 1
        for number, wanted in zip(numbers, reversed(self.wanted), strict=True):
            if not one and gcd(wanted, m) == 1:
                one = number * pow(wanted, -1, m) % m
            if (number - wanted * one) % m if m else number != wanted:
                return 0
        return one if gcd(one, m) == 1 else 0

    def _moduli(self) -> list[int]:
        """With 0 for none."""
        state, final = self.fold.state[self.variable], self.fold.final[self.variable]
        found, reached = [], {state, final}
        for x in within([*self.fold.following, *(x.value for x in self.results)]):
            if reached.intersection(x.operands):
                reached.add(x)
                if x.operation in ("remainder", "power"):
                    found.append(x.data[-1])
        found += (x.modulus for x in self.results if x.modulus)
        if ends := state.interval:
            found[:0] = [m for m in found if m.bit_count() > 1 and ends[1] < m <= 2 * ends[1] + 2]
            found.insert(int(found[:1] == [ends[1] + 1] and found[0].bit_count() > 1), 0)
        return list(dict.fromkeys(found))

    def _bounds(self, m: int, room: int) -> list[int]:
        """An element has the bound that most of the contracts give to numbers of its size."""
        code = self.runs[0].code
        buffers = (x for kernel in code.kernels.values() for x in buffers_of(kernel))
        stated = Counter(x.max for buffer in buffers for x in buffer.shape.cells)
        is_field = any(x.modulus == m for x in code.specifications.values())
        usual = [x for x, _ in stated.most_common() if is_field and m - 1 <= x <= room]
        guesses = *usual[:2], m - 1, (1 << (m - 1).bit_length()) - 1, room
        return list(dict.fromkeys(min(x, room) for x in guesses))
