"""The MSP430 emulator: cycles, the multipliers, interrupts and the memory map."""

import random
import re
import struct
from functools import partial

import pytest

from limbsmith.generator.targets import TARGETS
from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.machine import Buffer, boot
from tests.support.assembly import assemble, check_rules

CPUX, CLASSIC = TARGETS["msp430fr5969"], TARGETS["msp430f1611"]
both = pytest.mark.parametrize("target", [CPUX, CLASSIC], ids=lambda target: target.core)
RET = {CPUX: 4, CLASSIC: 3}
NAMES = (
    "MPY MPYS MAC MACS OP2 RESLO RESHI SUMEXT MPY32L MPY32H MPYS32L MPYS32H MAC32L MAC32H "
    "MACS32L MACS32H OP2L OP2H RES0 RES1 RES2 RES3 MPY32CTL0"
)
OFFSETS = {name: 2 * index for index, name in enumerate(NAMES.split())}
EARLY, PENDING = "before it is ready", "while a result is pending"


def build(target, *bodies):
    """The bodies may name the multiplier's registers."""

    def address(name):
        return str(target.multiplier_address + OFFSETS[name[0]])

    return boot(assemble(target, [re.sub(r"\b[A-Z]\w+", address, x) for x in bodies], "ret"))


def check_faults(target, cases):
    """r12 is an output and r13 an input."""
    check_rules(partial(build, target), cases, Buffer.output(4), Buffer(bytes(4)))


def nops(count):
    return ";nop" * count + ";"


# Cycles on CPUX and on the classic core. The words are instructions that LLVM cannot assemble.
DATA = f"&{CPUX.ram.start + 4}"  # replaced for each target
TIMES = [
    ("add r14, r15", 1, 1),
    *((f"add #{n}, r15", 1, 1) for n in (0, 1, 2, 4, 8, -1)),
    ("add #3, r15", 2, 2),
    ("add @r12, r15", 2, 2),
    ("add.b @r12+, r15", 2, 2),
    ("add 2(r12), r15", 3, 3),
    (f"add {DATA}, r15", 3, 3),
    ("add r14, 0(r12)", 4, 4),
    ("add #8, 0(r12)", 4, 4),
    ("xor #3, 0(r12)", 5, 5),
    ("add @r12, 0(r12)", 5, 5),
    ("add @r12+, 0(r12)", 5, 5),
    (f"bis 2(r12), {DATA}", 6, 6),
    *((f"{name} r14, 0(r12)", 3, 4) for name in ("mov", "bit", "cmp")),
    ("mov @r12, 2(r12)", 4, 5),
    ("mov #3, 2(r12)", 4, 5),
    ("mov 0(r12), 2(r12)", 5, 6),
    ("rra r15", 1, 1),
    ("swpb @r12", 3, 3),
    ("rrc 2(r12)", 4, 4),
    ("push r15; pop r15", 3 + 2, 3 + 2),
    ("push #3; pop r15", 3 + 2, 4 + 2),
    (".word 0x122c; pop r15", 3 + 2, 4 + 2),  # push @r12
    (".word 0x123c; pop r15", 3 + 2, 5 + 2),  # push @r12+
    (".word 0x121c, 2; pop r15", 4 + 2, 5 + 2),  # push 2(r12)
    ("jz 1f; 1:", 2, 2),
    ("jnz 1f; 1:", 2, 2),
    ("br #1f; 1:", 3, 3),
    ("mov #1f, r15; br r15; 1:", 2 + 3, 2 + 2),
    ("mov #1f, 0(r12); br 0(r12); 1:", 4 + 5, 5 + 3),
    ("call #f0", 4 + 4, 5 + 3),
    ("mov #f0, r15; call r15", 2 + 4 + 4, 2 + 4 + 3),
    ("mov #f0, 0(r12); call 0(r12)", 4 + 5 + 4, 5 + 5 + 3),
    (f"mov #f0, 0(r12); call {DATA}", 4 + 6 + 4, 5 + 5 + 3),
]


