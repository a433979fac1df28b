"""The meaning of MSP430 machine code, and of its multiplier in the unsigned modes.

Results are taken to be ready at once. The emulator checks that none is read too early. Of
MPY32CTL0 only the modes are followed, and the caller may have left any of them set.
"""

import operator
from collections.abc import Sequence

from limbsmith.generator.isa.msp430.parts import Msp430Target
from limbsmith.verify.proof.execution.cpu import Instruction
from limbsmith.verify.proof.execution.flags import CpuWithFlags
from limbsmith.verify.proof.execution.values import SECRET, Unproved, Value, field, is_zero
from .abi import R

Operand = tuple[str, str, int]  # the mode, a register, and a constant
_TWO = ("mov", "add", "addc", "subc", "sub", "cmp", "dadd", "bit", "bic", "bis", "xor", "and")
_ONE = ("rrc", "swpb", "rra", "sxt", "push", "call")
_JUMPS = ("jnz", "jz", "jnc", "jc", "jn", "jge", "jl", "jmp")
_LOGIC = {"bit": operator.and_, "and": operator.and_, "xor": operator.xor}
_STATUS_BITS = {1: "c", 2: "z", 4: "n", 8: "i"}
# The multiplier's registers, by offset. The one that is given the first operand decides whether
# the product accumulates, and how wide the operand is.
_FIRST = {0x00: (0, 16), 0x04: (1, 16), 0x10: (0, 16), 0x18: (1, 16)}
_FIRST_HIGH = {0x12: 0, 0x1A: 1}
_OP2, _SUMEXT, _OP2L, _OP2H, _CONTROL = 0x08, 0x0E, 0x20, 0x22, 0x2C
_FRACTIONAL_OR_SATURATING = 0xC
_RESULTS = {0x0A: 0, 0x0C: 1, 0x24: 0, 0x26: 1, 0x28: 2, 0x2A: 3}
_MULTIPLIER = ("first", "first bits", "accumulates", "second", "product", "product bits", "sumext")


