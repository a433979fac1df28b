"""Compiles and links a library for a target, with the bundled Clang or with the system's GCC."""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from generator.targets import Target
from verify.errors import Fault, Overflow, ToolError
from verify.image import Image

Compiler = Literal["clang", "gcc"]
STRICT = ("-std=c99", "-Wall", "-Wextra", "-Werror")
_COMMON = (
    "-ffreestanding",
    "-ffunction-sections",
    "-fdata-sections",
    "-fno-asynchronous-unwind-tables",
)

# Everything goes in flash. The library has no writable globals, so the linker refuses any.
_SCRIPT = """
MEMORY {{ flash (rx) : ORIGIN = {flash.start}, LENGTH = {flash.size} }}
SECTIONS {{
  .text : {{ . += {gap}; *(.progmem*) *(.text*) *(.rodata*) }} > flash
  .data : {{ *(.data*) *(.bss*) *(COMMON) }} > flash
  /DISCARD/ : {{ *(.eh_frame*) *(.ARM.exidx*) *(.note*) }}
}}
ASSERT(SIZEOF(.data) == 0, "there are writable globals")
"""


@dataclass(frozen=True)
class _Family:
    clang: tuple[str, ...]
    gcc: tuple[str, ...] = ()
    package: str = ""  # Debian's


_FAMILIES = {
    "armv7em": _Family(
        ("--target=thumbv7em-none-eabi", "-mcpu=cortex-m4", "-mfloat-abi=soft"),
        ("arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb"),
        "gcc-arm-none-eabi",
    ),
    "avr": _Family(("--target=avr", "-mmcu={name}"), ("avr-gcc", "-mmcu={name}"), "gcc-avr"),
    "msp430": _Family(("--target=msp430",)),
}


def zig() -> Path:
    """The program in the ziglang wheel, which holds Clang and LLD."""
    spec = find_spec("ziglang")
    assert spec and spec.origin
    return Path(spec.origin).with_name("zig")


def run_tool(command: Sequence[str | Path], folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if overflow := re.search("overflowed by [0-9]+ bytes", done.stderr):
        raise Overflow(f"the chip's flash is {overflow[0]}")
    if done.returncode or done.stderr:
        raise Fault(f"{' '.join(map(str, command))}\n{done.stderr[:4000]}")


def _driver(target: Target, compiler: Compiler) -> list[str]:
    family = _FAMILIES[target.isa]
    fpu = ("-mfloat-abi=hard", "-mfpu=fpv4-sp-d16") if target.fpu else ()
    if compiler == "clang":
        headers = ["-nostdinc", "-isystem", str(zig().with_name("lib") / "include")]
        flags = [flag.format(name=target.name) for flag in family.clang]
        return [str(zig()), "clang", *flags, *fpu, "-nostdlib", *headers, "-Os"]
    if not family.gcc:
        raise ToolError(f"only the bundled Clang can build for {target.name} here")
    if not shutil.which(family.gcc[0]):
        raise ToolError(f"{family.gcc[0]} is missing: on Debian, apt install {family.package}")
    return [*(flag.format(name=target.name) for flag in family.gcc), *fpu, "-O2"]


def write_sources(folder: Path, sources: Mapping[str, str]) -> None:
    for name, text in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


class Objects:
    """The .c and .S files among some sources, compiled. They can be linked more than once."""

    def __init__(
        self,
        target: Target,
        sources: Mapping[str, str],
        compiler: Compiler = "clang",
        flags: Sequence[str] = (),
    ) -> None:
        self._target, self._compiler = target, compiler
        self._driver = [*_driver(target, compiler), *_COMMON, *flags]
        self._temporary = tempfile.TemporaryDirectory(prefix="limbsmith-")
        self._folder = Path(self._temporary.name)
        write_sources(self._folder, sources)
        units = [name for name in sources if name.endswith((".c", ".S"))]
        self._objects = [f"{name}.o" for name in units]
        with ThreadPoolExecutor() as pool:
            list(pool.map(self._compile, units))

    def _compile(self, name: str) -> None:
        quiet = ["-Wno-unused-command-line-argument"] if self._compiler == "clang" else []
        language = STRICT if name.endswith(".c") else quiet
        run_tool([*self._driver, *language, "-c", name, "-o", f"{name}.o"], self._folder)

    def contents(self) -> list[bytes]:
        return [(self._folder / name).read_bytes() for name in self._objects]

    def link(self, roots: Iterable[str] = (), gap: int = 0) -> Image:
        """Keep only what `roots` need, or everything. `gap` bytes of flash are left empty first."""
        script = _SCRIPT.format(flash=self._target.flash, gap=gap)
        (self._folder / "chip.ld").write_text(script)
        options = [f"--undefined={root}" for root in roots]
        options += ["--gc-sections"] * bool(options) + ["--entry=0", "--script=chip.ld"]
        if self._compiler == "clang":
            linker = [str(zig()), "ld.lld", *options, *self._objects]
        else:
            passed = (f"-Wl,{option}" for option in options)
            linker = [*self._driver, "-nostdlib", *passed, *self._objects, "-lgcc"]
        run_tool([*linker, "-o", "image.elf"], self._folder)
        return Image.read(self._target, (self._folder / "image.elf").read_bytes(), gap)
