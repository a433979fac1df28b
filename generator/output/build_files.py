"""What takes a library into Make, CMake, Arduino, PlatformIO and Zephyr, and what keeps it out of
any build in which it would be wrong."""

import textwrap
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from limbsmith.generator.component import BuildOption, Component
from limbsmith.generator.isa.architecture import Builds, Refusal
from limbsmith.generator.isa.target import Target
from limbsmith.generator.settings import Settings
from limbsmith.generator.targets import architecture_of

_FILES = (
    "limbsmith.mk",
    "CMakeLists.txt",
    "library.properties",
    "library.json",
    "zephyr/module.yml",
    "zephyr/CMakeLists.txt",
    "zephyr/Kconfig",
)
_NARROW_INT = Refusal(
    ("defined(__SIZEOF_INT__) && __SIZEOF_INT__ < 2",), "int has only 8 bits", "drop -mint8"
)
_WIDTH = 96


def guard_lines(target: Target, secret_addresses: bool) -> list[str]:
    """The `#if` and `#elif` branches, each with its `#error`. The template closes them."""
    own = architecture_of(target).builds.refusals(target, secret_addresses)
    lines: list[str] = []
    for refusal in *own, _NARROW_INT:
        several = len(refusal.signs) > 1
        signs = (f"({sign})" if several and "&&" in sign else sign for sign in refusal.signs)
        condition = f"{'#elif' if lines else '#if'} {' || '.join(signs)}"
        lines.append(" \\\n    ".join(textwrap.wrap(condition, _WIDTH, break_long_words=False)))
        message = f"This library is for {target.name}, but {refusal.reason}: {refusal.cure}"
        lines.append(f'#error "{message}"')
    return lines


@dataclass(frozen=True)
class BuildFiles:
    """What those files say. Like all of a template's text, `ls_` in it becomes the prefix later."""

    target: Target
    settings: Settings
    paths: Collection[str]  # of the library's other files
    components: Collection[Component] = ()

    @property
    def isa(self) -> Builds[Any]:
        return architecture_of(self.target).builds

    @property
    def templates(self) -> dict[str, str]:
        """The template of each file, by its path within the library's folder."""
        # Arduino and PlatformIO find a library by a header's name, so each needs one of its own.
        own_header = {f"src/{self.settings.prefix}_limbsmith.h": "build/own_header.h"}
        paths = (*_FILES, "compile.cmake") if self.assembly else _FILES
        return {path: f"build/{path}" for path in paths} | own_header

    @property
    def sources(self) -> list[str]:
        return sorted(path for path in self.paths if path.endswith((".c", ".S")))

    @property
    def assembly(self) -> list[str]:
        return [path for path in self.sources if path.endswith(".S")]

    @property
    def public_headers(self) -> list[str]:
        """The names of all the private ones start with limbsmith_."""
        headers = (path for path in {*self.paths, *self.templates} if path.endswith(".h"))
        own = f"src/{self.settings.prefix}_limbsmith.h"
        return sorted(x for x in headers if x == own or not x.startswith("src/limbsmith_"))

    @property
    def name(self) -> str:
        """Of the CMake target, the package and the module."""
        return "limbsmith" if self.settings.prefix == "ls" else "ls_limbsmith"

    @property
    def config(self) -> str:
        """Zephyr's variable that turns the module on."""
        return "CONFIG_" + self.name.replace("ls_", f"{self.settings.prefix}_").upper()

    @property
    def options(self) -> list[BuildOption]:
        return [option for component in self.components for option in component.build_options]

    @property
    def has_hook(self) -> bool:
        """The watchdog hook is called from the runtime's loops, which a bare field lacks."""
        return "src/limbsmith_internal.h" in self.paths

    @property
    def has_sha512(self) -> bool:
        return "src/limbsmith_sha512.c" in self.paths

    @property
    def gcc_flags(self) -> list[str]:
        """Those that keep the C off the reserved registers."""
        reserved = self.settings.reserved_registers
        flags = [f"-ffixed-{register}" for register in reserved]
        return [*flags, "-fomit-frame-pointer"] if self.isa.frame_pointer in reserved else flags

    @property
    def clang_flags(self) -> list[str]:
        """Of the same, those that every Clang has."""
        return [
            f"-ffixed-{x}" for x in self.settings.reserved_registers if x in self.isa.clang_fixes
        ]
