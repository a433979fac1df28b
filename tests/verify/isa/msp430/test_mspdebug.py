"""The MSP430 emulator against `mspdebug sim`: the same programs must leave the same state."""

import random
import struct

import pytest

from limbsmith.generator.targets import TARGETS
from limbsmith.verify.harness.machine import Buffer, boot
from limbsmith.verify.harness.toolchain import Objects
from tests.support import mspdebug

pytestmark = mspdebug.required

TARGET = TARGETS["msp430f1611"]
STEPS = 150
DATA = 64  # bytes that the instructions work on
DATA_START = TARGET.ram.start + 4  # where the first buffer of a call lies
POINTER, LOG = 4, 5  # registers that the random instructions leave alone
FREE = range(6, 16)
MOV, ADD, ADDC, SUBC, SUB, CMP, DADD, BIT, BIC, BIS, XOR, AND = range(4, 16)
RRC, SWPB, RRA, SXT, PUSH, CALL = range(6)
EDGES = (0, 1, 0x7F, 0x80, 0xFF, 0x100, 0x7FFF, 0x8000, 0xFF00, 0xFFFF)


def value(rng):
    return rng.choice(EDGES) if rng.random() < 0.4 else rng.getrandbits(16)


def words(*items):
    return ".word " + ", ".join(map(str, items))