@both
def test_cycles(target):
    bodies = ["", *(body.replace(DATA, f"&{target.ram.start + 4}") for body, *_ in TIMES)]
    machine = build(target, *bodies)
    cycles = [machine.call(f"f{n}", Buffer.output(4)).cycles for n in range(len(bodies))]
    expected = [0, *(row[1 if target is CPUX else 2] for row in TIMES)]
    found = [count - RET[target] for count in cycles]
    assert list(zip(bodies, found, strict=True)) == list(zip(bodies, expected, strict=True))


def test_profile_stack_and_digests():
    machine = build(
        CPUX,
        "push r4; call #f1; pop r4",
        "nop",
        "tst r12; jz 1f; nop; 1:",
        "mov.b f0(r12), r12",
    )
    run = machine.call("f0")
    assert (run.profile, run.stack) == ({"f0": 3 + 4 + 2 + 4, "f1": 1 + 4}, 6)
    assert machine.call("f2", 1).path == machine.call("f2", 2).path != machine.call("f2", 0).path
    first, second = machine.call("f3", 0), machine.call("f3", 1)
    assert (first.value, second.value) == (0x04, 0x12)
    assert first.path == second.path
    assert first.addresses != second.addresses


def test_shifts_by_several_bits():
    cases = [(kind, count) for kind in range(4) for count in range(1, 5)]
    words = (0x005C | (count - 1) << 10 | kind << 8 for kind, count in cases)
    machine = build(CPUX, *(f"rra r13; .word {word}; mov r2, r13" for word in words))
    rng = random.Random(0)
    for number, (kind, n) in enumerate(cases):
        for x in (0, 1, 0x8000, *(rng.getrandbits(16) for _ in range(20))):
            carry = rng.getrandbits(1)
            signed = x - (x >> 15 << 16)
            wide = [(x << 17 | carry << 16 | x) >> n, signed >> n, x << n, x >> n][kind]
            out = (x >> 16 - n if kind == 2 else x >> n - 1) & 1
            result = wide & 0xFFFF
            run = machine.call(f"f{number}", x, carry)
            flags = struct.unpack_from("<H", run.registers, 4)[0]
            assert (run.value, flags) == (result, 8 | result >> 15 << 2 | (not result) << 1 | out)
            assert run.cycles == 1 + n + 1 + RET[CPUX]


def test_push_and_pop_of_several_registers():
    machine = build(
        CPUX,
        ".word 0x152f; mov 0(r1), 0(r12); mov 2(r1), 2(r12); mov 4(r1), 4(r12); add #6, r1",
        "push #7; push #9; .word 0x171c; sub r13, r12",
        ".word 0x156a; clr r4; clr r10; .word 0x1764",
    )
    out = Buffer.output(6)
    machine.call("f0", out, 13, 14, 15)
    assert struct.unpack("<3H", out.data) == (13, 14, 15)
    assert machine.call("f1").value == 9 - 7
    run = machine.call("f2")
    assert (run.cycles, run.stack) == (9 + 2 + 9 + RET[CPUX], 16)


@both
def test_unknown_instructions(target):
    extended = None if target is CPUX else "not one that the model has"
    cases = [(".word 0x035c", extended), (".word 0x150f, 0x170f", extended)]
    # MOVA, RRUM.A, PUSHM.A, CALLA, an extension word, SWPB.B, RRA #1, PUSHM past r4, POPM past r15
    for word in (0x0CCD, 0x034C, 0x140F, 0x134C, 0x1840, 0x10CC, 0x1113, 0x1514, 0x171F):
        cases.append((f".word {word}", "not one that the model has"))
    cases.append((".word 0x1222; pop r15", None if target is CPUX else "CPU4"))
    check_faults(target, cases)


