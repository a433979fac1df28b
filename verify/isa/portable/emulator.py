"""Runs a portable library on this machine. Results can be seen here, and nothing else of a run."""

from __future__ import annotations

import signal
import struct
import subprocess
import weakref
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from limbsmith.generator.targets import PORTABLE
from limbsmith.verify.errors import Fault, Unobservable
from limbsmith.verify.harness.image import Image
from limbsmith.verify.harness.machine import PAINT, Buffer, Machine, Run, Unpassed

MARGIN = 16  # painted bytes on each side of a buffer


def _unobservable(*_: Any, **__: Any) -> NoReturn:
    raise Unobservable("only an emulator can see this")


class HostRun(Run):
    """A check that asks for more than the result does not apply, and must not seem to pass."""

    _unseen: Any = property(_unobservable)
    ram = registers = gap = stack = path = addresses = residue = cycles = _unseen

    def __init__(self, value: int) -> None:
        self.value, self.long_value, self.profile = value, None, Counter()

    def __repr__(self) -> str:
        return f"HostRun({self.value})"


def _words(*numbers: int) -> bytes:
    return struct.pack(f"={len(numbers)}Q", *numbers)


class Host(Machine):
    """The process of emulator.c, which `command` starts. After a crash it is started again.

    A sanitizer needs no `margin`, and sees more without one.
    """

    emulated = False
    _execute = disassemble = _unobservable

    def __init__(
        self, command: Sequence[str | Path], functions: Sequence[str], margin: int = MARGIN
    ) -> None:
        super().__init__(Image(PORTABLE, b"", b"", 0, dict.fromkeys(functions, 0), {}, []))
        self._command, self._margin = command, margin
        self._start()

    def _start(self) -> None:
        pipe, symbols = subprocess.PIPE, self.image.symbols
        self._process = process = subprocess.Popen(
            [*self._command, *symbols], stdin=pipe, stdout=pipe, stderr=pipe
        )
        self._stop = weakref.finalize(self, process.communicate)
        addresses = struct.unpack(f"={len(symbols)}Q", self._receive(8 * len(symbols)))
        symbols.update(zip(list(symbols), addresses, strict=True))

    def _receive(self, size: int) -> bytes:
        assert self._process.stdout
        if len(data := self._process.stdout.read(size)) == size:
            return data
        _, report = self._stop() or (b"", b"")
        status = self._process.returncode
        end = signal.Signals(-status).name if status < 0 else f"status {status}"
        raise Fault(f"the process ended with {end}\n{report.decode(errors='replace')[:4000]}")

    def call(self, function: str, *arguments: Buffer | int, interrupts: bool = False) -> Run:
        """Raises Fault if it crashes, or writes to an input or just outside a buffer."""
        if arguments and isinstance(arguments[0], Unpassed):  # here it is a global of the harness
            self.call("harness_set_source", Buffer(arguments[0].data))
            arguments = arguments[1:]
        buffers = list(dict.fromkeys(x for x in arguments if isinstance(x, Buffer)))
        sent = [self._painted(buffer, buffer.data) for buffer in buffers]
        request = _words(self.image.symbols[function], len(sent))
        request += b"".join(_words(len(data)) + data for data in sent) + _words(len(arguments))
        for x in arguments:
            place = (buffers.index(x) + 1, self._lead(x)) if isinstance(x, Buffer) else (0, x)
            request += _words(*place)
        assert self._process.stdin
        self._process.stdin.write(request)
        self._process.stdin.flush()
        try:
            (value,) = struct.unpack("=Q", self._receive(8))
        except Fault as fault:
            self._start()
            raise Fault(f"{function}: {fault}") from None
        received = [self._receive(len(data)) for data in sent]
        for buffer, data in zip(buffers, received, strict=True):
            if buffer.writable:
                buffer.data = data[self._lead(buffer) :][: len(buffer.data)]
            if data != self._painted(buffer, buffer.data):
                raise Fault(f"{function}: a write outside its outputs")
        return HostRun(value)

    def _lead(self, buffer: Buffer) -> int:
        return self._margin + buffer.misalign

    def _painted(self, buffer: Buffer, data: bytes) -> bytes:
        return bytes([PAINT]) * self._lead(buffer) + data + bytes([PAINT]) * self._margin
