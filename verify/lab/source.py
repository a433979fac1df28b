"""The laboratory's images, which name each instruction: its function, callers, text and line."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from io import BytesIO
from itertools import takewhile
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

import numpy as np
from elftools.common.exceptions import DWARFError, ELFError
from elftools.dwarf.lineprogram import LineProgram
from elftools.elf.elffile import ELFFile
from numpy.typing import NDArray

from limbsmith.generator.library import Library
from ..harness.image import Image
from ..harness.machine import boot
from ..harness.toolchain import Compiler, Objects
from ..specs.functions import functions_in, sources_of
from .core import Path, core_type

Chain = tuple[int, ...]  # the address of each call that led to a place, the outermost first

DEBUG_FLAG = "-gdwarf-4"  # it changes no code
GAP = 8  # bytes to leave empty in flash: a dropped function's lines are given address 0
_STATEMENT = re.compile(r" {4}/\* (\S.*) \*/")  # as a listing quotes a description


@dataclass(frozen=True)
class Site:
    address: int
    function: str
    instruction: str
    line: str  # FILE:NUMBER, or empty if the image has no line numbers for it
    statement: str  # the description's for a kernel, and the line itself for C; empty if unknown


def _line_programs(image: Image) -> Iterator[tuple[LineProgram, int]]:
    """Each with the size of its addresses. pyelftools needs help with those of two bytes."""
    dwarf = ELFFile(BytesIO(image.elf)).get_dwarf_info(relocate_dwarf_sections=False)
    if not (dwarf.debug_info_sec and dwarf.debug_line_sec):
        return
    dwarf.debug_info_sec.stream.seek(0)
    header = dwarf.debug_info_sec.stream.read(11)  # of the first unit; DWARF 5 reorders it
    size = 2 if header[7 if header[4] >= 5 else 10] == 2 else 4
    structs: Any = dwarf.structs
    if size == 2:
        members = {name: getattr(structs, name) for name in dir(structs) if name[0] != "_"}
        structs = SimpleNamespace(**members | {"the_Dwarf_target_addr": structs.the_Dwarf_uint16})
    offset = 0
    while offset < dwarf.debug_line_sec.size:
        program = dwarf._parse_line_program_at_offset(offset, structs)
        yield program, size
        offset = program.program_end_offset


def _line_table(image: Image) -> Iterator[tuple[int, str, int]]:
    """Addresses, with the file and the line that start at each. A sequence is one function."""
    for program, size in _line_programs(image):
        names = [PurePath(entry.name.decode()).name for entry in program["file_entry"]]
        first, rows = int(program["version"] < 5), []
        for state in filter(None, (entry.state for entry in program.get_entries())):
            if not state.end_sequence:
                rows.append((state.address, names[state.file - first], state.line))
                continue
            if not rows:
                continue
            # Two bytes do not reach all of a large flash, so the length tells functions apart.
            start, length = rows[0][0], state.address - rows[0][0]
            fits = [
                (abs(image.sizes[name] - length), address - start)
                for address, name in image.functions[1:]
                if address % 256**size == start
            ]
            if fits:  # or else the linker dropped it
                yield from ((at + min(fits)[1], file, line) for at, file, line in rows if line)
            rows = []


class LabImage:
    """An image with its source files by path, and the library that says what its kernels are.

    A user's image has no files, and perhaps no line numbers. Its sites have less.
    """

    def __init__(
        self, image: Image, files: Mapping[str, str], library: Library | None = None
    ) -> None:
        self.image, self.files, self.library = image, files, library
        self._texts = {PurePath(path).name: text.split("\n") for path, text in files.items()}
        self.site, self._machine = cache(self._site), cache(partial(boot, image))

    @property
    def settings(self) -> dict[str, str]:
        return self.library.settings.spelled() if self.library else {}

    @cached_property
    def _rows(self) -> list[tuple[int, str, int]]:
        try:
            return sorted(_line_table(self.image), key=lambda row: row[0])
        except (DWARFError, ELFError, LookupError, ValueError):
            return []  # line numbers that cannot be read must not cost a campaign's result

    def _site(self, address: int) -> Site:
        function = self.image.function_at(address)
        decoded = self._machine().disassemble(address)
        index = bisect_right(self._rows, address, key=lambda row: row[0]) - 1
        if index < 0 or self.image.function_at(self._rows[index][0]) != function:
            return Site(address, function, decoded, "", "")
        _, name, number = self._rows[index]
        line, lines = f"{name}:{number}", self._texts.get(name, [])[:number]
        if not (lines and name.endswith(".S")):
            return Site(address, function, decoded, line, "".join(lines[-1:]).strip())
        above = takewhile(lambda text: text != f"{function}:", reversed(lines))
        quoted = next((found[1] for text in above if (found := _STATEMENT.fullmatch(text))), "")
        return Site(address, function, " ".join(lines[-1].split()), line, quoted)


class LabBuild:
    """A library as it ships but with line numbers, compiled once for any number of images.

    A caller's global source of random bytes gets a stub, at which the core serves it. The stub is
    assembly, so that no optimiser can see what it does.
    """

    def __init__(
        self,
        library: Library,
        files: Mapping[str, str],
        compiler: Compiler,
        cflags: Sequence[str],
        macros: Iterable[str] = (),
    ) -> None:
        target, settings, sources = library.target, library.settings, dict(files)
        if stub := core_type(target).source_stub:
            for name in sources_of(functions_in(library).values()):
                sources[f"{name}.S"] = stub.format(name=name)
        flags = [DEBUG_FLAG, *(f"-D{settings.prefix.upper()}_{macro}" for macro in macros)]
        self._objects = Objects(target, sources, compiler, flags, settings, cflags)
        self._library, self._files, self.link = library, files, cache(self._link)

    def _link(self, *roots: str, gap: int = 0) -> LabImage:
        return LabImage(self._objects.link(roots, gap), self._files, self._library)


@dataclass(frozen=True)
class Activation:
    """One run of a function, as indices into a path."""

    function: str
    start: int
    stop: int
    callers: Chain


def activations_of(image: Image, path: Path) -> list[Activation]:
    """In the order of their starts. A tail call counts as a call. The library has no recursion."""
    entries = np.array([address for address, _ in image.functions])
    owners = np.searchsorted(entries, path, "right") - 1
    calls, stack = [], dict[str, int]()

    def unwind(to: str | None, stop: int) -> None:
        while stack and next(reversed(stack)) != to:
            callers = tuple(int(path[start - 1]) for start in stack.values() if start)
            calls.append(Activation(*stack.popitem(), stop, callers))

    for index in [0, *(np.flatnonzero(np.diff(owners)) + 1).tolist()]:
        name = image.functions[owners[index]][1]
        if name in stack:
            unwind(name, index)
        else:
            stack[name] = index
    unwind(None, len(path))
    return sorted(calls, key=lambda call: call.start)


def number_chains(calls: Sequence[Activation], chains: dict[Chain, int]) -> NDArray[np.int32]:
    """For each instruction of a path, the number of its chain of callers. New ones are added."""
    numbers = np.zeros(calls[0].stop, np.int32)
    for call in calls:
        numbers[call.start : call.stop] = chains.setdefault(call.callers, len(chains))
    return numbers