@both
def test_memory_map(target):
    cases = [
        ("mov 2(r13), 2(r12); mov.b 3(r13), 3(r12); mov &f0, r15", None),
        ("clr 0(r13)", "writes outside its outputs"),
        ("clr.b 4(r12)", "writes outside its outputs"),
        ("mov 4(r13), r15", "reads outside its buffers"),
        ("mov 1(r13), r15", "unaligned"),
        ("clr &f0", "writes to flash"),
        (f"mov &{target.ram.end}, r15", "outside the memory map"),
        (f"mov &{target.flash.end}, r15", "outside the memory map"),
        (f"mov &{target.multiplier_address - 2}, r15", "outside the memory map"),
        ("mov &RES0, r15", None if target is CPUX else "outside the memory map"),
        ("clr -2(r1)", "below the stack pointer"),
        (f"sub #{target.ram.size - 8}, r1", "outgrows"),
        ("dec r1; inc r1", "stack pointer is not fit"),
        ("add #4, r1; sub #4, r1", "stack pointer is not fit"),
        ("br r12", "runs outside its code"),
        ("br #f0+1", "runs outside its code"),
        ("bis #16, r2", "low-power"),
    ]
    check_faults(target, cases)


@both
def test_calling_convention(target):
    cases = [(f"clr r{n}", f"preserve r{n}" if n < 11 else None) for n in range(4, 16)]
    cases += [("pop r15; push r15; push r15", "preserve sp"), ("dint", "interrupts off")]
    check_faults(target, cases)


def test_a_fault_names_its_instruction():
    with pytest.raises(Fault, match=r"at f0\+0x2 \(0x4402\): .word 0x40b2, 0x0003, 0x4400$"):
        build(CPUX, "nop; mov #3, &f0").call("f0")


@pytest.mark.parametrize("mode", ["MPY", "MAC"])
@pytest.mark.parametrize(
    ("target", "first", "second"),
    [(CLASSIC, 1, 1), (CPUX, 1, 1), (CPUX, 2, 1), (CPUX, 1, 2), (CPUX, 2, 2)],
)
def test_products(target, first, second, mode):
    """`first` and `second` are the operands' sizes in words."""
    results = ["RESLO", "RESHI"] if first + second == 2 else ["RES0", "RES1", "RES2", "RES3"]
    inputs = results + ([mode] if first == 1 else [f"{mode}32L", f"{mode}32H"])
    inputs += ["OP2"] if second == 1 else ["OP2L", "OP2H"]
    body = ";".join(f"mov {2 * i}(r13), &{name}" for i, name in enumerate(inputs)) + nops(6)
    body += ";".join(f"mov &{name}, {2 * i}(r12)" for i, name in enumerate([*results, "SUMEXT"]))
    if target is CPUX:
        body += "; mov &MPY32CTL0, r12; and #1, r12"
    machine, rng, sizes = build(target, body), random.Random(0), (len(results), first, second)
    carries = set()
    for _ in range(200):
        values = [rng.choice([0, 1, 2 ** (16 * n) - 1, rng.getrandbits(16 * n)]) for n in sizes]
        data = b"".join(x.to_bytes(2 * n, "little") for x, n in zip(values, sizes, strict=True))
        out = Buffer.output(2 * len(results) + 2)
        run = machine.call("f0", out, Buffer(data))
        expected = values[0] * (mode == "MAC") + values[1] * values[2]
        assert int.from_bytes(out.data, "little") == expected
        carries.add(carry := expected >> 16 * len(results))
        assert target is CLASSIC or run.value == carry
    assert carries == ({0, 1} if mode == "MAC" else {0})


NARROW = "mov r14, &MPY; mov r15, &OP2"
WIDE_FIRST = "mov r14, &MPY32L; mov r14, &MPY32H"
WIDE = f"{WIDE_FIRST}; mov r15, &OP2L; mov r15, &OP2H"


@both
def test_a_narrow_product_needs_a_nop_only_before_an_indirect_read(target):
    cases = [(f"{NARROW}; mov r14, &MAC; mov r15, &OP2; mov r15, &OP2; clr &RESLO", None)]
    for name in ("RESLO", "RESHI", "SUMEXT"):
        cases += [
            (f"{NARROW}; mov &{name}, r15", None),
            (f"mov #{name}, r11; {NARROW}; mov @r11, r15", EARLY),
            (f"mov #{name}, r11; {NARROW}; add @r11+, 0(r12)", EARLY),
            (f"mov #{name}, r11; {NARROW}; nop; mov @r11, r15", None),
        ]
    check_faults(target, cases)