class Msp430(CpuWithFlags):
    word, names, status = 2, (*R[4:], *_MULTIPLIER), "czni----v"
    interrupt_flags, modes, return_bytes = ("i",), ("MPY32CTL0",), 2

    def scratch(self) -> Sequence[str]:
        return *R[11:], "first", "second", "product", "sumext"

    def link(self, address: Value) -> None:
        self.push(address, 2)

    def leave(self) -> None:
        self.jump(self.pop(2))

    def _port(self, address: Value, size: int) -> int | None:
        if type(address) is not int or size != 2:
            return None
        target = Msp430Target.of(self.image.target)
        port = address - target.multiplier_address
        return port if 0 <= port < (0x2E if 32 in target.multipliers else 0x10) else None

    def load(self, address: Value, size: int) -> Value:
        port = self._port(address, size)
        if port == _CONTROL:
            return self.r["MPY32CTL0"]
        if port is not None:
            self._require_plain_mode()
        if port in _RESULTS:
            bits = self.r["product bits"]
            rest = self.r["product"] if type(bits) is int and 16 * _RESULTS[port] < bits else SECRET
            for _ in range(_RESULTS[port] + 1):
                rest, word = divmod(rest, 1 << 16)
            return word
        if port is not None:
            return self.r["sumext"] if port == _SUMEXT else SECRET
        return super().load(address, size)

    def store(self, address: Value, size: int, value: Value) -> None:
        port, r = self._port(address, size), self.r
        if port is None:
            super().store(address, size, value)
        elif port == _CONTROL:  # it also holds the carry, and the first operand's kind
            r["MPY32CTL0"] = value
            r["sumext"] = r["accumulates"] = r["first bits"] = SECRET
        elif port in _FIRST:
            r["first"], (r["accumulates"], r["first bits"]) = value, _FIRST[port]
        elif port in _FIRST_HIGH and (r["accumulates"], r["first bits"]) == (_FIRST_HIGH[port], 16):
            r["first"], r["first bits"] = r["first"] + value * (1 << 16), 32
        elif port == _OP2L and r["first bits"] == 32 and not isinstance(r["second"], tuple):
            r["second"], r["sumext"] = (value,), SECRET
            r["product bits"] = -r["product bits"]  # not to be read until OP2H is written
        elif port == _OP2H and isinstance(r["second"], tuple) and r["first bits"] == 32:
            r["product bits"] = -r["product bits"]
            self._multiply(r["second"][0] + value * (1 << 16), 64)
        elif port == _OP2 and r["first bits"] == 16 and not isinstance(r["second"], tuple):
            self._multiply(value, 32)
        else:
            raise self.unknown("this use of the multiplier")

    def _require_plain_mode(self) -> None:
        mode = self.r["MPY32CTL0"] if 32 in Msp430Target.of(self.image.target).multipliers else 0
        if type(mode) is not int or mode & _FRACTIONAL_OR_SATURATING:
            raise Unproved("it uses the multiplier while MPYFRAC or MPYSAT may be set")

    def _multiply(self, second: Value, bits: int) -> None:
        r = self.r
        total = r["first"] * second
        if self.known(r["accumulates"], "the multiplier's mode"):
            self._require_plain_mode()
            total += r["product"] if r["product bits"] == bits else SECRET
            r["sumext"], total = divmod(total, 1 << bits)
        else:
            r["sumext"] = 0
        r["product"], r["product bits"], r["second"] = total, bits, second

    def _register(self, name: str) -> Value:
        if name in ("pc", "sp"):
            return self.sp if name == "sp" else self.pc
        return self.save_status() if name == "sr" else self.r[name]

    def _address(self, operand: Operand) -> Value:
        _, name, offset = operand
        return divmod(self._register(name) + offset, self.space)[1] if name else offset

    def _read(self, operand: Operand, size: int) -> Value:
        mode, name, constant = operand
        if mode == "constant":
            return constant % (1 << 8 * size)
        if mode == "register":
            return self._register(name) if size == 2 else field(self._register(name), 0, 8)
        value = self.load(self._address(operand), size)
        if mode == "step":
            after = self._register(name) + (2 if name == "sp" else size)
            self._write(("register", name, 0), 2, divmod(after, self.space)[1])
        return value

    def _write(self, operand: Operand, size: int, value: Value) -> None:
        mode, name, _ = operand
        if mode != "register":
            self.store(self._address(operand), size, value)
        elif name == "pc":
            self.jump(value)
        elif name == "sp":
            self.set_sp(value)
        elif name == "sr":
            self.restore_status(value)
        elif name != "cg":
            self.r[name] = value

    def _two(self, name: str, size: int, source: Operand, target: Operand) -> None:
        r, bits, y = self.r, 8 * size, self._read(source, size)
        if name in ("bic", "bis") and target[:2] == ("register", "sr") and y in (1, 2, 4, 8):
            r[_STATUS_BITS[y]] = int(name == "bis")
            return
        x = 0 if name == "mov" else self._read(target, size)
        plain = isinstance(x, int) and isinstance(y, int) and source != target
        if source == target and source[0] == "register" and name in ("sub", "subc", "xor"):
            x = y = 0
        if name in ("add", "addc"):
            y = self.add(x, y, r["c"] if name == "addc" else 0, bits)
        elif name in ("sub", "subc", "cmp"):
            y = self.subtract(x, y, name == "subc", bits)
        elif name in _LOGIC:
            r["v"] = 0 if name != "xor" else (x & y) >> bits - 1 if plain else SECRET
            self._test_logic(y := _LOGIC[name](x, y), bits)
        elif name != "mov":
            y = x | y if name == "bis" else x & (1 << bits) - 1 - y
        if name not in ("cmp", "bit"):
            self._write(target, size, y)

    def _test_logic(self, result: Value, bits: int) -> None:
        self.test(result, bits)
        self.r["c"] = 1 - is_zero(result)

    def _one(self, name: str, size: int, operand: Operand) -> None:
        r, bits, x = self.r, 8 * size, self._read(operand, size)
        if name == "push":
            self.set_sp(self.sp - 2)
            self.store(self.sp, size, x)
        elif name == "call":
            self.link(self.pc)
            self.jump(x)
        elif name == "swpb":
            high, low = divmod(x, 256)
            self._write(operand, 2, low * 256 + high)
        elif name == "sxt":
            self._test_logic(result := field(x, 0, 8) + field(x, 7, 1) * 0xFF00, 16)
            r["v"] = 0
            self._write(operand, 2, result)
        else:
            result = self.halve(x, bits, rotates=name == "rrc", signed=True)
            r["v"] = SECRET if name == "rrc" else 0  # TI's manuals differ on RRC
            self._write(operand, size, result)

    def _branch(self, name: str, target: int) -> None:
        r, flag = self.r, name[-1]
        value = 1 if name == "jmp" else r["n"] ^ r["v"] if name in ("jge", "jl") else r[flag]
        if self.condition(value) != (name in ("jnz", "jnc", "jge")):
            self.pc = target

    def decode(self, address: int) -> Instruction:
        w, end = self.flash(address, 2), address + 2

        def operand(mode: int, name: str, generates: bool = True) -> Operand:
            nonlocal end
            if generates and (name == "cg" or (name == "sr" and mode > 1)):
                return "constant", "", (0, 1, 2, 0xFFFF)[mode] if name == "cg" else 1 << mode
            if (name == "cg" and mode) or (name == "pc" and mode != 3 and (mode or generates)):
                raise self.unknown("this mode of address")
            if mode == 1 or (name == "pc" and mode):
                constant, end = self.flash(end, 2), end + 2
                indexed = "memory", "" if name == "sr" else name, constant
                return indexed if mode == 1 else ("constant", "", constant)
            return ("register", "", "memory", "step")[mode], name, 0

        size, kind = 2 - (w >> 6 & 1), w >> 7 & 7
        if w >> 13 == 1:
            name, target = _JUMPS[w >> 10 & 7], end + 2 * ((w & 1023 ^ 512) - 512)
            goal = target if name == "jmp" else None
            return Instruction(Msp430._branch, (name, target), 2, f"{name} {target:#x}", goal)
        if w >> 14 and (name := _TWO[(w >> 12) - 4]) != "dadd":
            operands = [operand(w >> 4 & 3, R[w >> 8 & 15]), operand(kind & 1, R[w & 15], False)]
            if operands[1][1] == "cg" and name != "mov":
                raise self.unknown("arithmetic into the constant generator")
        elif w >> 10 == 4 and kind < len(_ONE) and (size == 2 or kind % 2 == 0):
            name, operands = _ONE[kind], [operand(w >> 4 & 3, R[w & 15])]
            if (kind < 4 and operands[0][0] in ("constant", "step")) or operands[0][1] == "sp":
                raise self.unknown("this mode of address")
        else:
            raise self.unknown(f"the opcode {w:#06x}")
        text = f"{name}{'.b' if size == 1 else ''} {', '.join(map(_text, operands))}"
        action = Msp430._two if w >> 14 else Msp430._one
        goal = operands[0][2] if name == "call" and operands[0][0] == "constant" else None
        return Instruction(action, (name, size, *operands), end - address, text, goal)


def _text(operand: Operand) -> str:
    mode, name, constant = operand
    memory = f"{(constant ^ 0x8000) - 0x8000}({name})" if name else f"&{constant:#x}"
    return {"constant": f"#{constant:#x}", "register": name, "step": f"@{name}+"}.get(mode, memory)


SEMANTICS = Msp430
