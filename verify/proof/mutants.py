"""The prover's control: change one instruction of a proved kernel, then prove it and test it."""

from __future__ import annotations

import copy
import random
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace

from limbsmith.verify.checks.kernels import check_kernel
from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.emulators import boot
from limbsmith.verify.harness.firmware import Firmware
from limbsmith.verify.harness.image import Image
from limbsmith.verify.proof.execution.cpu import Instruction
from limbsmith.verify.proof.execution.image import Subject
from limbsmith.verify.proof.prover import Prover, Verdict
from limbsmith.verify.proof.spreading import spread

EXAMPLES = 30  # that the emulator tries on a mutant
SECONDS = 20.0  # of work, for its proof
# The instructions that a change applies to: by their text, and by their size if that is given.
# It acts on their bytes as a little-endian number.
Change = tuple[str, str, int, Callable[[int], int]]
Site = tuple[
    int, int, Callable[[int], int]
]  # an address, the size of its instruction, and a change


def _exchange(*pairs: tuple[int, int]) -> Callable[[int], int]:
    def change(code: int) -> int:
        for i, j in pairs:
            code ^= ((code >> i ^ code >> j) & 1) * (1 << i | 1 << j)
        return code

    return change


def _nibbles(i: int, j: int) -> list[tuple[int, int]]:
    return [(i + n, j + n) for n in range(4)]


def _flip(mask: int) -> Callable[[int], int]:
    return lambda code: code ^ mask


CARRY, OPERANDS, SHIFT, OFFSET = "a carry dropped", "operands swapped", "a shift", "an offset"
LOGIC, CONSTANT = "XOR for OR, or OR for XOR", "a constant"
CHANGES: dict[str, Sequence[Change]] = {
    "armv7em": (
        (CARRY, r"adcs?(\.w)? ", 4, _flip(0x40)),
        (CARRY, r"sbcs?(\.w)? ", 4, _flip(0xC0)),
        (CARRY, "umaal ", 4, _flip(0x60_0040)),
        (OPERANDS, r"(subs?|sbcs?)(\.w)? \w+, \w+, \w+$", 4, _exchange(*_nibbles(0, 16))),
        (OPERANDS, "um(aal|ull|lal) ", 4, _exchange(*_nibbles(24, 28))),
        (SHIFT, r".*(ls[lr](\.w)? .*#|ubfx )", 4, _flip(1 << 23)),
        (OFFSET, r"(ldr|str)\.w \w+, \[\w+(, #\w+)?\]$", 4, _flip(4 << 16)),
        (OFFSET, r"(ldr|str) \w+, \[r\d(, #\w+)?\]$", 2, _flip(0x40)),
        (OFFSET, r"(ldrb|strb)\.w \w+, \[\w+(, #\w+)?\]$", 4, _flip(1 << 16)),
        (OFFSET, "addw r", 4, _flip(16 << 16)),
        (LOGIC, "eor|orr", 4, _flip(0xC0)),
        (CONSTANT, r"(mov|and|eor|orr|add)s?(\.w)? [^#]*, #", 4, _flip(1 << 16)),
    ),
    "avr": (
        (CARRY, "adc |sbc |sbci ", 2, _flip(0x1000)),
        (OPERANDS, "(add|adc|sub|sbc|mov|eor) ", 2, _exchange(*_nibbles(0, 4), (8, 9))),
        (SHIFT, "lsr |ror ", 2, _flip(1)),
        (SHIFT, "andi ", 2, _flip(0x400)),
        (OFFSET, r"(ld|st) .*[YZ]\+\d", 2, _flip(1)),
        (OFFSET, "subi ", 2, _flip(0x100)),
        (LOGIC, "e?or ", 2, _flip(0xC00)),
        (CONSTANT, "ldi |ori ", 2, _flip(1)),
    ),
    "msp430": (
        (CARRY, "addc ", 0, _flip(0x3000)),
        (CARRY, "subc ", 0, _flip(0xF000)),
        (OPERANDS, r"(addc?|subc?|mov|xor) r\d+, r\d+$", 2, _exchange(*_nibbles(0, 8))),
        (SHIFT, "rrc ", 2, _flip(0x100)),
        (SHIFT, "and #", 4, _flip(0x4000 << 16)),
        (OFFSET, r"(mov|addc?|subc?) .*\d\(", 4, _flip(2 << 16)),
        (OFFSET, r"add #\w+, r", 4, _flip(16 << 16)),
        (LOGIC, "xor |bis ", 0, _flip(0x3000)),
        (CONSTANT, r"(mov|and|xor) #\w+, r", 4, _flip(1 << 16)),
    ),
}


