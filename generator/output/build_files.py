"""The files that take a library into Make, CMake, Arduino, PlatformIO and Zephyr."""

from collections.abc import Collection
from dataclasses import dataclass

from limbsmith.generator.settings import Settings
from limbsmith.generator.targets import Target

_FILES = (
    "limbsmith.mk",
    "CMakeLists.txt",
    "library.properties",
    "library.json",
    "zephyr/module.yml",
    "zephyr/CMakeLists.txt",
    "zephyr/Kconfig",
)
# Each tool's word for an ISA. Both build for the MSP430 with mspgcc, which the kernels do not suit.
# Neither has a word for an ARM core, so there only the library's guard can tell.
_ARDUINO = {"avr": "avr", "msp430": "none"}
_PLATFORMIO = {"avr": "atmelavr", "msp430": "none"}
# GCC uses these as its frame pointer even when they are fixed.
_FRAME_POINTER = {"armv7em": "r7", "msp430": "r4"}


@dataclass(frozen=True)
class Build:
    """What those files say. Like all of a template's text, `ls_` in it becomes the prefix later."""

    target: Target
    settings: Settings
    paths: Collection[str]  # of the library's other files

    @property
    def templates(self) -> dict[str, str]:
        """The template of each file, by its path within the library's folder."""
        # Arduino and PlatformIO find a library by a header's name, so each needs one of its own.
        own_header = {f"src/{self.settings.prefix}_limbsmith.h": "build/own_header.h"}
        paths = _FILES + ("compile.cmake",) * bool(self.assembly)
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
    def has_hook(self) -> bool:
        """The watchdog hook is called from the runtime's loops, which a bare field lacks."""
        return "src/limbsmith_internal.h" in self.paths

    @property
    def has_sha512(self) -> bool:
        return any("sha512" in path for path in self.sources)

    @property
    def gcc_flags(self) -> list[str]:
        """Those that keep the C off the reserved registers."""
        reserved = self.settings.reserved_registers
        flags = [f"-ffixed-{register}" for register in reserved]
        return flags + ["-fomit-frame-pointer"] * (_FRAME_POINTER.get(self.target.isa) in reserved)

    @property
    def clang_flags(self) -> list[str]:
        """Of the same, the one that every Clang has."""
        return [f for f in self.gcc_flags if (self.target.isa, f) == ("armv7em", "-ffixed-r9")]

    @property
    def arduino_architecture(self) -> str:
        return _ARDUINO.get(self.target.isa, "*")

    @property
    def platformio_platform(self) -> str:
        return _PLATFORMIO.get(self.target.isa, "*")
