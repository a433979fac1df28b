"""Builds a library's files, and proves its kernels and its public functions.

Of the generator this takes the kernels' contracts alone: nothing is compiled from a description.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from generator.arithmetic.prime import Prime
from generator.catalogue import feature_kernels
from generator.curves.prime_field import field_kernels
from generator.curves.wiping import burn_kernel
from generator.features import burns_of
from generator.library import ASSEMBLY
from generator.settings import Settings
from generator.targets import Target
from verify.chip import HARNESS
from verify.errors import Overflow
from verify.proof.prover import SECONDS, Prover, Verdict
from verify.proof.runtime import SOURCE
from verify.proof.subject import Subject
from verify.protocols import OPERATIONS
from verify.toolchain import Compiler, Objects


class LibraryProof:
    """A library that does not fit its chip as a whole is linked in as many images as it needs."""

    def __init__(
        self,
        target: Target,
        settings: Settings,
        prime: Prime | None,
        files: Mapping[str, str],
        compiler: Compiler = "clang",
        seconds: float = SECONDS,
    ) -> None:
        self._settings, self._prime, self._seconds = settings, prime, seconds
        traits = settings.isa(target).traits
        kernels = field_kernels(prime, traits) if prime else feature_kernels(traits, settings)
        self._kernels = kernels + [
            burn_kernel(0, x) for x in burns_of(settings.features) if not prime
        ]
        self.kernel_names = [kernel.name for kernel in self._kernels]
        header = "".join(text for name, text in files.items() if name.endswith("/limbsmith.h"))
        declared = (name for name in OPERATIONS if f" {self._symbol(name)}(" in header)
        self.function_names = [name for name in declared if OPERATIONS[name].parameters]
        # The linker keeps a private kernel that nothing calls only if it can be asked for.
        exports = "".join(f"\n.global {self._symbol(name)}\n" for name in self.kernel_names)
        # The harness goes first, where an AVR's pointer to a function can reach it.
        sources = {**HARNESS, **files, ASSEMBLY: files[ASSEMBLY] + exports}
        self._objects = Objects(target, sources, compiler)
        self.provers: list[Prover] = []
        self._link(self.kernel_names + self.function_names)

    def _symbol(self, name: str) -> str:
        return f"{self._settings.prefix}_{name}"

    def _link(self, names: Sequence[str]) -> None:
        try:
            image = self._objects.link([*map(self._symbol, names), SOURCE])
        except Overflow:
            for half in (names[: len(names) // 2], names[len(names) // 2 :]) * (len(names) > 1):
                self._link(half)
            return
        prover = Prover(Subject(image, self._kernels, self._settings, self._prime), self._seconds)
        for first in self.provers[:1]:  # the images hold the same code
            prover.verdicts, prover.subject.footprints = first.verdicts, first.subject.footprints
        self.provers.append(prover)

    def _prover(self, name: str) -> Prover | None:
        return next((prover for prover in self.provers if prover.subject.has(name)), None)

    def kernels(self, names: Iterable[str] | None = None) -> Iterator[Verdict]:
        for name in self.kernel_names if names is None else names:
            prover = self._prover(name)
            yield prover.verdict(name) if prover else _missing(name)

    def functions(self) -> Iterator[Verdict]:
        for name in self.function_names:
            prover = self._prover(name)
            yield prover.function(name) if prover else _missing(name)


def _missing(name: str) -> Verdict:
    return Verdict(name, "unproved", "the library does not define it, or it does not fit the chip")
