"""The prover's meaning of each MSP430 instruction, against the emulator."""

from limbsmith.verify.isa.msp430 import semantics
from tests.support.semantics import differences, each


def _multiplication(*ports):
    writes = (f"mov r{11 + n % 4}, &{port:#x}" + "; nop" * 12 for n, port in enumerate(ports))
    results = (0x4CA, 0x4CC) if ports[-1] == 0x4C8 else (0x4E4, 0x4E6, 0x4E8, 0x4EA)
    reads = (f"mov &{port:#x}, {2 * n}(r15)" for n, port in enumerate((*results, 0x4CE)))
    return "; ".join(["dint; nop", *writes, *reads, "eint; nop"])


class Msp430:
    target, preset = "msp430fr5969", {"MPY32CTL0": 0}
    registers, pointers, word = [f"r{n}" for n in range(11, 16)], ["r15"], 2
    flags, steady, prologue = {"c": 0, "z": 1, "n": 2, "v": 8}, 8, ""
    before = "; ".join(
        [
            *(f"mov &STATE + {2 * n}, {x}" for n, x in enumerate(registers)),
            "mov &STATE + 10, sr; nop",
        ]
    )
    after = "; ".join(
        [
            *(f"mov {x}, &STATE + {2 * n}" for n, x in enumerate(registers)),
            "mov sr, &STATE + 10; ret",
        ]
    )
    two = "mov add addc sub subc cmp bit bic bis xor and"
    cases = (
        *each("<op><b> <s>, r12", op=two, b=".w .b", s="r13 r12 #0x55 @r15+ 4(r15)"),
        *each("<op><b> <s>, -2(r15)", op=two, b=".w .b", s="r13 @r15"),
        *each("addc #<k>, r12", k="0 1 2 4 8 -1 0x8000"),
        *each("<op> <d>", op="rrc rra rrc.b rra.b swpb sxt", d="r12 2(r15)"),
        *each("j<cc> 1f; inc r12; 1:", cc="nz z nc c n ge l mp"),
        *("clrc", "setc", "nop", "push r12; push #77; pop r13; pop r14"),
        "mov sr, r12; add r13, r14; mov r12, sr; nop; clr r12",
        "cmp r13, r14; mov #1, r12; bic sr, r12",
        "cmp r13, r14; mov sr, r12; rra r12; and #1, r12",
        "jmp 2f; 1: inc r12; ret; 2: call #1b; br #3f; inc r13; 3:",
        _multiplication(0x4C0, 0x4C8),
        _multiplication(0x4C0, 0x4C8, 0x4C8, 0x4C4, 0x4C8, 0x4C8),
        _multiplication(0x4D0, 0x4D2, 0x4E0, 0x4E2),
        _multiplication(0x4D0, 0x4D2, 0x4E0, 0x4E2, 0x4D8, 0x4DA, 0x4E0, 0x4E2, 0x4E0, 0x4E2),
    )


def test_each_instruction_does_what_the_emulator_does():
    assert list(differences(Msp430)) == []


def test_a_wrong_carry_is_noticed():
    class Wrong(semantics.Msp430):
        def add(self, x, y, carry, bits, sign=1):
            return super().add(x, y, 0, bits, sign)

    assert next(differences(Msp430, Wrong)).startswith("addc")
