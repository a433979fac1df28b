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
from verify.proof.calls import public_functions
from verify.proof.prover import SECONDS, Premised, Prover, Verdict
from verify.proof.runtime import SOURCE, function_verdict
from verify.proof.spreading import spread
from verify.proof.subject import Subject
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
        burns = [] if prime else [burn_kernel(0, name) for name in burns_of(settings.features)]
        self._kernels = kernels + burns
        self.kernel_names = [kernel.name for kernel in self._kernels]
        self._functions = {} if prime else public_functions(files, settings)
        self.function_names = list(self._functions)
        # The linker keeps a private kernel that nothing calls only if it can be asked for.
        exports = "".join(f"\n.global {self._symbol(name)}\n" for name in self.kernel_names)
        # The harness goes first, where an AVR's pointer to a function can reach it.
        sources = {**HARNESS, **files, ASSEMBLY: files[ASSEMBLY] + exports}
        self._objects = Objects(target, sources, compiler)
        self.provers: list[Prover] = []
        self._link([*map(self._symbol, self.kernel_names), *self._functions.values()])

    def _symbol(self, name: str) -> str:
        return f"{self._settings.prefix}_{name}"

    def _link(self, symbols: Sequence[str]) -> None:
        try:
            image = self._objects.link([*symbols, SOURCE])
        except Overflow:
            if middle := len(symbols) // 2:
                self._link(symbols[:middle])
                self._link(symbols[middle:])
            return
        prover = Prover(Subject(image, self._kernels, self._settings, self._prime), self._seconds)
        for first in self.provers[:1]:  # the images hold the same code
            prover.verdicts, prover.premised = first.verdicts, first.premised
            prover.subject.footprints = first.subject.footprints
        self.provers.append(prover)

    def _prover(self, symbol: str) -> Prover | None:
        return next((x for x in self.provers if symbol in x.subject.image.symbols), None)

    def kernels(self, names: Iterable[str] | None = None, jobs: int = 1) -> Iterator[Verdict]:
        names = self.kernel_names if names is None else list(names)
        for name, found in zip(names, spread(self._on_premise, names, jobs), strict=True):
            if prover := self._prover(self._symbol(name)):
                prover.premised[name] = found
            yield prover.verdict(name) if prover else _missing(name)

    def _on_premise(self, name: str) -> Premised:
        prover = self._prover(self._symbol(name))
        return prover.on_premise(name) if prover else (_missing(name), [])

    def functions(self, names: Iterable[str] | None = None, jobs: int = 1) -> Iterator[Verdict]:
        return spread(self._function, self.function_names if names is None else names, jobs)

    def _function(self, name: str) -> Verdict:
        prover = self._prover(symbol := self._functions[name])
        return function_verdict(prover.subject, name, symbol) if prover else _missing(name)


def _missing(name: str) -> Verdict:
    return Verdict(name, "unproved", "the library does not define it, or it does not fit the chip")
