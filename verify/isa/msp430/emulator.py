"""The MSP430, in a model of our own. The core is in C, and docs/msp430-model.md gives its rules."""

from __future__ import annotations

import ctypes
import struct
from ctypes import Structure, addressof, byref, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p

from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.image import Image
from limbsmith.verify.harness.machine import Machine, Run
from limbsmith.verify.harness.native import Monitor, build_for_host

_SOURCES = ("isa/msp430/emulator.c", "isa/msp430/cpu.c", "isa/msp430/multiplier.c")
_PC, _SP, _SR, _CG = range(4)
_PRESERVED = range(4, 11)
_FIRST_ARGUMENT = 12
_GIE = 8
_MODES = 0x30C  # of MPY32CTL0: MPYFRAC, MPYSAT, MPYDLYWRTEN and MPYDLY32
_SPACE = 0x10000
_HOME = 0xFFFE  # calls return here: the reset vector, where no code lies


class _Call(Structure):
    """The struct of msp430.h."""

    _fields_ = (
        *((name, c_void_p) for name in ("memory", "owner", "profile")),
        *((name, c_uint32) for name in ("flash_start", "code_end", "flash_end")),
        *((name, c_uint32) for name in ("ram_start", "ram_end", "multiplier_start")),
        ("extended", c_uint32),
        ("home", c_uint32),
        ("registers", c_uint16 * 16),
        ("mode", c_uint16),
        ("multiplier", c_uint16 * 9),
        ("masked", c_uint64),
    )


def _length(word: int) -> int:
    """The words of the instruction that starts with this one."""
    if word >= 0x4000:
        source, to_memory = word >> 8 & 15, word >> 7 & 1
    elif 0x1000 <= word < 0x1300:
        source, to_memory = word & 15, 0
    else:
        return 1
    mode = word >> 4 & 3
    return 1 + ((mode == 1 and source != _CG) or (mode == 3 and source == _PC)) + to_memory


class Msp430Emulator(Machine):
    def __init__(self, image: Image) -> None:
        super().__init__(image)
        target, flash = image.target, image.target.flash
        # What the caller leaves in MPY32CTL0, in a call with interrupts.
        self.mode = _MODES if target.core == "cpux" else 0
        self._code = range(flash.start, flash.start + len(image.flash))
        contents = (b"\xff" * flash.start + image.flash).ljust(_SPACE, b"\xff")
        self._memory = (c_uint8 * _SPACE).from_buffer_copy(contents)
        self._cycles = (c_uint64 * len(image.functions))()
        self._owner = (c_uint16 * (_SPACE // 2))()
        starts = [max(address, 0) // 2 for address, _ in image.functions]
        for number, (start, end) in enumerate(zip(starts, [*starts[1:], _SPACE // 2], strict=True)):
            self._owner[start:end] = [number] * (end - start)
        self._call = _Call(
            memory=addressof(self._memory),
            owner=addressof(self._owner),
            profile=addressof(self._cycles),
            flash_start=flash.start,
            code_end=self._code.stop,
            flash_end=flash.end,
            ram_start=self.ram.start,
            ram_end=self.ram.end,
            multiplier_start=target.multiplier_address,
            extended=target.core == "cpux",
            home=_HOME,
        )
        self._run = ctypes.CDLL(str(build_for_host(_SOURCES, ["-shared", "-Wl,-Bsymbolic"]))).run
        self._run.restype = None

    def _execute(self, entry: int, arguments: list[int], ram: bytes, monitor: Monitor) -> Run:
        call, ram_address = self._call, addressof(self._memory) + self.ram.start
        arguments, stacked = arguments[:4], [_HOME, *arguments[4:]]
        top = struct.pack(f"<{len(stacked)}H", *stacked)
        ctypes.memmove(ram_address, ram[: -len(top)] + top, self.ram.size)
        ctypes.memset(self._cycles, 0, ctypes.sizeof(self._cycles))
        before = [entry, self.ram.end - len(top), _GIE, 0, *(0x5E00 + n for n in range(4, 16))]
        before[_FIRST_ARGUMENT : _FIRST_ARGUMENT + len(arguments)] = arguments
        call.registers[:] = before
        call.mode = self.mode if monitor.interrupts else 0
        self._run(byref(call), byref(monitor))
        self.raise_if_broken(monitor)
        after = call.registers[:]
        for number in _PRESERVED:
            if after[number] != before[number]:
                raise Fault(f"it does not preserve r{number}")
        if after[_SP] != before[_SP] + 2:
            raise Fault("it does not preserve sp")
        if not after[_SR] & _GIE:
            raise Fault("it returns with interrupts off")
        return Run(
            after[_FIRST_ARGUMENT],
            ctypes.string_at(ram_address, self.ram.size),
            struct.pack("<15H", *after[_PRESERVED.stop :], after[_SR], *call.multiplier),
            self._profile(self._cycles),
            masked=call.masked,
            long_value=after[_FIRST_ARGUMENT] | after[_FIRST_ARGUMENT + 1] << 16,
        )

    def disassemble(self, address: int) -> str:
        if address % 2 or address not in self._code:
            return "no instruction"
        words = struct.unpack_from("<3H", self._memory, address)
        return ".word " + ", ".join(f"{word:#06x}" for word in words[: _length(words[0])])


EMULATOR = Msp430Emulator
