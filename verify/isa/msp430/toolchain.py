"""Building for an MSP430. Debian has no GCC for it."""

import struct

from limbsmith.verify.harness.isa import Toolchain

TOOLCHAIN = Toolchain(
    clang_flags=lambda _: ("--target=msp430",),
    gcc=None,
    elf_machine="EM_MSP430",
    return_code=b"\x30\x41",
    jump_code=lambda _, goal: struct.pack("<HH", 0x4030, goal),
)
