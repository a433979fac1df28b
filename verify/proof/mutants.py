"""The prover's control: change one instruction of a proved kernel, then prove it and test it."""

import copy
import random
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ..builds.firmware import Firmware
from ..checks.kernels import check_kernel
from ..errors import Fault
from ..harness.image import Image
from ..harness.isa import isa_part
from ..harness.machine import boot
from ..harness.workers import WithState, spread
from .execution.cpu import Instruction
from .execution.image import LinkedCode
from .execution.interrupts import interrupts_noted
from .execution.verdicts import Verdict
from .mutation import Change, Mutation
from .prover import Prover

EXAMPLES = 30  # that the emulator tries on a mutant
SECONDS = 20.0  # of work, for its proof
Site = tuple[int, int, Change]  # an instruction's address and size, and what is done to it
Mutant = tuple[str, str, int, bytes]  # a kernel, the kind of change, an address, and the new code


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


def code_of(firmware: Firmware, image: Image | None = None) -> LinkedCode:
    library = firmware.library
    kernels = [program.kernel for program in library.programs.values()]
    return LinkedCode(image or firmware.machine.image, kernels, library.settings, library.contents)


def instructions(code: LinkedCode, name: str) -> Iterator[tuple[int, Instruction]]:
    return code.decoded(code.entry(name), code.image.sizes[code.symbol(name)])


def _changed(image: Image, address: int, size: int, change: Change) -> bytes:
    start = address - image.target.flash.start
    code = change(int.from_bytes(image.flash[start : start + size], "little"))
    return code.to_bytes(size, "little")


def patched(image: Image, address: int, size: int, change: Change) -> Image:
    return image.patched(address, _changed(image, address, size, change))


class MutationCampaign:
    """Each worker calls `build` to get the same firmware, so `build` must pickle."""

    def __init__(self, build: Callable[[], Firmware]) -> None:
        self._build, self.firmware = build, build()
        self._code = code_of(self.firmware)

    def outcomes(
        self, count: int, seed: int, names: Sequence[str] = (), jobs: int = 1
    ) -> Generator[Outcome, None, None]:
        """Draws a kernel, then a kind of change, then a place for it."""
        code, source = self._code, random.Random(seed)
        names = names or [x.name for x in code.entries.values()]
        sites = {name: found for name in names if (found := _sites(code, name))}
        if not sites:
            raise Fault("no kernel fits in one image, so there is nothing to mutate")
        mutants: list[Mutant] = []
        while len(mutants) < count:
            kinds = sites[name := source.choice([*sites])]
            kind = source.choice(sorted(kinds))
            site = source.choice(kinds[kind])
            if patched(code.image, *site).flash != code.image.flash:
                mutants.append((name, kind, site[0], _changed(code.image, *site)))
        judge = WithState(MutationCampaign._outcome, self, partial(MutationCampaign, self._build))
        return spread(judge, mutants, jobs)

    @interrupts_noted()
    def _outcome(self, mutant: Mutant) -> Outcome:
        """Every other kernel is taken as proved, which saves time and can only help the mutant."""
        (name, kind, address, replacement), code = mutant, self._code
        image = code.image.patched(address, replacement)
        prover = Prover(code_of(self.firmware, image), SECONDS, search=False)
        prover.verdicts = {x: Verdict(x, "proved") for x in code.kernels if x != name}
        prover.code.footprints = {x: y for x, y in code.footprints.items() if x[0] != name}
        verdict = prover.verdict(name)
        # The other footprints that it has worked out are of its callees, which have not changed.
        code.footprints |= {x: y for x, y in prover.code.footprints.items() if x[0] != name}
        code.cpu({}).fetch(address)  # so that the original instruction can be shown
        where = f"{kind} at {code.instruction(address)}"
        return Outcome(where, verdict, _fails_tests(self.firmware, image, name))


def _sites(code: LinkedCode, name: str) -> dict[str, list[Site]]:
    sites: dict[str, list[Site]] = {}
    mutations: Sequence[Mutation] = isa_part(code.image.target, "mutations")
    for address, instruction in instructions(code, name):
        for mutation in mutations:
            if mutation.suits(instruction):
                site = address, instruction.size, mutation.change
                sites.setdefault(mutation.kind, []).append(site)
    return sites


def _fails_tests(firmware: Firmware, image: Image, name: str) -> bool:
    mutant = copy.copy(firmware)
    mutant.machine, mutant.fits = boot(image), True
    try:
        check_kernel(mutant, name, EXAMPLES)
    except Fault:
        return True
    return False
