"""A linked firmware image, read from its ELF file."""

from __future__ import annotations

import hashlib
import struct
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from io import BytesIO

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import ARMAttributesSection, Section, Symbol, SymbolTableSection
from limbsmith.generator.targets import Target

AVR_DATA = 0x80_0000  # what the linker adds to an address in an AVR's RAM
_RETURNS = {"armv7em": b"\x70\x47", "avr": b"\x08\x95", "msp430": b"\x30\x41"}
_FIXED_AT_LINK = (".got", ".data.rel.ro")  # marked as writable, for a loader that we do not have


def is_read_only(section: Section) -> bool:
    writable = section["sh_flags"] & SH_FLAGS.SHF_WRITE and not (
        section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR or section.name.startswith(_FIXED_AT_LINK)
    )
    return bool(section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section.data_size and not writable)


def _jump(isa: str, address: int, goal: int) -> tuple[int, int]:
    """The two words of a jump that reaches all of the flash."""
    if isa == "avr":
        return 0x940C | goal >> 17 & 1, goal >> 1 & 0xFFFF
    if isa == "msp430":
        return 0x4030, goal
    distance = (goal - address - 4) // 2
    sign = distance < 0
    j1, j2 = ((distance >> bit & 1) == sign for bit in (22, 21))
    return (
        0xF000 | sign << 10 | distance >> 11 & 0x3FF,
        0x9000 | j1 << 13 | j2 << 11 | distance & 0x7FF,
    )


def _is_local(symbol: Symbol) -> bool:
    """A linker also makes hidden symbols local, but those keep to the calling convention."""
    visible = symbol["st_other"]["visibility"] == "STV_DEFAULT"
    return bool(visible and symbol["st_info"]["bind"] == "STB_LOCAL")


@dataclass(frozen=True)
class Image:
    target: Target
    elf: bytes
    flash: bytes  # from the start of the target's flash
    gap: int  # bytes at the start of flash that the linker left empty
    symbols: dict[str, int]  # byte addresses
    sizes: dict[str, int]
    functions: list[tuple[int, str]]  # those in flash, by address, after one that stands for none
    compiler: str = "an unknown compiler"  # its name and version
    flags: str = "not recorded in the file"  # those of the C files, as a shell takes them
    data: tuple[tuple[int, bytes], ...] = ()  # a user's globals, by address, as they are at reset
    local: frozenset[str] = frozenset()  # the functions that only their own file could call

    @staticmethod
    def read(target: Target, elf: bytes, gap: int = 0) -> Image:
        file = ELFFile(BytesIO(elf))
        flash = bytearray()
        symbols, sizes, functions, local = {}, {}, [(-1, "?")], set()
        for section in file.iter_sections():
            start = section["sh_addr"] - target.flash.start
            if is_read_only(section) and 0 <= start <= target.flash.size - section.data_size:
                flash = flash.ljust(start, b"\xff")
                flash[start : start + section.data_size] = section.data()
            if not isinstance(section, SymbolTableSection):
                continue
            for symbol in section.iter_symbols():
                if symbol["st_info"]["type"] == "STT_FILE":
                    continue
                if symbol["st_shndx"] == "SHN_UNDEF":
                    continue
                is_function = symbol["st_info"]["type"] == "STT_FUNC"
                local.discard(symbol.name)  # a global comes after any local one of its name
                if is_function and _is_local(symbol):
                    local.add(symbol.name)
                symbols[symbol.name] = address = symbol["st_value"] & ~int(is_function)
                sizes[symbol.name] = symbol["st_size"]
                if is_function and target.flash.start <= address < target.flash.end:
                    functions.append((address, symbol.name))
        functions.sort()
        return Image(
            target, elf, bytes(flash), gap, symbols, sizes, functions, local=frozenset(local)
        )

    @property
    def sha256(self) -> str:
        """Of the ELF file."""
        return hashlib.sha256(self.elf).hexdigest()

    def with_its_fpu(self) -> Image:
        """On a chip with an FPU, if the file says that it was built for one."""
        section = ELFFile(BytesIO(self.elf)).get_section_by_name(".ARM.attributes")
        uses = isinstance(section, ARMAttributesSection) and any(
            attribute.value
            for vendor in section.iter_subsections("aeabi")
            for scope in vendor.iter_subsubsections()
            for attribute in scope.iter_attributes("TAG_FP_ARCH")
        )
        return replace(self, target=replace(self.target, fpu=True)) if uses else self

    def text_at(self, address: int) -> bytes:
        """The string that starts there, among the globals or in the flash."""
        for start, data in *self.data, (self.target.flash.start, self.flash):
            if 0 <= address - start < len(data):
                return data[address - start :].partition(b"\0")[0]
        return b""

    def stubbed(self, names: Iterable[str]) -> Image:
        """Each of these functions returns at once."""
        image = self
        for name in names:
            image = image._patched(self.symbols[name], _RETURNS[self.target.isa])
        return image

    def has_room_for_a_jump(self, name: str) -> bool:
        start = self.symbols[name] - self.target.flash.start
        return self.sizes[name] >= 4 and 0 <= start < len(self.flash)

    def with_jump(self, address: int, goal: int) -> Image:
        return self._patched(address, struct.pack("<HH", *_jump(self.target.isa, address, goal)))

    def _patched(self, address: int, code: bytes) -> Image:
        start = address - self.target.flash.start
        return replace(self, flash=self.flash[:start] + code + self.flash[start + len(code) :])

    def function_at(self, address: int) -> str:
        return self.functions[bisect_right(self.functions, (address, "\x7f")) - 1][1]

    def place(self, address: int) -> str:
        """An address as a symbol and an offset."""
        name = self.function_at(address)
        return f"{name}+{address - self.symbols.get(name, 0):#x} ({address:#x})"
