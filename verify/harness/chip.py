"""Calls the public functions of a linked image, whoever built it."""

from __future__ import annotations

import random
import struct
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from limbsmith.generator.settings import Settings
from limbsmith.verify.errors import Fault, Unobservable
from limbsmith.verify.harness.emulators import Buffer, Machine, Run
from limbsmith.verify.harness.machine import MAX_MASKED, Unpassed
from limbsmith.verify.specs.fourq.fourqlib import RANDOM_BYTES
from limbsmith.verify.specs.function import Case, Operation, Way
from limbsmith.verify.specs.functions import FUNCTIONS, OPERATIONS

HARNESS = {"harness.c": Path(__file__).with_name("harness.c").read_text("utf-8")}
HARNESS_FUNCTIONS = ("harness_rng", "harness_watchdog")
Word = TypeVar("Word")
MAX_SHOWN = 200  # bytes of one argument, in a message
_RANDOM_BYTES = Path(__file__).with_name("random_bytes.c").read_text("utf-8")


def source_at(address: str | None) -> dict[str, str]:
    """FourQlib's random_bytes, with its context at an address in C, or on the host in a global."""
    place = "" if address is None else f"#define CONTEXT ((void *)({address}))\n"
    return {"random_bytes.c": place + _RANDOM_BYTES}


def symbol_of(name: str, prefix: str) -> str:
    """Of a kernel or a public function."""
    bare = name == RANDOM_BYTES or (name in FUNCTIONS and not FUNCTIONS[name].prefixed)
    return name if bare else f"{prefix}_{name}"


@dataclass(frozen=True)
class Rng:
    """The source that a call is given: see harness.c."""

    seed: int = 0
    stuck: int | None = None  # the one byte that it gives
    calls: int = 0xFFFF  # after this many it fails
    null: bool = False
    silent: bool = False  # it reports success, and writes nothing

    @property
    def context(self) -> bytes:
        masks = (0xFF, 0) if self.stuck is None else (0, self.stuck)
        tail = struct.pack("<HBBI", self.calls, *masks, self.silent)
        return random.Random(self.seed).randbytes(16) + tail

    def stream(self, length: int) -> bytes:
        """The first bytes that it gives, if it is sound."""

        def rotate(x: int, bits: int) -> int:
            return (x % 2**32 * (2**32 + 1) >> 32 - bits) % 2**32

        a, b, c, d = struct.unpack_from("<4I", self.context)
        given = b""
        while len(given) < length:
            given += ((rotate(a + d, 7) + a) % 2**32).to_bytes(4, "little")
            a, b, c, d = a ^ d ^ b, b ^ c ^ a, c ^ a ^ (b << 9) % 2**32, rotate(d ^ b, 11)
        return given[:length]


@dataclass(frozen=True)
class Answer:
    status: int
    outputs: tuple[bytes, ...]  # and the updated inputs, in the parameters' order
    run: Run
    rng: Rng = Rng()

    @property
    def output(self) -> bytes:
        return self.outputs[0]


