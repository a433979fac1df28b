"""What the instruction sets share: fetching, the stack, flags, and branches on known values."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Sequence
from typing import ClassVar, NamedTuple, Self

from limbsmith.verify.harness.image import Image
from limbsmith.verify.harness.isa import isa_part
from limbsmith.verify.proof.execution.memory import RAM, STACK, Memory, Region
from limbsmith.verify.proof.execution.traced import Traced, applied
from limbsmith.verify.proof.execution.values import (
    SECRET,
    Inconclusive,
    Place,
    PlaceFlag,
    ReturnAddress,
    Secret,
    Status,
    Undecided,
    Unproved,
    Value,
    is_zero,
)
from limbsmith.verify.proof.interrupts import stop_if_interrupted

HOME = -1  # the program counter once the function has returned
MAX_STEPS = 3_000_000


def _overflow(x: Value, y: Value, result: Value, adds: Value, top: Value) -> Value:
    """`adds` is all ones for a sum, and 0 for a difference."""
    return ((x ^ result) & (x ^ y ^ adds)) >> top & 1


class Instruction(NamedTuple):
    action: Callable[..., None]
    operands: tuple[Value, ...]
    size: int
    text: str
    goal: int | None = None  # the address that it always calls or jumps to, if it holds one


class Cpu(ABC):
    """Registers and flags are the entries of `r`. Each starts as an unknown of its own."""

    word: ClassVar[int]  # bytes
    space: ClassVar[int]  # the number of data addresses
    names: ClassVar[tuple[str, ...]]
    preserved: ClassVar[tuple[str, ...]]  # by the platform's calling convention
    fixed: ClassVar[dict[str, int]] = {}  # and what it says that registers hold at calls
    status: ClassVar[str] = ""  # the flag in each bit of the status register, from the lowest
    result: ClassVar[tuple[str, ...]]  # the low word first

    def __init__(
        self, image: Image, regions: dict[str, Region], code: dict[int, Instruction]
    ) -> None:
        self.image, self.code = image, code
        self.memory = Memory(regions, self.space, self.word)
        self.r: dict[str, Value] = {name: Secret() for name in (*self.names, *"cznvi")}
        self.home = ReturnAddress()
        self.pc = self.at = HOME
        self.sp: Value = 0  # the last byte pushed
        self.steps = 0
        self.lowest = 0  # the least offset that it has had
        # Is told of each traced number that steers the run, and whether it is only ever 0 or 1.
        self.steered: Callable[[int, Traced, bool], None] = lambda *_: None
        self.branches: set[int] = set()  # the others that it has met, or a copy of it has

    @abstractmethod
    def decode(self, address: int) -> Instruction: ...

    @abstractmethod
    def argument_places(self, count: int) -> Sequence[tuple[str, ...] | int]:
        """At a function's entry: each one's registers, or its distance above the stack pointer."""

    @abstractmethod
    def link(self, address: Value) -> None:
        """Leave a return address where a call does."""

    @abstractmethod
    def leave(self) -> None:
        """Return, at the entry of a function."""

    @abstractmethod
    def scratch(self) -> Sequence[str]:
        """The registers in which a public kernel may leave data."""

    def fork(self) -> Self:
        """A copy that can go its own way."""
        other = copy.copy(self)
        other.r, other.memory = dict(self.r), copy.copy(self.memory)
        other.memory.regions = {name: x.copy() for name, x in self.memory.regions.items()}
        return other

    def pointer_to(self, function: int) -> int:
        return function

    def fetch(self, address: int) -> Instruction:
        if address not in self.code:
            self.code[address] = self.decode(address)
        return self.code[address]

    def in_flash(self, address: Value) -> bool:
        """Whether an ordinary load from there reads flash."""
        flash = self.image.target.flash
        return type(address) is int and flash.start <= address < flash.end

    def flash(self, address: int, size: int) -> int:
        start = address - self.image.target.flash.start
        if not self.image.gap <= start <= len(self.image.flash) - size:
            raise Unproved(f"it reads flash at {address:#x}, outside the image")
        return int.from_bytes(self.image.flash[start : start + size], "little")

    def step(self) -> None:
        self.at = self.pc
        action, operands, size, _, _ = self.code.get(self.pc) or self.fetch(self.pc)
        self.pc += size
        action(self, *operands)

    def run(self, stops: Container[int]) -> None:
        """One instruction or more, until it returns or comes to one of the stops."""
        stop_if_interrupted()
        while self.steps < MAX_STEPS:
            self.steps += 1
            self.step()
            if self.pc == HOME or self.pc in stops:
                return
        raise Inconclusive(f"it has not returned after {MAX_STEPS} instructions")

    def enter(self, entry: int, top: Value, arguments: Sequence[Value]) -> None:
        """Call a function. Arguments that no register takes go on the stack, from `top` up."""
        self.sp = top
        self.lowest = self.memory.locate(top)[1]
        self.link(self.home)
        for place, value in zip(self.argument_places(len(arguments)), arguments, strict=True):
            if isinstance(place, int):
                self.store(self.sp + place, self.word, divmod(value, self.space)[1])
            else:
                self.scatter(place, value)
        self.pc = self.at = entry

    def arguments(self, count: int) -> list[Value]:
        return [
            self.load(self.sp + place, self.word) if isinstance(place, int) else self.gather(place)
            for place in self.argument_places(count)
        ]

    def scatter(self, registers: Sequence[str], value: Value) -> None:
        for name in registers:
            value, self.r[name] = divmod(value, 1 << 8 * self.word)

    def gather(self, registers: Sequence[str]) -> Value:
        total = self.r[registers[0]]
        for index, name in enumerate(registers[1:], 1):
            total += self.r[name] * (1 << 8 * self.word * index)
        return total

    def _reached(self, address: Traced, size: int) -> int:
        """An index into a table steers the run, and so does the alignment of a word."""
        if self.in_flash(plain := int(address) % self.space):
            self.known(address % self.space, "an address")
        elif (unit := min(size, self.word)) > 1:
            self.condition(address % unit)
        return plain

    def load(self, address: Value, size: int) -> Value:
        if type(address) is Traced:
            address = self._reached(address, size)
        if self.in_flash(address) and address % min(size, self.word) == 0:
            return self.flash(address, size)
        return self.memory.load(address, size)

    def store(self, address: Value, size: int, value: Value) -> None:
        if type(address) is Traced:
            address = self._reached(address, size)
        self.memory.store(address, size, value, self.at)

    def set_sp(self, address: Value) -> None:
        """An interrupt may overwrite whatever lies below the stack pointer."""
        name, offset = self.memory.locate(address)
        if name not in (STACK, RAM):
            raise Unproved(f"the stack pointer is set to {name}")
        region = self.memory.regions[name]
        region.forget(self.memory.locate(self.sp)[1], offset)
        self.sp, self.lowest = divmod(address, self.space)[1], min(self.lowest, offset)
        if name == STACK:
            region.start = offset

    def push(self, value: Value, size: int) -> None:
        self.set_sp(self.sp - size)
        self.store(self.sp, size, value)

    def pop(self, size: int) -> Value:
        value = self.load(self.sp, size)
        self.set_sp(self.sp + size)
        return value

    def jump(self, target: Value) -> None:
        self.pc = HOME if target is self.home else self.known(target, "a jump")

    def condition(self, value: Value) -> int:
        """Of which it only matters whether it is 0."""
        if type(value) is Traced:
            self.steered(self.at, value.is_zero(), True)
        elif type(value) is int:
            self.branches.add(self.at)
        else:
            raise Undecided("a branch depends on a secret, or on an undefined value")
        return int(value)

    def known(self, value: Value, what: str) -> int:
        if type(value) is Traced:
            self.steered(self.at, value, False)
        elif type(value) is not int:
            raise Unproved(f"{what} depends on a secret, or on an undefined value")
        return int(value)

    def test(self, result: Value, bits: int) -> None:
        """Set Z and N."""
        self.r["z"] = is_zero(result)
        self.r["n"] = result >> bits - 1 if isinstance(result, int) else SECRET

    def add(self, x: Value, y: Value, carry: Value, bits: int, sign: int = 1) -> Value:
        """x + sign·(y + carry), setting the flags. C is the carry, or the borrow."""
        quotient, result = divmod(x + y + carry if sign > 0 else x - y - carry, 1 << bits)
        self.r["c"] = quotient if sign > 0 else -quotient
        self.test(result, bits)
        if type(x) is type(y) is type(result) is int:
            self.r["v"] = _overflow(x, y, result, -(sign > 0), bits - 1)
        elif type(result) is Traced:
            self.r["v"] = applied(_overflow, x, y, result, -(sign > 0), bits - 1)
        else:
            self.r["v"] = SECRET
        if type(result) is Place:
            self.r.update(z=PlaceFlag(), n=PlaceFlag(), v=PlaceFlag())
        return result

    def save_status(self) -> Status:
        bits = [self.r.get(flag, SECRET) for flag in self.status]
        return Status({flag: self.r[flag] for flag in self.status if flag in self.r}, bits)

    def restore_status(self, value: Value) -> None:
        if not isinstance(value, Status) or not value.flags:
            raise Unproved("the status register is given something that was not read from it")
        self.r.update(value.flags)

    def unknown(self, text: str) -> Unproved:
        return Inconclusive(f"the prover has no semantics for {text}")


def cpu_for(image: Image, regions: dict[str, Region], code: dict[int, Instruction]) -> Cpu:
    cpu: Cpu = isa_part(image.target, "semantics")(image, regions, code)
    return cpu
