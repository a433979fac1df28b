"""A whole library for one chip, as text: the kernels, the C runtime, headers and build files."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import jinja2

from generator import VERSION, resources
from generator.arithmetic.prime import Prime
from generator.build_files import Build
from generator.curves.known_answers import known_answer_kernel
from generator.curves.prime_field import field_kernels
from generator.curves.wiping import burn_kernel
from generator.dsl.builder import Builder
from generator.dsl.program import Program, Region, Traits
from generator.dsl.signature import Kernel
from generator.errors import InputError, TooLarge
from generator.features import burns_of, parts_of
from generator.features.part import Part
from generator.isa.machine import Isa
from generator.listing import Listing, data_lines, prototype, write_listing
from generator.pipeline import Function, Memo, compile_kernels, secret_depth
from generator.schedule import LARGE_BITS, Schedule
from generator.settings import FEATURES, Feature, Settings
from generator.targets import Target
from generator.user_input import unknown

ASSEMBLY = "src/limbsmith_kernels.S"
RUNTIME_CODE = 400  # bytes, roughly, for each file of C
RUNTIME_FRAMES = 256  # bytes, roughly: digits, the C's own frames, and the caller's keys
CURVE_SETTINGS = (
    "features",
    "lookup",
    "endomorphisms",
    "comb",
    "randomize_table",
)  # a bare field has no use for them
_PREFIX = "<prefix>"  # stands for the setting until the symbols have been renamed
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(resources.TEMPLATES),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.j2").render(values)


def feature_kernels(traits: Traits, settings: Settings) -> list[Kernel]:
    """Callees come before their callers."""
    parts = parts_of(settings.features)
    kernels = {k.name: k for part in parts for k in part.kernels(traits, settings)}
    answers = [bytes.fromhex(part.self_test[1]) for part in parts if part.self_test]
    return [*kernels.values(), *([known_answer_kernel(answers)] if answers else [])]


@cache
def kernel_names() -> tuple[str, ...]:
    """All that a schedule may name, whichever library is being made."""
    traits = Traits(32)
    kernels = [
        kernel
        for choice in (True, False)
        for kernel in feature_kernels(traits, Settings(features=FEATURES, endomorphisms=choice))
    ]
    return tuple(dict.fromkeys(k.name for k in kernels + field_kernels(Prime(127, 1), traits)))


def load_schedule(target: Target, settings: Settings, prime: Prime | None) -> Schedule:
    conditions = [settings.profile, f"multiplier{settings.multiplier}"]
    conditions += ["fpu"] * target.fpu + ["large"] * bool(prime and prime.k > LARGE_BITS)
    schedule, names = Schedule(), kernel_names()
    for path in filter(None, (resources.SCHEDULES / f"{target.schedule}.toml", settings.schedule)):
        schedule = schedule.overlaid(path, target, conditions, names)
    return schedule


@dataclass(frozen=True)
class Sources(ABC):
    """The library of the settings' features, or with `prime` that of a bare field.

    This is all that does not depend on whether its kernels are assembly or C.
    """

    target: Target
    settings: Settings
    prime: Prime | None
    # Flash and stack in bytes, where a budget had them measured.
    measured: tuple[int, int] | None = field(default=None, kw_only=True)

    @property
    @abstractmethod
    def traits(self) -> Traits: ...

    @property
    @abstractmethod
    def programs(self) -> dict[str, Program]: ...

    @property
    @abstractmethod
    def kernel_templates(self) -> dict[str, str]:
        """The template of each file that holds the kernels, by its path."""

    @abstractmethod
    def with_entries(self) -> Sources:
        """With the kernels of `entries` too."""

    def symbol(self, name: str) -> str:
        return f"{self.settings.prefix}_{name}"

    def find(self, name: str, others: Iterable[str] = ()) -> str:
        """The kernel, or one of `others`, that a user means: the prefix is optional."""
        known = [*self.programs, *others]
        for candidate in name, name.removeprefix(self.symbol("")), name.removeprefix("ls_"):
            if candidate in known:
                return candidate
        raise InputError(unknown("kernel", name.removeprefix(self.symbol("")), known))

    @property
    def parts(self) -> tuple[Part, ...]:
        return () if self.prime else parts_of(self.settings.features)

    @cached_property
    def interface(self) -> list[str]:
        """The functions that limbsmith.h declares, without their prefix."""
        declaration = rf"^\w+ {self.symbol('')}(\w+)\("
        return re.findall(declaration, self.files["src/limbsmith.h"], re.MULTILINE)

    @property
    def footprint(self) -> str:
        """What was measured, and under which choices."""
        assert self.measured
        spelled = self.settings.spelled()
        keys = ("profile",) if self.prime else ("profile", "endomorphisms", "comb")
        chosen = " ".join(f"{key}={spelled[key]}" for key in keys)
        return "{} B of flash and {} B of stack, with {}".format(*self.measured, chosen)

    @property
    def public_kernels(self) -> list[Kernel]:
        return [x.kernel for x in self.programs.values() if not x.kernel.private]

    @property
    def constants(self) -> list[Region]:
        regions = (region for x in self.programs.values() for region in x.constants)
        return list({region.name: region for region in regions}.values())

    @property
    def table_size(self) -> int:
        return sum(region.size for region in self.constants)

    @cached_property
    def files(self) -> dict[str, str]:
        """The text of each file, by its path within the library's folder."""
        header = "field.h" if self.prime else "limbsmith.h"
        templates = {
            "src/limbsmith.h": header,
            **self.kernel_templates,
            "limbsmith-report.md": "report.md",
        }
        if not self.prime:
            templates["src/limbsmith_kernels.h"] = "kernels.h"
        files = {path: self._render(template) for path, template in templates.items()}
        for name in (name for part in self.parts for name in part.sources + part.types):
            text = (resources.C_RUNTIME / name).read_text("utf-8")
            files[f"src/{name}"] = self._render("runtime.c", text=text)
        build = Build(self.target, self.settings, tuple(files))
        files |= {path: self._render(name, build=build) for path, name in build.templates.items()}
        return dict(sorted(files.items()))

    def entries(self) -> list[Kernel]:
        """One more kernel, call_NAME, for each private one, so that tests can call it."""

        def entry(kernel: Kernel) -> Kernel:
            def describe(b: Builder, *arguments: Any) -> None:
                b.call(kernel.name, *arguments)

            return replace(kernel, name=f"call_{kernel.name}", describe=describe, private=False)

        return [entry(x.kernel) for x in self.programs.values() if x.kernel.private]

    def _render(self, template: str, **more: object) -> str:
        spelled = self.settings.spelled() | {"prefix": _PREFIX}
        settings = {k: v for k, v in spelled.items() if not (self.prime and k in CURVE_SETTINGS)}
        command = f'field --prime "{self.prime}"' if self.prime else "generate"
        options = [f"--set {key}={value}" for key, value in settings.items()]
        text = render(
            template,
            library=self,
            version=VERSION,
            settings=settings,
            command=[f"limbsmith {command} --target {self.target.name} --out DIR", *options],
            data_lines=data_lines,
            prototype=prototype,
            **more,
        )
        prefix = self.settings.prefix
        text = re.sub(
            r"(?:\b|(?<=-D))(ls|LS)_",
            lambda m: f"{prefix if m[1] == 'ls' else prefix.upper()}_",
            text,
        )
        return text.replace(_PREFIX, prefix)


