"""What the compression functions of SHA-256 and SHA-512 share (FIPS 180-4).

A block is worked through in stages. Each makes its share of the message schedule's new words, and
then runs its share of the rounds. So only part of the schedule is kept at a time, and none of it
is made in vain. Fewer stages take less time and more stack.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import count, islice
from math import gcd
from operator import add, or_

from ..arithmetic.rotations import xor_of_rotations
from ..component import BuildOption, Component
from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.numbers import Number, Sum
from ..dsl.signature import Array, Input, Kernel, Output, byte_string, limb_array
from ..settings import Settings
from .copying import COPYING

Counts = tuple[int, int, int]
PIECE = byte_string(1).repeat(16)  # what one call copies into an unfinished block


def _copy_piece(b: Builder, r: Ref, a: Ref) -> None:
    for place, byte in zip(r, a, strict=True):
        place.store(byte.load())


def _copies_pieces(settings: Settings) -> bool:
    """The smallest code has only `ls_copy`."""
    return settings.profile != "small"


def _limb_by_limb(*words: Number) -> Iterator[list[Number]]:
    """Logic that is finished for one limb before the next begins needs fewer registers."""
    return ([word[i : i + 1] for word in words] for i in range(len(words[0])))


def _joined(limbs: Sequence[Number]) -> Number:
    return Number(limbs[0].b, (limb.limb(0) for limb in limbs))


@dataclass(frozen=True)
class Sha2:
    stem: str
    bits: int  # of a word
    rounds: int
    sums: tuple[Counts, Counts]  # the rotations of Σ0 and Σ1
    sigmas: tuple[Counts, Counts]  # the two rotations and the shift of σ0 and σ1

    @property
    def size(self) -> int:
        """Of a word, in bytes."""
        return self.bits // 8

    def component(self, kernels: list[Kernel]) -> Component:
        stem, upper = self.stem, self.stem.upper()
        parameters = Output("r", PIECE), Input("a", PIECE)
        copy = Kernel(f"{stem}_copy", f"r = a, for {PIECE.size} bytes", parameters, _copy_piece)
        own = BuildOption(
            f"OWN_{upper}",
            f"The application supplies SHA-{8 * self.bits}",
            f"whether you supply ls_{stem}_init, ls_{stem}_update and ls_{stem}_final",
        )
        return Component(
            needs=(COPYING,),
            kernels=lambda settings: [*kernels, copy] if _copies_pieces(settings) else kernels,
            runtime=(stem,),
            interface=stem,
            defines=lambda settings: {f"LS_{upper}_PIECE": PIECE.size * _copies_pieces(settings)},
            build_options=(own,),
            widest_call=5,
        )

    def octets(self, words: int) -> Array:
        return byte_string(1).repeat(words * self.size)

    def fractions(self, degree: int, how_many: int) -> list[int]:
        """A word of the fractional part of that root of each of the first primes."""
        found = []
        primes = (n for n in count(2) if all(n % d for d in range(2, n)))
        for prime in islice(primes, how_many):
            root = 0
            for bit in reversed(range(self.bits + 6)):
                if (root | 1 << bit) ** degree <= prime << self.bits * degree:
                    root |= 1 << bit
            found.append(root % 2**self.bits)
        return found

    def round_constants(self, b: Builder) -> Ref:
        shape = limb_array(self.size, self.rounds)
        return b.constant(f"{self.stem}_constants", shape, *self.fractions(3, self.rounds))

    def store_first_hash(self, b: Builder, r: Ref) -> None:
        data = b"".join(word.to_bytes(self.size, "big") for word in self.fractions(2, 8))
        first = b.constant(f"{self.stem}_first_hash", self.octets(8), *data)
        with b.loop(len(r)) as loop:
            loop.walk(r).store(loop.walk(first).load())

    def _lowest_first(self, octets: Ref, index: int) -> Iterator[tuple[int, Ref]]:
        """The bytes of one big-endian word in a string, each with the place of its lowest bit."""
        return ((8 * i, octets[self.size * (index + 1) - 1 - i]) for i in range(self.size))

    def load_big_endian(self, octets: Ref, index: int) -> Number:
        cells = self._lowest_first(octets, index)
        return reduce(or_, (cell.load() << place for place, cell in cells))

    def store_big_endian(self, octets: Ref, index: int, word: Number) -> None:
        for place, cell in self._lowest_first(octets, index):
            whole, within = divmod(place, word.b.bits)
            cell.store((word[whole : whole + 1] >> within).low(8))

    def read_words(self, b: Builder, octets: Ref, *copies: Ref) -> None:
        """Stores the big-endian words of a string in each of some arrays."""
        together = b.choices.words
        with b.loop(len(octets) // self.size // together) as loop:
            given = loop.walk(octets, self.size * together)
            places = [loop.walk(array, together) for array in copies]
            for i in range(together):
                word = self.load_big_endian(given, i)
                for some in places:
                    some[i].store(word)

    def big_sigma(self, which: int, x: Number) -> Number:
        return xor_of_rotations(x, self.bits, self.sums[which])

    def sigma(self, which: int, x: Number) -> Number:
        first, second, shift = self.sigmas[which]
        return xor_of_rotations(x, self.bits, (first, second), shift)

    def word_sum(self, *words: Number) -> Number:
        return reduce(add, map(Sum.of, words)).modulo(self.bits // words[0].b.bits)

    def _round(
        self, variables: Sequence[Number], earlier: Number | None, w: Ref, k: Ref
    ) -> tuple[Number, Number, Number]:
        """The next a and e, and a ^ b. The round before may give its own a ^ b as `earlier`."""
        a, b, c, d, e, f, g, h = variables
        sigma1 = self.big_sigma(1, e)
        choice = _joined([z ^ x & (y ^ z) for x, y, z in _limb_by_limb(e, f, g)])
        t = self.word_sum(choice, sigma1, h, k.load(), w.load())
        next_e = self.word_sum(t, d)
        sigma0 = self.big_sigma(0, a)
        differences, majority = [], []
        for x, y, z in _limb_by_limb(a, b, c if earlier is None else earlier):
            differences.append(x ^ y)
            majority.append(y ^ differences[-1] & (y ^ z if earlier is None else z))
        return self.word_sum(_joined(majority), sigma0, t), next_e, _joined(differences)

    def _round_in_memory(
        self, old: list[Ref], new: list[Ref], kept: list[Number], w: Ref, k: Ref
    ) -> list[Number]:
        """Takes the working variables from their `old` places, and leaves them in their `new` ones.

        If `kept` is not empty it has a, e and b ^ c, and the result has them for the next round.
        """
        variables, earlier = [place.load() for place in old], None
        if kept:
            variables[0], variables[4], earlier = kept
        next_a, next_e, difference = self._round(variables, earlier, w, k)
        for i, word in reversed(list(enumerate((next_a, *variables[:3], next_e, *variables[4:7])))):
            if i % 4 == 0 or new[i] is not old[i - 1]:
                new[i].store(word)
        return [next_a, next_e, difference] if kept else []

    def _rounds_in_memory(self, b: Builder, variables: Ref, w: Ref, constants: Ref) -> None:
        """The new a can take the place of d, and the new e that of h. After four rounds all are
        then back where they began, and none has been moved. A shorter pass must move them."""
        together, places = gcd(b.choices.rounds, len(w)), list(variables)
        order = (3, 0, 1, 2, 7, 4, 5, 6) if together % 4 == 0 else range(8)
        first = []
        if b.choices.resident:
            first = [places[0].load(), places[4].load(), places[1].load() ^ places[2].load()]
        with b.loop(len(w) // together) as loop:
            carried = [loop.carry(word, 2**self.bits - 1) for word in first]
            kept = [variable.value for variable in carried]
            for word, k in zip(loop.walk(w, together), loop.walk(constants, together), strict=True):
                following = [places[i] for i in order]
                kept, places = self._round_in_memory(places, following, kept, word, k), following
            for variable, value in zip(carried, kept, strict=True):
                variable.value = value

    def _rounds_in_registers(
        self, b: Builder, first: list[Number], w: Ref, constants: Ref
    ) -> list[Number]:
        together, start = gcd(b.choices.rounds, len(w)), [*first, first[1] ^ first[2]]
        with b.loop(len(w) // together) as loop:
            carried = [loop.carry(word, 2**self.bits - 1) for word in start]
            *variables, earlier = (variable.value for variable in carried)
            for word, k in zip(loop.walk(w, together), loop.walk(constants, together), strict=True):
                next_a, next_e, earlier = self._round(variables, earlier, word, k)
                variables = [next_a, *variables[:3], next_e, *variables[4:7]]
            for variable, value in zip(carried, (*variables, earlier), strict=True):
                variable.value = value
        return [variable.value for variable in carried[:8]]

    def _extend(self, b: Builder, w: Ref) -> None:
        """Makes the rest of the message schedule in `w` from its first 16 words."""
        together = gcd(b.choices.rounds, len(w) - 16)
        resident = (0, *range(9, 16)) if self.bits == b.bits else (0, 14, 15)
        first = {i: w[i].load() for i in resident} if b.choices.resident else {}
        with b.loop((len(w) - 16) // together) as loop:
            carried = {i: loop.carry(word, 2**self.bits - 1) for i, word in first.items()}
            kept = {i: variable.value for i, variable in carried.items()}
            near = loop.walk(w, 16 + together, step=together)
            for t in range(together):
                oldest, recent = (kept[i] if kept else near[i].load() for i in (t, t + 14))
                sigma1 = self.sigma(1, recent)
                sigma0 = self.sigma(0, second := near[t + 1].load())
                middle = kept[t + 9] if 9 in carried else near[t + 9].load()
                near[t + 16].store(newest := self.word_sum(sigma1, sigma0, oldest, middle))
                if kept:
                    kept |= {t + 1: second, t + 16: newest}
            for i, variable in carried.items():
                variable.value = kept[i + together]

    def _slide(self, b: Builder, w: Ref) -> None:
        """Moves the last 16 words to the front."""
        distance, together = len(w) - 16, 2 * b.choices.words if b.choices.words > 1 else 1
        with b.loop(16 // together) as loop:
            near = loop.walk(w, distance + together, step=together)
            for i in range(together):
                near[i].store(near[distance + i].load())

    def schedule(self, b: Builder) -> Ref:
        """Room for the block's words, and for those that one stage makes."""
        return b.scratch(limb_array(self.size, 16 + (self.rounds - 16) // b.choices.stages))

    def holds_variables(self, b: Builder) -> bool:
        """Whether all eight stay in registers, from the first round to the last."""
        return b.choices.resident and self.bits == b.bits and b.choices.stages == 1

    def run_in_registers(self, b: Builder, before: Ref, w: Ref) -> list[Number]:
        """The working variables after every round, given the block's words in a `schedule`."""
        self._extend(b, w)
        first = [word.load() for word in before]
        return self._rounds_in_registers(b, first, w, self.round_constants(b))

    def run_in_memory(self, b: Builder, variables: Ref, w: Ref) -> None:
        """Takes the working variables through every round."""
        constants, stages = self.round_constants(b), b.choices.stages
        rounds, steps = self.rounds // stages, len(w) - 16
        if stages == 1:
            self._extend(b, w)
            self._rounds_in_memory(b, variables, w, constants)
            return
        with b.loop(stages) as stage:
            self._extend(b, w)
            # The rounds gain on the schedule, so each stage finds its words further along.
            words = stage.walk(w, rounds, step=rounds - steps)
            self._rounds_in_memory(b, variables, words, stage.walk(constants, rounds))
            self._slide(b, w)