def test_a_wide_product_is_ready_at_its_cycle_and_no_sooner():
    """Each row gives the fewest NOPs between a product and an access."""
    late_high = f"{WIDE_FIRST}; mov r15, &OP2L {nops(9)} mov r15, &OP2H"
    rows = [
        (WIDE, "mov &RES1, r15", 3, EARLY),
        (WIDE, "mov &RES2, r15", 5, EARLY),
        (WIDE, "mov &RES3, r15", 6, EARLY),
        (WIDE, "mov &SUMEXT, r15", 6, EARLY),
        (WIDE, "mov &MPY32CTL0, r15", 6, EARLY),
        (f"mov #RES3, r11; {WIDE}", "mov @r11, r15", 7, EARLY),
        (WIDE, "add r15, &RES3", 6, EARLY),
        (WIDE, "mov r15, &MAC32L", 6, PENDING),
        (WIDE, "mov @r13, &MAC32L", 5, PENDING),
        (WIDE, "mov 2(r13), &OP2", 4, PENDING),
        (WIDE, "clr &RES0", 6, PENDING),
        (f"{WIDE_FIRST}; mov #3, &OP2L; mov #3, &OP2H", "mov &RES3, r15", 5, EARLY),
        (late_high, "mov &RES1, r15", 1, EARLY),
        (late_high, "mov &RES2, r15", 3, EARLY),
        (late_high, "mov &RES3, r15", 4, EARLY),
        (f"{WIDE_FIRST}; mov r15, &OP2", "mov &RES1, r15", 3, EARLY),
        (f"{WIDE_FIRST}; mov r15, &OP2", "mov &RES3, r15", 5, EARLY),
        ("mov r14, &MPY; mov r15, &OP2L; mov r15, &OP2H", "mov &RES3, r15", 2, EARLY),
    ]
    cases = [(f"{WIDE}; mov &RES0, r15; mov &RES1, r15; mov &RES2, r15; mov &RES3, r15", None)]
    for product, access, count, fault in rows:
        cases += [(product + nops(count) + access, None)]
        cases += [(product + nops(count - 1) + access, fault)]
    check_faults(CPUX, cases)


def test_misuse_of_the_multiplier():
    half, wide_mac = f"{WIDE_FIRST}; mov r15, &OP2L {nops(12)}", WIDE.replace("MPY", "MAC")
    cases = [
        (f"{half} mov &RES0, r15; mov r15, &OP2H", None),
        (f"{half} mov &RES1, r15; mov r15, &OP2H", EARLY),
        (f"{half} mov r15, &MPY", PENDING),
        (half, "returns between"),
        ("clr &OP2H", "without OP2L"),
        ("clr &MPY32L; clr &MAC32H", "differ in mode"),
        (f"{NARROW} {nops(4)} mov &RES2, r15", "RES2 or RES3"),
        (f"{NARROW}; clr &RES2; {wide_mac}", "RES2 or RES3"),
        (f"{NARROW}; clr &RES2; clr &RES3; {wide_mac}", None),
        ("clr.b &MPY", "not modelled"),
    ]
    cases += [(f"clr &{x}", "not modelled") for x in ("MPYS", "MACS32L", "SUMEXT")]
    check_faults(CPUX, cases)


def test_the_last_write_sets_the_width_of_the_first_operand():
    rest = f"mov #1, &OP2L; clr &OP2H {nops(6)} mov &RES1, r12"
    high, low = "mov #7, &MPY32H", "mov #5, &MPY32L"
    machine = build(CPUX, f"{low}; {high}; {rest}", f"{high}; {low}; {rest}")
    assert (machine.call("f0").value, machine.call("f1").value) == (7, 0)


