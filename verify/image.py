"""A linked firmware image, read from its ELF file."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass
from io import BytesIO

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import Section, SymbolTableSection

from generator.targets import Target


def is_read_only(section: Section) -> bool:
    flags = section["sh_flags"] & (SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_WRITE)
    return bool(flags == SH_FLAGS.SHF_ALLOC and section.data_size)


@dataclass(frozen=True)
class Image:
    target: Target
    elf: bytes
    flash: bytes  # from the start of the target's flash
    gap: int  # bytes at the start of flash that the linker left empty
    symbols: dict[str, int]  # byte addresses
    sizes: dict[str, int]
    functions: list[tuple[int, str]]  # those in flash, by address, after one that stands for none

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

    def function_at(self, address: int) -> str:
        return self.functions[bisect_right(self.functions, (address, "\x7f")) - 1][1]

    def place(self, address: int) -> str:
        """An address as a symbol and an offset."""
        name = self.function_at(address)
        return f"{name}+{address - self.symbols.get(name, 0):#x} ({address:#x})"
