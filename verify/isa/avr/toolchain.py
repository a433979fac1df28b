"""Building for an AVR, and reading a user's image for one."""

import struct
from dataclasses import replace
from pathlib import Path

from elftools.elf.elffile import ELFFile

from limbsmith.generator.errors import InputError
from limbsmith.generator.isa.avr.parts import PARTS
from limbsmith.generator.isa.target import KIB, Memory, Target
from limbsmith.verify.harness.isa import Gcc, Toolchain

_ARCHITECTURE_BITS = 0x7F  # of the ELF header's flags
# The core and the most flash, in KiB, of each architecture that a target emulates.
_KINDS = {5: ("mega", 64), 51: ("mega", 128), 6: ("mega", 256)}
_KINDS |= {104: ("xmega", 128), 106: ("xmega", 256)}


def _with_its_flash(path: Path, file: ELFFile, target: Target) -> Target:
    """The image may be for a relative of the target, such as an ATmega1284P."""
    core, size = _KINDS.get(file["e_flags"] & _ARCHITECTURE_BITS, ("", 0))
    suited = [part.name for part in PARTS if (part.core, part.far_flash) == (core, size > 64)]
    if target.name not in suited:
        cure = f"give --target {suited[0]}" if suited else "no target emulates it"
        raise InputError(f"{path} is for another kind of AVR than {target.name}: {cure}")
    return replace(target, flash=Memory(0, size * KIB))


TOOLCHAIN = Toolchain(
    clang_flags=lambda target: ("--target=avr", f"-mmcu={target.name}"),
    gcc=Gcc("avr-gcc", "gcc-avr", lambda target: (f"-mmcu={target.name}",)),
    elf_machine="EM_AVR",
    return_code=b"\x08\x95",
    jump_code=lambda _, goal: struct.pack("<HH", 0x940C | goal >> 17 & 1, goal >> 1 & 0xFFFF),
    data_offset=0x80_0000,
    as_linked=_with_its_flash,
    # The RAM of a smaller ATmega starts at 0x100.
    lowest_ram=lambda target: 0x100 if target.core == "mega" else target.ram.start,
    trampoline=4,  # the first interrupt's vector
)
