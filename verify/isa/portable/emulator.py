"""Runs a portable library on this machine. Results can be seen here, and nothing else of a run."""

from array import array
from collections import Counter
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from subprocess import PIPE
from typing import Any, NoReturn

from limbsmith.generator.targets import PORTABLE
from limbsmith.verify.errors import Fault, Unobservable
from limbsmith.verify.harness.child import Child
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
        self.value, self.long_value, self.profile, self.masked = value, None, Counter(), 0

    def __repr__(self) -> str:
        return f"HostRun({self.value})"


def _words(*numbers: int) -> bytes:
    return array("Q", numbers).tobytes()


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
        symbols = self.image.symbols
        self._child = Child("the library", [*self._command, *symbols], PIPE)
        addresses = array("Q", self._child.exchange(b"", 8 * len(symbols)))
        symbols.update(zip(list(symbols), addresses, strict=True))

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
        try:
            answer = BytesIO(self._child.exchange(request, 8 + sum(map(len, sent))))
        except Fault as fault:
            self._start()
            raise Fault(f"{function}: {fault}") from None
        (value,) = array("Q", answer.read(8))
        for buffer, before in zip(buffers, sent, strict=True):
            data = answer.read(len(before))
            if buffer.writable:
                buffer.data = data[self._lead(buffer) :][: len(buffer.data)]
            if data != self._painted(buffer, buffer.data):
                raise Fault(f"{function}: a write outside its outputs")
        return HostRun(value)

    def _lead(self, buffer: Buffer) -> int:
        return self._margin + buffer.misalign

    def _painted(self, buffer: Buffer, data: bytes) -> bytes:
        return bytes([PAINT]) * self._lead(buffer) + data + bytes([PAINT]) * self._margin
