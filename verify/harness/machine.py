"""Calling a function of an image, in the same way on every emulator."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from ctypes import Structure, c_char, c_uint32, c_uint64
from dataclasses import dataclass, field

from limbsmith.generator.dsl.signature import MAX_PARAMETERS
from limbsmith.generator.isa.target import Fetch
from ..errors import Fault
from .image import Image
from .isa import abi_of, isa_part
from .trace import Passage, stalls

PAINT = 0xA5  # what RAM holds before a call
GAP = 4  # the fewest bytes before each buffer
MAX_MASKED = 2500  # cycles for which interrupts may be off at a stretch
MAX_INSTRUCTIONS = 400_000_000  # a self-test of every feature, on an 8-bit core, needs over half
MAX_SPANS = MAX_PARAMETERS + 1  # as in monitor.h: the buffers, and the globals


class Monitor(Structure):
    """The struct of monitor.h."""

    _fields_ = (
        *((name, c_uint32) for name in ("flash_start", "flash_end", "code_start", "code_end")),
        *((name, c_uint32) for name in ("ram_start", "ram_end", "home")),
        ("buffers", c_uint32 * 3 * MAX_SPANS),
        *((name, c_uint32) for name in ("buffer_count", "stack_floor", "interrupts", "marker")),
        *((name, c_uint64) for name in ("budget", "gap", "longest_gap", "masked")),
        *((name, c_uint64) for name in ("path", "addresses")),
        *((name, c_uint32) for name in ("lowest", "pc", "fault_address")),
        ("fault", c_char * 96),
    )


class Buffer:
    """An argument passed by address. Pass one object twice to alias. A call updates `data`."""

    def __init__(self, data: bytes, writable: bool = False, misalign: int = 0) -> None:
        self.data, self.writable, self.misalign = data, writable, misalign

    @staticmethod
    def output(size: int, misalign: int = 0) -> Buffer:
        return Buffer(b"\xcc" * size, writable=True, misalign=misalign)


class Unpassed(Buffer):
    """A buffer that is no argument. Given first, it lies at `first_buffer`, where code finds it."""


def first_buffer(image: Image) -> int:
    ram = image.target.ram
    ends = [address + len(data) for address, data in image.data if ram.start <= address < ram.end]
    return (max(ends, default=ram.start) + 3) // 4 * 4 + GAP


@dataclass
class Run:
    value: int  # the result register, as an unsigned int of the target
    ram: bytes
    registers: bytes  # all that a callee may change, and the flags; and any globals outside RAM
    profile: Counter[str]  # cycles by function, without those of its callees
    misaligned: float = 0  # the share of instructions whose fetch is slower for their address
    long_value: int | None = None  # the result as a uint32_t, where an int is narrower
    trace: Sequence[Passage] = field(default=(), repr=False)  # only if the ISA has slow flash
    stack: int = field(init=False)  # bytes, with the return address where a call pushes it
    masked: int = field(init=False)  # the most cycles for which interrupts were off at a stretch
    gap: int = field(init=False)  # the most cycles in which `harness_watchdog` was not called
    path: int = field(init=False)  # a digest of the instructions' addresses
    addresses: int = field(init=False)  # a digest of the data's
    residue: bytes = field(init=False)  # what is left in the stack's RAM and in the registers

    @property
    def cycles(self) -> int:
        """They are counted from the first instruction to the return, with no wait states."""
        return self.profile.total()

    def stalls_by_function(self, fetch: Fetch | None) -> Counter[str]:
        """What this flash adds to each entry of `profile`, if its cache starts empty."""
        found = stalls(self.trace, fetch) if fetch else Counter()
        return Counter({name: found[name] for name in self.profile})

    def stalls(self, fetch: Fetch | None) -> int:
        return self.stalls_by_function(fetch).total()


class Machine(ABC):
    """A chip with an image in its flash. Each call starts from painted RAM.

    The buffers lie at the bottom of RAM, after any globals of the image and with gaps between
    them. The stack starts at the top.
    """

    emulated = True

    def __init__(self, image: Image, home: int = 0) -> None:
        """Calls return to `home`, where no code lies."""
        self.image, self.abi = image, abi_of(image.target)
        self.ram, flash = image.target.ram, image.target.flash
        code = flash.start + image.gap, flash.start + len(image.flash)
        self._monitor = Monitor(flash.start, flash.end, *code, self.ram.start, self.ram.end, home)
        self._monitor.marker = image.symbols.get("harness_watchdog", 1)
        self._reset = bytearray([PAINT]) * self.ram.size
        self._globals = first_buffer(image) - GAP - self.ram.start  # the bytes that they take
        for address, data in image.data:
            if 0 <= (offset := address - self.ram.start) < self._globals:
                self._reset[offset : offset + len(data)] = data

    def call(self, function: str, *arguments: Buffer | int, interrupts: bool = False) -> Run:
        """Raises Fault if the function breaks a rule of the chip or of the calling convention."""
        monitor = Monitor.from_buffer_copy(self._monitor)
        monitor.interrupts, monitor.budget = interrupts, MAX_INSTRUCTIONS
        monitor.pc = self.image.symbols[function]
        ram, places, cursor = self._reset.copy(), {}, self._globals + GAP
        buffers = dict.fromkeys(x for x in arguments if isinstance(x, Buffer))
        for index, buffer in enumerate(buffers):
            offset = cursor + buffer.misalign
            ram[offset : offset + len(buffer.data)] = buffer.data
            places[buffer] = start = self.ram.start + offset
            monitor.buffers[index][:] = start, start + len(buffer.data), buffer.writable
            cursor = (offset + len(buffer.data) + 7) // 4 * 4
        monitor.buffers[len(buffers)][:] = self.ram.start, self.ram.start + self._globals, True
        monitor.buffer_count = len(buffers) + 1
        monitor.stack_floor, monitor.lowest = self.ram.start + cursor, self.ram.end
        passed = [x for x in arguments if not isinstance(x, Unpassed)]
        words = [places[x] if isinstance(x, Buffer) else x for x in passed]
        try:
            run = self._execute(words, bytes(ram), monitor)
        except Fault as fault:
            where = f"{self.image.place(monitor.pc)}: {self.disassemble(monitor.pc)}"
            raise Fault(f"{function}: {fault}\n  at {where}") from None
        for buffer, start in places.items():
            buffer.data = run.ram[start - self.ram.start :][: len(buffer.data)]
        run.stack = self.ram.end - monitor.lowest
        run.path, run.addresses = monitor.path, monitor.addresses
        run.gap, run.masked = monitor.longest_gap, monitor.masked
        run.residue = run.ram[: self._globals] + run.ram[cursor:] + run.registers
        return run

    def function_pointer(self, function: str) -> int:
        if not self.abi.can_point_to(address := self.image.symbols[function]):
            raise Fault(f"{function} lies at {address:#x}, which no pointer to a function reaches")
        return self.abi.function_pointer(address)

    def _pass(self, arguments: list[int], registers: dict[str, int]) -> bytes:
        """Put the arguments into the ABI's registers, and return the rest as the stack's bytes."""
        size = self.abi.pointer_bytes
        for names, argument in zip(self.abi.arguments, arguments, strict=False):
            for name in names:
                argument, registers[name] = divmod(argument, 256 ** (size // len(names)))
        return b"".join(x.to_bytes(size, "little") for x in arguments[len(self.abi.arguments) :])

    def _require_preserved(
        self, expected: Mapping[str, int], found: Mapping[str, int], *more: str
    ) -> None:
        for name in *self.abi.preserved, *more:
            if found.get(name) != expected.get(name):
                raise Fault(f"it does not preserve {name}")

    def _as_words(self, address: int, length: Callable[[int], int]) -> str:
        """For an ISA with no disassembler. `length` counts the halfwords from the first one."""
        if address % 2 or not self.image.holds(address):
            return "no instruction"
        code = self.image.flash[address - self.image.target.flash.start :][:8]
        words = [int.from_bytes(code[at : at + 2], "little") for at in range(0, len(code), 2)]
        return ".word " + ", ".join(f"{word:#06x}" for word in words[: length(words[0])])

    def _profile(self, cycles: Iterable[int]) -> Counter[str]:
        """`cycles` has an entry for each of the image's functions, in their order."""
        profile: Counter[str] = Counter()
        for (_, name), spent in zip(self.image.functions, cycles, strict=True):
            if spent:
                profile[name] += spent
        return profile

    @staticmethod
    def raise_if_broken(monitor: Monitor) -> None:
        if monitor.fault:
            raise Fault(f"{monitor.fault.decode()} (address {monitor.fault_address:#x})")

    @abstractmethod
    def _execute(self, arguments: list[int], ram: bytes, monitor: Monitor) -> Run:
        """Run a call from `monitor.pc`, and check the preserved registers and the stack pointer.

        Each argument is a pointer or an `unsigned int`. With `monitor.interrupts`, do what a real
        handler would before every instruction at which interrupts are on.
        """

    @abstractmethod
    def disassemble(self, address: int) -> str:
        """The instruction there, for an error message."""


def boot(image: Image) -> Machine:
    machine: Machine = isa_part(image.target, "emulator")(image)
    return machine
