"""Stops a run part of the way through, and finds the whole numbers that it holds there.

Sample runs suggest which registers and words hold each number. A wrong guess makes a proof fail,
for a number is only ever what those places are seen to hold in the run that is being proved.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from ..algebra.forms import Form
from ..execution.cpu import HOME
from ..execution.run import Execution, Inputs, inputs_of
from ..execution.values import SECRET, Place, ReturnAddress, Secret, Unproved, Value, field, same
from .obligations import Inapplicable, Proof

SAMPLES, SAMPLED_STOPS = 6, 6
Location = str | tuple[str, int]  # a register, or a word of a region
Stops = Callable[[Execution], Iterator[int]]  # takes a run to each stop in turn, and numbers them
Guess = Callable[[Inputs, int], Sequence[int]]  # the numbers that a stop should hold


def state(run: Execution) -> Iterator[tuple[Location, Value]]:
    word = run.cpu.word
    yield "sp", run.cpu.sp
    yield from run.cpu.r.items()
    for name, region in run.regions.items():
        for offset in {offset - offset % word for offset in region.bytes}:
            value, index, _ = region.bytes.get(offset, (SECRET, 0, 1))
            held = (value, index) if value is run.cpu.home else region.get(offset, word)
            yield (name, offset), held


def write(run: Execution, place: Location, value: Value) -> None:
    if isinstance(place, str):
        run.cpu.r[place] = value
    else:
        run.regions[place[0]].put(place[1], run.cpu.word, value)


def _read(run: Execution, place: Location) -> Value:
    if isinstance(place, str):
        return run.cpu.r[place]
    return run.regions[place[0]].get(place[1], run.cpu.word)


def _forget_from(run: Execution, atom: int) -> None:
    """Make unknown all that could depend on this atom, or on a later one."""

    def is_earlier(value: Value) -> bool:
        if type(value) is Form:
            return max(value.terms) < atom
        return type(value) in (int, Place, Secret, ReturnAddress)

    run.cpu.r.update({name: SECRET for name, x in run.cpu.r.items() if not is_earlier(x)})
    for region in run.regions.values():
        for offset in [at for at, (value, _, _) in region.bytes.items() if not is_earlier(value)]:
            region.put(offset, 1, SECRET)


def advance(run: Execution, address: int) -> None:
    run.run([address])
    if run.cpu.pc == HOME:
        raise Unproved("it returns before its count has run out", run.cpu.at)


def results(run: Execution) -> list[Value]:
    """The numbers of a finished run's output."""
    for name, _, value, at in run.outputs():
        if isinstance(value, Secret):
            raise Unproved(f"{name} depends on an undefined value", at)
    return [value for _, _, value, _ in run.outputs()]


class Loop:
    """Its body is the instructions that are run most often. The last of them tests the count."""

    def __init__(self, proof: Proof) -> None:
        cpu, trace = Execution(proof.code, proof.kernel, {}).cpu, []
        while cpu.pc != HOME:  # its footprint has shown that it returns
            trace.append(cpu.pc)
            cpu.step()
        visits = Counter(trace)
        self.passes = max(visits.values())
        if self.passes < 2:
            raise Inapplicable
        body = [address for address in trace if visits[address] == self.passes]
        self.head, self.tail = body[0], body[-1]

    def stops(self, run: Execution) -> Iterator[int]:
        """Stops the run before the first pass and after each, and gives the passes done."""
        for done in range(self.passes + 1):
            advance(run, self.tail if done else self.head)
            yield done


class NumberLocations:
    """Where some numbers, each of up to `bits` bits, lie at every stop."""

    def __init__(self, proof: Proof, stops: Stops, guess: Guess, bits: int) -> None:
        self._word, source = 8 * proof.caller.word, random.Random(0)
        self._copies: dict[int, dict[int, list[Location]]] = {}  # by number and by first bit
        buffers = inputs_of(proof.kernel)
        for _ in range(SAMPLES):
            inputs = {x.name: [source.randint(0, c.max) for c in x.shape.cells] for x in buffers}
            run = Execution(proof.code, proof.kernel, inputs)
            for stop in islice(stops(run), SAMPLED_STOPS):
                held = {place: x for place, x in state(run) if type(x) is int}
                for n, number in enumerate(guess(inputs, stop)):
                    copies = self._copies.setdefault(n, {})
                    for at in range(0, bits, self._word):
                        word = field(number, at, self._word)
                        copies[at] = [x for x in copies.get(at, held) if held.get(x) == word]
                    if not all(copies.values()):
                        raise Unproved("it does not hold the numbers that it should", run.cpu.at)

    def numbers(self, run: Execution) -> list[Value]:
        return [
            sum(self._held(run, places[0]) * (1 << at) for at, places in copies.items())
            for copies in self._copies.values()
        ]

    def _held(self, run: Execution, place: Location) -> Value:
        word = _read(run, place)
        if type(word) not in (int, Form) or divmod(word, 1 << self._word)[0] != 0:
            raise Unproved("a number depends on an undefined value", run.cpu.at)
        return word

    def rename(self, run: Execution, atoms: Sequence[Form]) -> None:
        """Puts an atom's words in place of each number's, and forgets any earlier use of it."""
        changes = []
        for copies, rest in zip(self._copies.values(), list[Value](atoms), strict=True):
            for places in copies.values():
                rest, word = divmod(rest, 1 << self._word)
                changes += [(x, word) for x in places if same(_read(run, x), _read(run, places[0]))]
        _forget_from(run, min(min(atom.terms) for atom in atoms))
        for place, word in changes:
            write(run, place, word)