class Chip:
    def __init__(self, machine: Machine, settings: Settings, extra_state: int = 0) -> None:
        """A user's own SHA-512 may make each state larger, by `extra_state` bytes."""
        self.machine, self.settings, self._extra_state = machine, settings, extra_state
        self.reached: defaultdict[str, set[str]] = defaultdict(set)  # the symbols that each has run

    def symbol(self, name: str) -> str:
        return symbol_of(name, self.settings.prefix)

    def machine_for(self, name: str) -> Machine | None:
        """One whose image has that function."""
        return self.machine if self.symbol(name) in self.machine.image.symbols else None

    @property
    def operations(self) -> list[str]:
        return [name for name in OPERATIONS if self.machine_for(name)]

    def _machine(self, name: str) -> Machine:
        if not (machine := self.machine_for(name)):
            raise Fault(f"{self.symbol(name)} is not in the image, or does not fit the chip")
        return machine

    def call(self, name: str, *arguments: Buffer | int, interrupts: bool = False) -> Run:
        run = self._machine(name).call(self.symbol(name), *arguments, interrupts=interrupts)
        self.reached[name].update(run.profile)
        return run

    def operate(
        self,
        name: str,
        *inputs: bytes,
        way: Way | None = None,
        misalign: int = 0,
        interrupts: bool = False,
        rng: Rng = Rng(),
    ) -> Answer:
        """With no `way`, the buffers lie apart, and `misalign` shifts all that may be shifted."""
        function, machine = FUNCTIONS[name], self._machine(name)
        way = way or function.way((), misalign)
        contents = self._contents(function, inputs)
        buffers = {at: Buffer(data, misalign=way.offset(at)) for at, data in contents.items()}
        if way.shared:
            output, position = way.shared
            buffers[output].data = contents[position].ljust(len(contents[output]), b"\xcc")
            buffers[position] = buffers[output]
        arguments: list[Buffer | int] = [Unpassed(rng.context, True)] * function.draws
        for at, parameter in enumerate(function.parameters):
            if parameter.kind == "rng":
                pointer = 0 if rng.null else machine.function_pointer("harness_rng")
                arguments += pointer, Buffer(rng.context, writable=True)
            elif parameter.kind == "number":
                arguments += contents[at]
            else:
                buffers[at].writable |= parameter.kind in ("out", "updated")
                arguments.append(buffers[at])
                arguments += [len(contents[at])] * (parameter.kind == "message")
        if any(parameter.long for parameter in function.parameters):
            arguments = with_long_length(machine.image.target.isa, *arguments)
        run = self.call(name, *arguments, interrupts=interrupts)
        for function_name in *HARNESS_FUNCTIONS, RANDOM_BYTES:
            del run.profile[function_name]
        written = (at for at, p in enumerate(function.parameters) if p.kind in ("out", "updated"))
        outputs = tuple(buffers[at].data[: len(contents[at])] for at in written)
        return Answer(_result(function, run), outputs, run, rng)

    def _contents(self, function: Operation, inputs: Sequence[bytes]) -> dict[int, bytes]:
        """What each parameter holds before a call, by its position."""
        places = [at for at, parameter in enumerate(function.parameters) if parameter.is_input]
        return dict(zip(places, inputs, strict=True)) | {
            at: b"\xcc" * (parameter.size + self._extra_state * bool(parameter.state))
            for at, parameter in enumerate(function.parameters)
            if parameter.kind == "out"
        }

    def expect(self, name: str, case: Case, **options: Any) -> Answer:
        """Operate, and raise Fault unless the result is the case's."""
        answer = self.operate(name, *case.inputs, **options)
        call = f"{self.symbol(name)}({', '.join(map(_shown, case.inputs))})"
        pairs = zip(case.outputs, answer.outputs, strict=True)
        if answer.status != case.status or any(x not in (None, y) for x, y in pairs):
            status = f"status {answer.status:{'#x' if answer.status > 9 else 'd'}}"
            shown = " and ".join([status, *map(_shown, answer.outputs)])
            raise Fault(f"{call} gives {shown}, which is wrong")
        if answer.run.masked > MAX_MASKED:
            raise Fault(f"{call} keeps interrupts off for {answer.run.masked} cycles")
        try:
            if case.judge:
                case.judge(answer)
        except Unobservable:
            raise
        except Fault as fault:
            raise Fault(f"after {call}: {fault}") from None
        return answer


def _shown(data: bytes) -> str:
    return data.hex() if len(data) <= MAX_SHOWN else f"{data[:16].hex()}... of {len(data)} bytes"


def _result(function: Operation, run: Run) -> int:
    match function.returns:
        case "void":
            return 0
        case "bool":
            return run.value & 0xFF
        case "pointer":  # its address is in the run
            return run.value != 0
        case "uint32" if run.long_value is not None:
            return run.long_value
    return run.value


def with_long_length(isa: str, data: Word, length: Word, out: Word) -> list[Word | int]:
    """A pointer, a length of 64 bits and another pointer, as the words that each ABI passes."""
    layouts: dict[str, list[Word | int]] = {
        "armv7em": [data, 0, length, 0, out],
        "avr": [data, 0, 0, 0, length, out],
        "msp430": [data, out, 0, 0, length, 0, 0, 0],
        "portable": [data, length, out],
    }
    return layouts[isa]