@both
def test_a_secret_left_in_the_multiplier_is_residue(target):
    wipe = "clr &MPY; clr &OP2"
    uses = [("mov r12, &MPY", wipe), ("clr &MPY; mov r12, &OP2", wipe), ("mov r12, &RESHI", wipe)]
    if target is CPUX:
        wipe = "clr &MPY32L; clr &MPY32H; clr &OP2L; clr &OP2H"
        uses += [("clr &MPY32L; mov r12, &MPY32H", wipe), ("mov r12, &RES3", wipe)]
        uses += [(f"clr &MPY; clr &OP2L; mov r12, &OP2H {nops(6)}", wipe)]
    bodies = [f"{use}; clr r12; {end}" for use, wipe in uses for end in ("", wipe)]
    machine = build(target, *bodies)
    for number, body in enumerate(bodies):
        residues = {machine.call(f"f{number}", secret).residue for secret in (1, 2)}
        assert len(residues) == (1 if number % 2 else 2), body


@both
def test_interrupts_spoil_an_unguarded_product(target):
    product = "mov r12, &MPY; mov r13, &OP2; mov &RESLO, r12"
    cases = [
        (f"push r2; dint; nop; {product}; pop r2", True),
        (f"dint; {product}; eint", True),  # the last interrupt comes before the first write
        (product, False),
        ("mov r12, &MPY; dint; mov r13, &OP2; mov &RESLO, r12; eint", False),
        ("dint; nop; mov r12, &MPY; mov r13, &OP2; eint; nop; mov &RESLO, r12", False),
    ]
    machine = build(target, *(body for body, _ in cases))
    machine.mode = 0
    for number, (body, survives) in enumerate(cases):
        assert machine.call(f"f{number}", 123, 45).value == 123 * 45
        value = machine.call(f"f{number}", 123, 45, interrupts=True).value
        assert (value == 123 * 45) == survives, body


@pytest.mark.parametrize("mode", [0x4, 0x8, 0x30C])
def test_the_callers_mode_must_be_set_aside_and_kept(mode):
    product = "mov r12, &MPY; mov r13, &OP2; mov &RESLO, r12"
    plain, back = "mov &MPY32CTL0, r14; clr &MPY32CTL0", "mov r14, &MPY32CTL0"
    faults = {
        f"dint; nop; {product}; eint": "under MPYFRAC or MPYSAT",
        f"dint; nop; {plain}; {product}; eint": "does not keep the multiplier's mode|finds the",
        f"{plain}; dint; nop; {product}; eint; {back}": "an interrupt finds the multiplier's mode",
    }
    machine = build(CPUX, f"dint; nop; {plain}; {product}; {back}; eint", *faults)
    machine.mode = mode
    assert machine.call("f0", 123, 45, interrupts=True).value == 123 * 45
    for number, report in enumerate(faults.values(), 1):
        with pytest.raises(Fault, match=report):
            machine.call(f"f{number}", 123, 45, interrupts=True)


@both
def test_interrupts_spoil_data_below_the_stack_pointer(target):
    exposed = "push r12; incd r1; decd r1; pop r12"
    machine = build(
        target,
        exposed,
        f"dint; nop; {exposed}; eint",
        "push r12; incd r1; dint; decd r1; pop r12; eint",
        f"sub #{target.ram.size - 14}, r1; nop; add #{target.ram.size - 14}, r1",
    )
    assert machine.call("f0", 77).value == machine.call("f1", 77, interrupts=True).value == 77
    assert machine.call("f0", 77, interrupts=True).value != 77
    assert machine.call("f2", 77, interrupts=True).value != 77
    neighbour = Buffer(b"1234")
    machine.call("f3", neighbour, interrupts=True)
    assert neighbour.data == b"1234"


def test_the_longest_masked_stretch():
    machine = build(
        CPUX,
        "nop",
        f"dint {nops(5)} eint; nop; dint {nops(9)} eint; nop; dint {nops(2)} eint",
        f"push r2; dint {nops(5)} pop r2",
        f"dint {nops(5)} eint; dint {nops(5)} eint",
    )
    assert [machine.call(f"f{n}").masked for n in range(4)] == [0, 9 + 1, 5 + 2, 12]