@dataclass(frozen=True)
class Outcome:
    mutant: str
    verdict: Verdict
    fails_tests: bool

    @property
    def proved(self) -> bool:
        return self.verdict.passed

    @property
    def kind(self) -> str:
        tested = "fail the tests" if self.fails_tests else "pass the tests"
        rejected = "left undecided" if self.verdict.inconclusive else "rejected"
        return f"{'proved' if self.proved else rejected} that {tested}"


def subject_of(firmware: Firmware, image: Image | None = None) -> Subject:
    library = firmware.library
    kernels = [program.kernel for program in library.programs.values()]
    return Subject(image or firmware.machine.image, kernels, library.settings, library.prime)


def instructions(subject: Subject, name: str) -> Iterator[tuple[int, Instruction]]:
    cpu, address = subject.cpu({}), subject.entry(name)
    end = address + subject.image.sizes[subject.symbol(name)]
    while address < end:
        yield address, (instruction := cpu.fetch(address))
        address += instruction.size


def patched(image: Image, address: int, size: int, change: Callable[[int], int]) -> Image:
    start = address - image.target.flash.start
    code = change(int.from_bytes(image.flash[start : start + size], "little"))
    flash = image.flash[:start] + code.to_bytes(size, "little") + image.flash[start + size :]
    return replace(image, flash=flash)


def campaign(
    firmware: Firmware,
    count: int,
    seed: int,
    names: Sequence[str] = (),
    seconds: float = SECONDS,
    jobs: int = 1,
) -> Generator[Outcome, None, None]:
    """Draws a kernel, then a kind of change, then a place for it.

    Every other kernel is taken as proved, which saves the time and can only help a mutant.
    """
    subject, source = subject_of(firmware), random.Random(seed)
    names = names or [x.name for x in subject.entries.values()]
    sites = {name: found for name in names if (found := _sites(subject, name))}
    if not sites:
        raise Fault("no kernel fits in one image, so there is nothing to mutate")
    mutants: list[tuple[str, str, Site]] = []
    while len(mutants) < count:
        kinds = sites[name := source.choice([*sites])]
        kind = source.choice(sorted(kinds))
        site = source.choice(kinds[kind])
        if patched(subject.image, *site).flash != subject.image.flash:
            mutants.append((name, kind, site))

    def outcome(drawn: tuple[str, str, Site]) -> Outcome:
        name, kind, site = drawn
        image = patched(subject.image, *site)
        prover = Prover(subject_of(firmware, image), seconds, search=False)
        prover.verdicts = {x: Verdict(x, "proved") for x in subject.kernels if x != name}
        prover.subject.footprints = {x: y for x, y in subject.footprints.items() if x[0] != name}
        verdict = prover.verdict(name)
        # The others that it has worked out are of its callees, which have not changed.
        subject.footprints |= {x: y for x, y in prover.subject.footprints.items() if x[0] != name}
        mutant = f"{kind} at {subject.instruction(site[0])}"
        return Outcome(mutant, verdict, _fails_tests(firmware, image, name))

    return spread(outcome, mutants, jobs)


def _sites(subject: Subject, name: str) -> dict[str, list[Site]]:
    sites: dict[str, list[Site]] = {}
    for address, instruction in instructions(subject, name):
        for kind, pattern, size, change in CHANGES[subject.image.target.isa]:
            if size in (0, instruction.size) and re.match(pattern, instruction.text):
                sites.setdefault(kind, []).append((address, instruction.size, change))
    return sites


def _fails_tests(firmware: Firmware, image: Image, name: str) -> bool:
    mutant = copy.copy(firmware)
    mutant.machine, mutant.fits = boot(image), True
    try:
        check_kernel(mutant, name, EXAMPLES)
    except Fault:
        return True
    return False
