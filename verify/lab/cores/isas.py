"""What differs between the cores: their C, their registers and their calling conventions."""

from __future__ import annotations

import ctypes

import numpy as np
from limbsmith.generator.targets import KIB, Memory
from limbsmith.verify.isa.avr.emulator import needing_simavr
from limbsmith.verify.lab.cores.core import CONDITION, EXECUTED, PC, SEEDS, Core
from limbsmith.verify.lab.native import load
from numpy.typing import NDArray

THUMB_FLAGS = ("-mprefer-vector-width=512", "-fno-jump-tables")


class CortexM4(Core):
    most_lanes, word = 64, 4
    home, source = 0x1FFF_FFF0, 0x1FFF_FFF8
    _RAM = 16 * KIB  # the top of the chip's: less to copy in a snapshot
    _SP, _LR, _Z = 13, 14, 51  # rows of thumb_op.h

    @property
    def registers(self) -> NDArray[np.uint32]:
        """Rows for r0 to r14, with a column for each lane. Writing to them changes the core."""
        return self._rows[:15]

    @property
    def _rows(self) -> NDArray[np.uint32]:
        return self._registers.view(np.uint32).reshape(-1, self.lanes)

    @property
    def stack_pointer(self) -> int:
        return int(self.registers[self._SP, 0])

    def stream(self, seed: int) -> bytes:
        """Two RAMs full of what the random source gives from a seed. It spoils the state."""
        self._progress[SEEDS], pieces = seed, []
        for _ in range(2):
            self._progress[[PC, CONDITION]] = self.source, 0
            self.registers[[1, 2, self._LR], 0] = self.ram.start, self.ram.size, self.home | 1
            self.finish()
            pieces.append(self.peek(self.ram.start, self.ram.size))
        return b"".join(pieces)

    def skip(self, count: int = 1) -> None:
        """Pass over the next instructions as if they were NOPs."""
        for _ in range(count):
            high_byte = self._flash[self.pc - self.image.target.flash.start + 1]
            state = int(self._progress[CONDITION])
            self._progress[CONDITION] = state & 0xE0 | state << 1 & 31 if state & 7 else 0
            self._progress[PC] += 4 if high_byte >= 0xE8 else 2
            self._progress[EXECUTED] += 1

    def argument(self, index: int) -> int:
        return int(self.registers[index, 0])

    @property
    def returned(self) -> NDArray[np.uint32]:
        return np.array(self.registers[0])

    def _enter(self, words: list[int]) -> None:
        values = [*words[:4], *(0x5EED_0000 + n for n in range(len(words[:4]), self._SP))]
        stacked = words[4:] + [0] * (len(words[4:]) % 2)  # the stack is aligned to 8 bytes
        values += self._push(stacked, 4, self.ram.end), self._pointer(self.home)
        self.registers[:] = np.array(values)[:, None]
        self._rows[self._Z] = 1

    def _pointer(self, function: int) -> int:
        return function | 1

    def _memories(self) -> tuple[Memory, Memory]:
        ram = Memory(self.image.target.ram.end - self._RAM, self._RAM)
        return ram, ram

    def _variant(self) -> bool:
        return self.image.target.fpu

    def _library(self) -> ctypes.CDLL:
        return load(("isa/armv7em/core.c",), f"-DLANES={self.lanes}", *THUMB_FLAGS)


class Avr(Core):
    word = 1
    home, source = 0x1FFFC, 0x1FFFE  # the last that a pointer to a function can reach
    _FIRST_PAIR, _SP, _SREG = 12, 0x5D, 0x5F

    def argument(self, index: int) -> int:
        return int(self._memory.view(np.uint16)[self._FIRST_PAIR - index])

    @property
    def returned(self) -> NDArray[np.uint16]:
        return np.array([self.argument(0)], np.uint16)

    def _enter(self, words: list[int]) -> None:
        self._memory[: self.ram.start] = 0
        for index, word in enumerate(words):
            self._memory.view(np.uint16)[self._FIRST_PAIR - index] = word
        address = self._pointer(self.home).to_bytes(2 + self._variant(), "big")
        top = self._push(address, 1, self.ram.end) - 1
        self._memory[self._SP : self._SREG + 1] = top & 255, top >> 8, 0x80

    def _pointer(self, function: int) -> int:
        return function // 2

    def _variant(self) -> bool:
        return self.image.target.flash.size > 128 * KIB

    def _library(self) -> ctypes.CDLL:
        with needing_simavr():
            return load(("isa/avr/core.c",), "-lsimavr")


class Msp430(Core):
    word = 2
    home, source = 0xFFFC, 0xFFFE
    _SP, _SR, _FIRST_ARGUMENT, _GIE = 1, 2, 12, 8

    def argument(self, index: int) -> int:
        return int(self._registers.view(np.uint16)[self._FIRST_ARGUMENT + index])

    @property
    def returned(self) -> NDArray[np.uint16]:
        return np.array([self.argument(0)], np.uint16)

    def _enter(self, words: list[int]) -> None:
        registers = self._registers.view(np.uint16)
        registers[self._FIRST_ARGUMENT :][: len(words[:4])] = words[:4]
        registers[self._SP] = self._push([self.home, *words[4:]], 2, self.ram.end)
        registers[self._SR] = self._GIE

    def _pointer(self, function: int) -> int:
        return function

    def _variant(self) -> bool:
        return self.image.target.core == "cpux"

    def _library(self) -> ctypes.CDLL:
        parts = ("isa/msp430/cpu.c", "isa/msp430/multiplier.c")
        return load(("isa/msp430/core.c", *parts), "-flto")
