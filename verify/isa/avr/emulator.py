"""The ATmega and XMEGA chips, in simavr. emulator.c steps it, in a process of its own."""

from __future__ import annotations

import os
import subprocess
import weakref
from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import Structure, c_char, c_uint8, c_uint16, c_uint64, memmove, pointer, sizeof
from pathlib import Path

from limbsmith.generator.isa.avr.parts import AvrTarget
from limbsmith.verify.errors import Fault, ToolError
from limbsmith.verify.harness.image import Image
from limbsmith.verify.harness.machine import Machine, Run
from limbsmith.verify.harness.native import Monitor, beside, build_for_host
from limbsmith.verify.isa.avr.abi import R, return_bytes

_LINK = ["-lsimavr"]
_MISSING = "the AVR emulator needs simavr's library: on Debian, apt install libsimavr-dev"
_NOT_FOUND = ("file not found", "unable to find")  # the compiler's words for a header, a library
_SCRATCH = (R[0], *R[18:28], *R[30:])
_I_FLAG = 0x80


class _Call(Structure):
    """The struct of emulator.c."""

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
    """Put this around a build, to tell a missing simavr from a mistake in our C."""
    try:
        yield
    except Fault as fault:
        if any(words in str(fault) for words in _NOT_FOUND):
            raise ToolError(_MISSING) from fault
        raise


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with suppress(BrokenPipeError), process:  # closes the pipes and waits
        pass


class _Child:
    """A running emulator.c. It ends with this object, or when the parent closes its input."""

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
        target, end = AvrTarget.of(image.target), len(image.flash)
        home = target.flash.end - 2  # calls return here
        self._return_address = (home // 2).to_bytes(return_bytes(target), "big")
        # These are the members of `chip`, in emulator.c.
        chip = [target.core == "xmega", return_bytes(target), target.far_flash]
        chip += [self.ram.start, self.ram.size, image.gap, end, home, len(image.functions)]
        self._setup = bytes(array("I", chip)) + image.flash + bytes(image.function_table(end))
        with needing_simavr():
            self._program = build_for_host(beside(__file__, "emulator.c"), _LINK)
        self._child = _Child(self._program, self._setup)

    def _execute(self, entry: int, arguments: list[int], ram: bytes, monitor: Monitor) -> Run:
        before = {name: 0xC0 + n for n, name in enumerate(R)} | {"r1": 0}
        stacked = self._pass(arguments, before)
        top, monitor.pc = self._return_address + stacked, entry
        # The convention promises nothing about RAMPZ or the other flags, so they do not start at 0.
        call = _Call(monitor, sp=self.ram.end - 1 - len(top), sreg=0xFF, rampz=3, eind=0)
        call.registers[:] = [*before.values()]

        if not self._child.usable:
            self._child = _Child(self._program, self._setup)
        request = bytes(call) + ram[: -len(top)] + top
        size = len(request) + sizeof(c_uint64) * len(self.image.functions)
        answer = self._child.exchange(request, size)
        call, ram = _Call.from_buffer_copy(answer), answer[sizeof(_Call) : len(request)]
        memmove(pointer(monitor), pointer(call.monitor), sizeof(Monitor))
        monitor.fault = call.fault or None
        self.raise_if_broken(monitor)

        after = dict(zip(R, call.registers, strict=True))
        drift = {  # each of these must be 0
            "sp": call.sp - (self.ram.end - 1 - len(stacked)),
            "the zero in r1": after["r1"],
            "the I flag": ~call.sreg & _I_FLAG,
            "EIND": call.eind,
        }
        self._require_preserved(before | dict.fromkeys(drift, 0), after | drift, *drift)
        scratch = bytes([*(after[name] for name in _SCRATCH), call.sreg])
        value, long_value = (int.from_bytes(call.registers[low:26], "little") for low in (24, 22))
        profile = self._profile(array("Q", answer[len(request) :]))
        return Run(value, ram, scratch, profile, masked=call.masked, long_value=long_value)

    def disassemble(self, address: int) -> str:
        """Only LDS, STS, JMP and CALL have a second word."""
        return self._as_words(address, lambda w: 1 + (w & 0xFC0F == 0x9000 or w & 0xFE0C == 0x940C))


EMULATOR = AvrEmulator
