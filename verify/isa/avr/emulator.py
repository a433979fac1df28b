"""The ATmega and XMEGA chips, in simavr. avr.c steps it, in a process of its own."""

from __future__ import annotations

import os
import subprocess
import weakref
from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import Structure, c_char, c_uint8, c_uint16, c_uint64, memmove, pointer, sizeof
from pathlib import Path

from limbsmith.generator.targets import KIB
from limbsmith.verify.errors import Fault, ToolError
from limbsmith.verify.harness.image import Image
from limbsmith.verify.harness.machine import Machine, Run
from limbsmith.verify.harness.native import Monitor, build_for_host

_LINK = ["-lsimavr"]
_MISSING = "the AVR emulator needs simavr's library: on Debian, apt install libsimavr-dev"
_NOT_FOUND = ("file not found", "unable to find")  # the compiler's words for a header, a library
_ARGUMENTS = range(24, 6, -2)  # the low register of each
_PRESERVED = (*range(2, 18), 28, 29)
_SCRATCH = (0, *range(18, 28), 30, 31)
_I_FLAG = 0x80


class _Call(Structure):
    """The struct of avr.c."""

    _fields_ = (
        ("monitor", Monitor),
        ("masked", c_uint64),
        ("registers", c_uint8 * 32),
        ("sp", c_uint16),
        *((name, c_uint8) for name in ("sreg", "rampz", "eind")),
        ("fault", c_char * 96),
    )


@contextmanager
def needing_simavr() -> Iterator[None]:
    """Around a build, so that a missing simavr is told from a mistake in our C."""
    try:
        yield
    except Fault as fault:
        if any(words in str(fault) for words in _NOT_FOUND):
            raise ToolError(_MISSING) from fault
        raise


def _function_of_each_word(image: Image) -> array[int]:
    """Indices into `image.functions`."""
    ends = [*(address for address, _ in image.functions[1:]), len(image.flash) + 1]
    indices = array("H")
    for index, end in enumerate(ends):
        indices += array("H", [index]) * (end // 2 - len(indices))
    return indices[: (len(image.flash) + 1) // 2]


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with suppress(BrokenPipeError), process:  # closes the pipes and waits
        pass


class _Child:
    """A running avr.c. It ends with this object, or when its input closes with the parent."""

    def __init__(self, program: Path, setup: bytes) -> None:
        self.process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._end = weakref.finalize(self, _end, self.process)
        self._parent = os.getpid()
        try:
            self.exchange(setup, 1)
        except Fault as fault:
            raise ToolError(f"{program} does not start; {_MISSING}") from fault

    @property
    def usable(self) -> bool:
        """A forked process must not share the pipes."""
        return self._end.alive and self._parent == os.getpid()

    def exchange(self, request: bytes, size: int) -> bytes:
        assert self.process.stdin and self.process.stdout
        answer = b""
        try:
            with suppress(BrokenPipeError):
                self.process.stdin.write(request)
                self.process.stdin.flush()
                answer = self.process.stdout.read(size)
        finally:
            if len(answer) < size:  # after Ctrl-C too, or the next call would read this answer
                self._end()
        if len(answer) < size:
            raise Fault(f"the emulator crashed, with status {self.process.returncode}")
        return answer


class AvrEmulator(Machine):
    def __init__(self, image: Image) -> None:
        super().__init__(image)
        target = image.target
        pc_bytes = 3 if target.flash.size > 128 * KIB else 2
        home = target.flash.end - 2  # calls return here
        self._return_address = (home // 2).to_bytes(pc_bytes, "big")
        chip = [target.core == "xmega", pc_bytes, target.flash.size > 64 * KIB]  # as in avr.c
        chip += [self.ram.start, self.ram.size]
        chip += [image.gap, len(image.flash), home, len(image.functions)]
        self._setup = bytes(array("I", chip)) + image.flash + bytes(_function_of_each_word(image))
        with needing_simavr():
            self._program = build_for_host(["isa/avr/emulator.c"], _LINK)
        self._child = _Child(self._program, self._setup)

    def _execute(self, entry: int, arguments: list[int], ram: bytes, monitor: Monitor) -> Run:
        if len(arguments) > len(_ARGUMENTS):
            raise ValueError(f"only {len(_ARGUMENTS)} arguments fit in registers")
        registers = bytearray(range(0xC0, 0xE0))
        registers[1] = 0
        for low, argument in zip(_ARGUMENTS, arguments, strict=False):
            registers[low : low + 2] = argument.to_bytes(2, "little")
        pushed = len(self._return_address)
        monitor.pc = entry
        # The convention promises nothing about RAMPZ or the other flags, so they do not start at 0.
        call = _Call(monitor, sp=self.ram.end - 1 - pushed, sreg=0xFF, rampz=3, eind=0)
        call.registers[:] = registers

        call, ram, profile = self._ask(call, ram[:-pushed] + self._return_address)
        memmove(pointer(monitor), pointer(call.monitor), sizeof(Monitor))
        monitor.fault = call.fault or None
        self.raise_if_broken(monitor)
        after = bytes(call.registers)
        preserved = {f"r{number}": after[number] == registers[number] for number in _PRESERVED}
        preserved["sp"] = call.sp == self.ram.end - 1
        preserved["the zero in r1"] = after[1] == 0
        preserved["the I flag"] = bool(call.sreg & _I_FLAG)
        preserved["EIND"] = call.eind == 0
        for name, kept in preserved.items():
            if not kept:
                raise Fault(f"it does not preserve {name}")
        scratch = bytes([*(after[number] for number in _SCRATCH), call.sreg])
        value, long_value = (int.from_bytes(after[low:26], "little") for low in (24, 22))
        return Run(value, ram, scratch, profile, masked=call.masked, long_value=long_value)

    def _ask(self, call: _Call, ram: bytes) -> tuple[_Call, bytes, Counter[str]]:
        if not self._child.usable:
            self._child = _Child(self._program, self._setup)
        request, functions = bytes(call) + ram, self.image.functions
        answer = self._child.exchange(request, len(request) + sizeof(c_uint64) * len(functions))
        profile = self._profile(array("Q", answer[len(request) :]))
        return _Call.from_buffer_copy(answer), answer[sizeof(_Call) : len(request)], profile

    def disassemble(self, address: int) -> str:
        code = self.image.flash[address : address + 4]
        words = [int.from_bytes(code[at : at + 2], "little") for at in range(0, len(code), 2)]
        if not words:
            return "no instruction"
        is_long = words[0] & 0xFC0F == 0x9000 or words[0] & 0xFE0C == 0x940C
        return ".word " + ", ".join(f"{word:#06x}" for word in words[: 1 + is_long])


EMULATOR = AvrEmulator