@dataclass(frozen=True)
class Library(Sources):
    """A chip's, whose kernels are assembly."""

    isa: Isa
    functions: dict[str, Function]

    @property
    def traits(self) -> Traits:
        return self.isa.traits

    @property
    def programs(self) -> dict[str, Program]:
        return {name: function.program for name, function in self.functions.items()}

    @property
    def kernel_templates(self) -> dict[str, str]:
        return {ASSEMBLY: "kernels.S"}

    @property
    def stack_room(self) -> int:
        """The most stack that a kernel can have: the RAM, less the runtime's tables and points."""
        runtime = (part.stack(self.settings) + RUNTIME_FRAMES for part in self.parts)
        return self.target.ram.size - max(runtime, default=0)

    @cached_property
    def listings(self) -> dict[str, Listing]:
        return {
            name: write_listing(function, self.isa) for name, function in self.functions.items()
        }

    @property
    def assembly_size(self) -> int:
        return self.table_size + sum(listing.size for listing in self.listings.values())

    @property
    def fits_whole(self) -> bool:
        """By an estimate, since no compiler runs here."""
        files = sum(name.endswith(".c") for part in self.parts for name in part.sources)
        return self.assembly_size + RUNTIME_CODE * files <= self.target.flash.size

    def feature_size(self, feature: Feature) -> int:
        """Bytes of the kernels and tables that one feature would have by itself."""
        alone = self.settings.model_copy(update={"features": (feature,)})
        names = {kernel.name for kernel in feature_kernels(self.traits, alone)}
        kept = {name: x for name, x in self.functions.items() if name in names}
        tables = replace(self, functions=kept).table_size
        return tables + sum(self.listings[name].size for name in kept)

    @cached_property
    def burns(self) -> dict[str, int]:
        """How much stack each kernel of this name must clear."""
        depths = {}
        for burn, parts in ({} if self.prime else burns_of(self.settings.features)).items():
            names = (k.name for part in parts for k in part.kernels(self.traits, self.settings))
            depths[burn] = secret_depth({name: self.functions[name] for name in names})
        return depths

    def with_entries(self) -> Library:
        functions = compile_kernels(self.entries(), self.isa, Schedule(), self.functions)
        return replace(self, functions=functions)


def make_library(
    target: Target, settings: Settings, prime: Prime | None = None, memo: Memo | None = None
) -> Library:
    """Each feature must fit the chip. They need not all fit at once, as a linker drops some."""
    for feature in () if prime else settings.features:
        if (least := max(x.stack(settings) for x in parts_of([feature]))) > target.ram.size:
            raise TooLarge(
                f"{feature} needs more than {least} B of RAM, "
                f"and {target.name} has {target.ram.size} B: leave the feature out"
            )
    isa, schedule = settings.isa(target), load_schedule(target, settings, prime)
    kernels = field_kernels(prime, isa.traits) if prime else feature_kernels(isa.traits, settings)
    functions = compile_kernels(kernels, isa, schedule, {}, memo)
    library = _with_burns(Library(target, settings, prime, isa, functions))
    flash = library.assembly_size if prime else max(map(library.feature_size, settings.features))
    stack = max(function.stack for function in functions.values())
    ram = target.ram.size + stack - library.stack_room
    for need, memory, name in (flash, target.flash, "flash"), (ram, target.ram, "RAM"):
        if need > memory.size:
            raise TooLarge(
                f"this needs {need} B of {name}, and {target.name} has {memory.size} B: "
                "try profile=small, a smaller comb, or fewer features"
            )
    return library


def _with_burns(library: Library) -> Library:
    """What a burn itself pushes overwrites the top of the stack, so its frame can be less."""
    isa = library.isa
    pushed = compile_kernels([burn_kernel(256)], isa, Schedule(), {})["burn"].frame - 256
    burns = [burn_kernel(depth - pushed, name) for name, depth in library.burns.items()]
    return replace(library, functions=compile_kernels(burns, isa, Schedule(), library.functions))