def operand(rng, byte, modes, position):
    """Register, As bits and extension words. `position` counts words from the opcode."""
    offset = rng.randrange(0, DATA // 2, 1 if byte else 2)
    match rng.choice(modes):
        case "register":
            return rng.choice(FREE), 0, []
        case "constant":
            return *rng.choice([(2, 2), (2, 3), (3, 0), (3, 1), (3, 2), (3, 3)]), []
        case "immediate":
            return 0, 3, [value(rng)]
        case "indexed":
            return POINTER, 1, [offset - DATA // 4]
        case "absolute":
            return 2, 1, [DATA_START + offset]
        case "symbolic":
            return 0, 1, [f"{DATA_START + offset - TARGET.flash.start - 2 * position}-(9b-f)"]
        case "indirect":
            return POINTER, 2, []
        case "increment":
            return POINTER, 3, []


PLACES = ["register", "register", "indexed", "absolute", "symbolic"]
WRITABLE = [*PLACES, "indirect", "increment"]
SOURCES = [*WRITABLE, "constant", "immediate"]


def two_operands(rng):
    opcode, byte = rng.choice([x for x in range(MOV, 16) if x != DADD]), rng.getrandbits(1)
    source, mode, first = operand(rng, byte, SOURCES, 1)
    # A byte's increment leaves the pointer odd, which is harmless for a byte destination.
    target, indexed, second = operand(rng, byte, PLACES, 1 + len(first))
    head = opcode << 12 | source << 8 | indexed << 7 | byte << 6 | mode << 4 | target
    return [words(head, *first, *second)]


def one_operand(rng):
    opcode = rng.choice([RRC, SWPB, RRA, SXT, PUSH])
    byte = rng.getrandbits(1) if opcode in (RRC, RRA, PUSH) else 0
    number, mode, extra = operand(rng, byte, [*WRITABLE, *["immediate"] * (opcode == PUSH)], 1)
    lines = [words(0x1000 | opcode << 7 | byte << 6 | mode << 4 | number, *extra)]
    if opcode == PUSH:
        # mspdebug's POP.B leaves sp odd, and its PUSH.B writes a whole word.
        lines += [f"mov{'.b' * byte} @r1, r{rng.choice(FREE)}", "incd r1"]
    return lines


def decimal(rng):
    """The manual defines DADD only on decimal digits, and leaves its overflow flag open."""
    a, b = (f"0x{rng.choice([9999, 5000, 50, rng.randrange(10000)])}" for _ in range(2))
    return [f"mov #{a}, r6", f"dadd{rng.choice(['', '.b'])} #{b}, r6", "bic #0x100, r2"]


def jump(rng):
    return [words(0x2001 | rng.randrange(8) << 10), f"swpb r{rng.choice(FREE)}"]


def subroutine(rng):
    call = rng.choice([["call #1f"], ["mov #1f, r6", "call r6"], ["mov #1f, 0(r4)", "call @r4"]])
    back = rng.choice([["ret"], ["push r2", "add r7, r8", "reti"]])
    return [*call, "jmp 2f", "1: addc r9, r10", *back, "2:"]


def multiply(rng):
    a, b, low, high, carry = rng.sample(FREE, 5)
    lines = [f"mov r{a}, &0x130", f"mov r{b}, &0x138"]
    for _ in range(rng.randrange(3)):
        lines += [f"mov r{rng.choice(FREE)}, &0x134", f"mov #{value(rng)}, &0x138"]
    return [*lines, f"mov &0x13a, r{low}", f"mov &0x13c, r{high}", f"mov &0x13e, r{carry}"]


def program(rng):
    """f(data, log) logs the flags after each step, and the free registers after each tenth."""
    lines = [".text", ".globl f", "f:", *(f"push r{n}" for n in range(4, 11)), "mov r13, r5"]
    lines += [f"mov #{value(rng)}, r{n}" for n in FREE]
    kinds = [two_operands, one_operand, decimal, jump, subroutine, multiply]
    for step, kind in enumerate(rng.choices(kinds, [12, 4, 1, 3, 1, 1], k=STEPS)):
        lines.append(f"mov #{DATA_START + rng.randrange(DATA // 4, DATA // 2, 2)}, r{POINTER}")
        lines.append(f"mov #{8 | (rng.getrandbits(9) & 0x107)}, r2")
        lines += ["9:", *kind(rng)]
        for number in [2, POINTER, *(FREE if step % 10 == 9 else ())]:
            lines += [f"mov r{number}, 0(r{LOG})", f"incd r{LOG}"]
    return "\n".join([*lines, *(f"pop r{n}" for n in range(10, 3, -1)), "ret", ""])


def outcome(call, source, data):
    buffers = Buffer(data, writable=True), Buffer.output(6 * STEPS)
    result = call(Objects(TARGET, {"f.S": source}).link(), "f", *buffers)
    return result, *(struct.unpack(f"<{len(x.data) // 2}H", x.data) for x in buffers)


def ours(image, *arguments):
    return boot(image).call(*arguments).value


def theirs(image, *arguments):
    return mspdebug.call(image, *arguments, timeout=10)


@pytest.mark.parametrize("seed", range(16))
def test_random_programs_agree(seed):
    rng = random.Random(seed)
    source, data = program(rng), rng.randbytes(DATA)
    assert outcome(ours, source, data) == outcome(theirs, source, data)


def test_the_comparison_sees_a_dropped_carry():
    rng = random.Random(0)
    source, data = program(rng), rng.randbytes(DATA)
    broken = source.replace("9:", "clrc\n9:")
    assert outcome(ours, broken, data) != outcome(theirs, source, data)


def test_compiled_c_agrees_with_python():
    source = """
    static const unsigned char table[4] = {3, 141, 59, 26};
    unsigned f(unsigned char *out, const unsigned char *in, unsigned size) {
        unsigned sum = 0;
        for (unsigned i = 0; i < size; i++) sum += out[i] = in[i] ^ table[i & 3];
        return sum;
    }
    """
    image = Objects(TARGET, {"f.c": source}).link()
    data = random.Random(1).randbytes(41)
    expected = bytes(x ^ (3, 141, 59, 26)[i % 4] for i, x in enumerate(data))
    for call in (ours, theirs):
        buffer = Buffer(data, writable=True, misalign=1)
        assert call(image, "f", buffer, buffer, len(data)) == sum(expected)
        assert buffer.data == expected


def test_a_crash_in_mspdebug_is_an_error():
    image = Objects(TARGET, {"f.S": ".text\n.globl f\nf: .word 0\n"}).link()
    with pytest.raises(RuntimeError, match="did not return"):
        theirs(image, "f")
