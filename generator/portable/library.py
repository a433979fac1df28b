"""A whole library whose kernels are C."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

from ..catalogue import load_schedule
from ..contents import CURVES, Contents
from ..dsl.linking import build_all
from ..dsl.program import Program, Region
from ..dsl.signature import Kernel
from ..output.sources import Sources
from ..primitives.wiping import stack_wipe_kernel
from ..schedule import Schedule
from ..settings import Settings
from ..targets import PORTABLE
from .functions import CFunction, print_function
from .printer import TRAITS

C_KERNELS = "src/limbsmith_kernels.c"
RED_ZONE = 128  # bytes below the stack pointer, which some ABIs let a function use


@dataclass(frozen=True)
class PortableLibrary(Sources):
    kernel_templates: ClassVar = {C_KERNELS: "kernels.c", "src/limbsmith_portable.h": "portable.h"}
    functions: dict[str, CFunction]

    @property
    def programs(self) -> dict[str, Program]:
        return {name: function.program for name, function in self.functions.items()}

    @property
    def public_kernels(self) -> list[Kernel]:
        """The stack wipe's depth is the user's to set, so the template defines it."""
        return [*super().public_kernels, stack_wipe_kernel(0)]

    @property
    def printed(self) -> list[CFunction]:
        """Without the private kernels that nothing calls, of which a compiler would warn."""
        kept: list[CFunction] = []
        for name, function in reversed(self.functions.items()):
            if not function.program.kernel.private or any(f"do_{name}" in f.names for f in kept):
                kept.append(function)
        return kept[::-1]

    @property
    def constants(self) -> list[Region]:
        used = {name for function in self.printed for name in function.names}
        return [region for region in super().constants if f"ls_{region.name}" in used]

    @property
    def wipe_bytes(self) -> int:
        """As if the compiler gave every variable a place of its own in the frame."""
        frames = (f.stack for f in self.printed if f.program.kernel.sees_secrets)
        return RED_ZONE + max(frames, default=0)

    def with_entries(self) -> PortableLibrary:
        return replace(self, functions=print_kernels(self.entries(), Schedule(), self.functions))


def print_kernels(
    kernels: Iterable[Kernel], tuning: Schedule, earlier: Mapping[str, CFunction]
) -> dict[str, CFunction]:
    """Add kernels to those printed `earlier`."""
    functions = dict(earlier)
    known = (function.program.kernel for function in earlier.values())
    for program in build_all(kernels, TRAITS, tuning.choices, known):
        functions[program.kernel.name] = print_function(program, functions)
    return functions


def make_portable_library(settings: Settings, contents: Contents = CURVES) -> PortableLibrary:
    kernels = contents.kernels(TRAITS, settings)
    functions = print_kernels(kernels, load_schedule(PORTABLE, settings, contents), {})
    return PortableLibrary(PORTABLE, settings, contents, functions)
