"""The arithmetic that is common to the ISAs with carry, zero, negative and overflow flags."""

from typing import ClassVar

from .cpu import Cpu
from .traced import Traced, applied
from .values import SECRET, Place, PlaceFlag, Status, Unproved, Value, field, is_zero


def _overflow(x: Value, y: Value, result: Value, adds: Value, top: Value) -> Value:
    """`adds` is all ones for a sum, and 0 for a difference."""
    return ((x ^ result) & (x ^ y ^ adds)) >> top & 1


class CpuWithFlags(Cpu):
    flags = ("c", "z", "n", "v")
    status: ClassVar[str] = ""  # the flag in each bit of the status register, from the lowest

    def test(self, result: Value, bits: int) -> None:
        """Set Z and N."""
        self.r["z"] = is_zero(result)
        self.r["n"] = result >> bits - 1 if isinstance(result, int) else SECRET
        if self.steering and self.steering.covers(result):
            self.r["z"] = 1 - divmod(result + (1 << bits) - 1, 1 << bits)[0]
            self.r["n"] = field(result, bits - 1, 1)

    def add(self, x: Value, y: Value, carry: Value, bits: int, sign: int = 1) -> Value:
        """Compute x + sign·(y + carry), and set the flags. C is the carry, or the borrow."""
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

    def subtract(self, x: Value, y: Value, carries: bool, bits: int) -> Value:
        """For an ISA in which C is set when there is no borrow."""
        result = self.add(x, y, 1 - self.r["c"] if carries else 0, bits, -1)
        self.r["c"] = 1 - self.r["c"]
        return result

    def halve(self, x: Value, bits: int, rotates: bool, signed: bool) -> Value:
        """Shift right by one bit into C, and set Z and N."""
        top = self.r["c"] if rotates else field(x, bits - 1, 1) if signed else 0
        half, self.r["c"] = divmod(x, 2)
        self.test(result := top * (1 << bits - 1) + half, bits)
        return result

    def save_status(self) -> Status:
        bits = [self.r.get(flag, SECRET) for flag in self.status]
        return Status({flag: self.r[flag] for flag in self.status if flag in self.r}, bits)

    def restore_status(self, value: Value) -> None:
        if not isinstance(value, Status) or not value.flags:
            raise Unproved("the status register is given something that was not read from it")
        self.r.update(value.flags)
