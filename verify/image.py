"""A linked firmware image, read from its ELF file."""

from __future__ import annotations

import hashlib
from bisect import bisect_right
from dataclasses import dataclass, replace
from io import BytesIO

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import ARMAttributesSection, Section, SymbolTableSection

from generator.targets import Target

_FIXED_AT_LINK = (".got", ".data.rel.ro")  # marked as writable, for a loader that we do not have


def is_read_only(section: Section) -> bool:
    writable = section["sh_flags"] & SH_FLAGS.SHF_WRITE and not section.name.startswith(
        _FIXED_AT_LINK
    )
    return bool(section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section.data_size and not writable)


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

    @staticmethod
    def read(target: Target, elf: bytes, gap: int = 0) -> Image:
        file = ELFFile(BytesIO(elf))
        flash = bytearray()
        symbols, sizes, functions = {}, {}, [(-1, "?")]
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
                is_function = symbol["st_info"]["type"] == "STT_FUNC"
                symbols[symbol.name] = address = symbol["st_value"] & ~int(is_function)
                sizes[symbol.name] = symbol["st_size"]
                if is_function and target.flash.start <= address < target.flash.end:
                    functions.append((address, symbol.name))
        return Image(target, elf, bytes(flash), gap, symbols, sizes, sorted(functions))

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

    def function_at(self, address: int) -> str:
        return self.functions[bisect_right(self.functions, (address, "\x7f")) - 1][1]

    def place(self, address: int) -> str:
        """An address as a symbol and an offset."""
        name = self.function_at(address)
        return f"{name}+{address - self.symbols.get(name, 0):#x} ({address:#x})"
