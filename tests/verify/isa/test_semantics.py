"""The prover trusts its instruction semantics, so each is run beside an emulator's."""

import random

import pytest
from limbsmith.generator.targets import TARGETS
from limbsmith.verify.harness.machine import Buffer, boot
from limbsmith.verify.harness.toolchain import Objects
from limbsmith.verify.isa.msp430 import semantics
from limbsmith.verify.proof.execution.cpu import cpu_for
from limbsmith.verify.proof.execution.memory import RAM, Region

from tests.support.libraries import FR5969, ISAS, M4, MEGA

TRIALS = 16
SCRATCH = 64  # bytes of memory after the registers, which the pointers point into


def each(template, **choices):
    lines = [template]
    for name, words in choices.items():
        lines = [line.replace(f"<{name}>", word) for line in lines for word in words.split()]
    return lines


class Arm:
    registers, pointers, word = [f"r{n}" for n in range(7)], ["r6"], 4
    flags, steady = {"n": 31, "z": 30, "c": 29, "v": 28}, 0
    prologue = ".syntax unified\n.thumb\n.fpu fpv4-sp-d16\n"
    before = "push {r4-r7, lr}; mov r7, r0; ldr r0, [r7, #28]; msr APSR_nzcvq, r0; ldm r7, {r0-r6}"
    after = "stm.w r7, {r0-r6}; mrs r0, APSR; str r0, [r7, #28]; pop {r4-r7, pc}"
    conditions = "eq ne hs lo mi pl vs vc hi ls ge lt gt le"
    alu = "add adc sub sbc rsb and orr eor bic orn"
    cases = (
        *each("<op><s> r0, r1, <m>", op=alu, s="/**/ s", m="r2 r1 #9 #0xff00 r2,lsl#5 r2,lsr#31"),
        *each("<op>s r0, r1", op="add adc sub sbc and orr eor bic mvn mov lsl lsr asr ror"),
        *each("<op> r1, <m>", op="cmp cmn tst teq mvn mov.w", m="r2 #200 r2,asr#3 r2,ror#9"),
        *each("<op><s> r0, r1, #<n>", op="lsl lsr asr ror", s=".w s", n="1 17 31"),
        *each("and r2, r2, #63; <op>s.w r0, r1, r2", op="lsl lsr asr ror"),
        *each("<op> r0, r1", op="uxtb uxth sxtb sxth rev rbit clz mov"),
        *each("<op> r0, r1, r2", op="uxtab uxtah smulbb udiv sdiv"),
        *each("<op> r0, r1, r2, r3", op="mla mls smlabb umull umlal umaal"),
        *each("<op> r0, r1, #<at>", op="ubfx sbfx bfi", at="0,#31 5,#9 31,#1"),
        *each("<op> r0, #0xabcd", op="movw movt"),
        *each("<op> r0, r1, #4001", op="addw subw"),
        *("mul r0, r1, r2", "muls r0, r1, r0", "bfc r0, #3, #12", "rsbs r0, r1, #0", "nop"),
        *("adds r0, #200", "subs r0, r1, #3", "movs r0, #0", "add r0, r1", "mov r0, #-2"),
        *each("<op> r0, [r6<at>", op="ldr ldrb ldrh ldrsb ldrsh", at="] ,#8] ,#-4] ,#4]! ],#-4"),
        *each("<op> r0, [r6<at>", op="str strb strh", at="] ,#8] ,#-4] ,#-4]! ],#4"),
        *each("and r1, r1, #3; <op> r0, [r6, r1, lsl #2]", op="ldr str ldrb"),
        *each("<op> r0, r3, [r6<at>", op="ldrd strd", at=",#8] ,#-8]! ],#8"),
        *each("<op> r6<back>, {r0, r2, r3}", op="ldm.w stm.w ldmdb stmdb", back="! /**/"),
        *(
            "push {r0, r1, r2}; pop {r1, r3, r4}",
            "sub sp, #8; str r0, [sp, #4]; add sp, #4; pop {r2}",
        ),
        "vmov s3, r0; vmov s4, r1; vpush {s3, s4}; vpop {s5, s6}; vmov r2, s6; vmov r3, s5",
        "vldr d1, [r6, #8]; vpush {d1}; vpop {d2}; vstr d2, [r6, #-8]; vstr s5, [r6]",
        "and r1, r1, #1; tbb [pc, r1]; .byte 1, 2; adds r0, #1; adds r0, #2",
        "and r1, r1, #1; tbh [pc, r1, lsl #1]; .short 3, 2; adds r0, #1; adds r0, #2",
        *each("b<cc> 1f; adds r0, #1; 1:", cc=conditions),
        *each("it <cc>; add<cc> r0, r0, r1", cc=conditions),
        "itete lo; addlo r0, #1; subhs r1, #1; movlo r2, #1; cmphs r3, r4",
        *each("<op> r0, 1f; adds r1, #1; adds r1, #1; 1:", op="cbz cbnz"),
        "b 2f; 1: adds r0, #1; bx lr; 2: bl 1b",
        "ldr r0, 1f; adr r1, 1f; b 2f; .balign 4; 1: .word 0x12345678; 2:",
    )


class Avr:
    registers = tuple(f"r{n}" for n in (0, 1, *range(18, 32)))
    pointers, word = ["r26", "r28", "r30"], 1
    flags, steady, prologue = {"c": 0, "z": 1, "n": 2, "v": 3, "t": 6}, 0x80, ""
    before = "\n".join(
        [
            "push r28; push r29; push r16; lds r16, STATE + 16; out 0x3f, r16",
            *(f"lds {name}, STATE + {n}" for n, name in enumerate(registers)),
        ]
    )
    after = "\n".join(
        [
            *(f"sts STATE + {n}, {name}" for n, name in enumerate(registers)),
            "in r16, 0x3f; sts STATE + 16, r16; pop r16; pop r29; pop r28; clr r1; ret",
        ]
    )
    cases = (
        *each("<op> r18, <r>", op="add adc sub sbc cp cpc and or eor mov mul", r="r19 r18 r0"),
        *each("<op> r20, <k>", op="subi sbci cpi andi ori ldi", k="0 1 0x7f 0xa5"),
        *each("<op> r21", op="com neg swap inc dec asr lsr ror"),
        *each("<op> r24, <k>", op="adiw sbiw", k="1 63"),
        *each("ld r18, <at>", at="X X+ -X Y+ -Y Z+ -Z"),
        *each("st <at>, r18", at="X X+ -X Y+ -Y Z+ -Z"),
        *each("ldd r18, <p>+<k>; std <p>+<k>, r19", p="Y Z", k="0 5 9 23 34"),
        *each("<op> r18, <bit>", op="bst bld", bit="0 5"),
        *each("<op>,<bit>; <next>", op="sbrc/**/r18 sbrs/**/r19", bit="0 7", next="inc/**/r20"),
        *each("br<cc> 1f; inc r18; 1:", cc="cs cc eq ne mi pl vs vc ts tc"),
        *each("cp r18, r19; br<cc> 1f; inc r18; 1:", cc="lt ge"),
        *("sec", "clc", "set", "clz", "nop", "movw r18, r22", "push r18; push r19; pop r0; pop r1"),
        "lds r18, STATE + 30; sts STATE + 31, r19; sbrc r20, 0; lds r21, STATE + 32",
        "ldi r30, pm_lo8(1f); ldi r31, pm_hi8(1f); eijmp; inc r18; 1:",
        "cpse r18, r19; jmp 1f; inc r20; 1:",
        "in r18, 0x3f; add r19, r20; out 0x3f, r18; clr r18",
        "in r18, 0x3d; push r0; in r19, 0x3d; pop r0; sub r18, r19; clr r19",
        "rjmp 2f; 1: inc r18; ret; 2: call 1b; rcall 1b",
        "rjmp 2f; 1: inc r18; ret; 2: ldi r30, pm_lo8(1b); ldi r31, pm_hi8(1b); icall",
        "ldi r30, 2; ldi r31, 0; lpm r18, Z+; lpm r19, Z",
        "ldi r30, 255; ldi r31, 0; clr r20; out 0x3b, r20; elpm r18, Z+; elpm r19, Z",
    )


def _multiplication(*ports):
    writes = (f"mov r{11 + n % 4}, &{port:#x}" + "; nop" * 12 for n, port in enumerate(ports))
    results = (0x4CA, 0x4CC) if ports[-1] == 0x4C8 else (0x4E4, 0x4E6, 0x4E8, 0x4EA)
    reads = (f"mov &{port:#x}, {2 * n}(r15)" for n, port in enumerate((*results, 0x4CE)))
    return "; ".join(["dint; nop", *writes, *reads, "eint; nop"])


class Msp430:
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


HARNESSES = {M4: Arm, MEGA: Avr, FR5969: Msp430}


def assemble(target, isa):
    lines = [isa.prologue, f"#define STATE {target.ram.start + 4}", ".text"]
    for n, case in enumerate(isa.cases):
        lines += f".balign 4; .global f{n}; .type f{n}, %function; f{n}:", isa.before
        lines += f"start{n}:", case, f"end{n}:", isa.after
    return Objects(target, {"cases.S": "\n".join(lines).replace("; ", "\n") + "\n"}).link()


def draw(isa, source, scratch):
    bits = 8 * isa.word
    edges = (0, 1, 2**bits - 1, 2 ** (bits - 1), 2 ** (bits - 1) - 1)
    state = {
        name: source.choice(edges) if source.random() < 0.4 else source.getrandbits(bits)
        for name in isa.registers
    }
    for name in isa.pointers:
        state[name] = address = scratch + 4 * source.randint(3, 6)
        if isa.word == 1:
            state[f"r{int(name[1:]) + 1}"], state[name] = divmod(address, 256)
    return state, {flag: source.getrandbits(1) for flag in isa.flags}


def differences(name, cpu_class=None):
    target, isa, source = (
        TARGETS["cortex-m4f" if name == M4 else name],
        HARNESSES[name],
        random.Random(0),
    )
    image, code = assemble(target, isa), {}
    machine, size = boot(image), -(-isa.word * (len(isa.registers) + 1) // 4) * 4
    scratch = target.ram.start + 4 + size
    for n, case in enumerate(isa.cases):
        for _ in range(TRIALS):
            (state, flags), memory = draw(isa, source, scratch), source.randbytes(SCRATCH)
            status = isa.steady | sum(flags[flag] << bit for flag, bit in isa.flags.items())
            words = b"".join(x.to_bytes(isa.word, "little") for x in (*state.values(), status))
            machine.call(
                f"f{n}", buffer := Buffer(words.ljust(size, b"\0") + memory, writable=True)
            )
            *theirs, status = (
                int.from_bytes(buffer.data[at : at + isa.word], "little")
                for at in range(0, len(words), isa.word)
            )
            ram = Region(target.ram.start, target.ram.end)
            ram.put(scratch, SCRATCH, int.from_bytes(memory, "little"))
            cpu = (cpu_class or cpu_for)(image, {RAM: ram}, {} if cpu_class else code)
            cpu.r.update(state | flags, MPY32CTL0=0)
            cpu.sp, cpu.pc = target.ram.end - 64, image.symbols[f"start{n}"]
            cpu.run({image.symbols[f"end{n}"]})
            # A flag may be left unknown, which stops any proof that needs it.
            known = (flag for flag in isa.flags if type(cpu.r[flag]) is int)
            if (
                [cpu.r[name] for name in isa.registers] != theirs
                or any(cpu.r[flag] != status >> isa.flags[flag] & 1 for flag in known)
                or ram.get(scratch, SCRATCH) != int.from_bytes(buffer.data[size:], "little")
            ):
                yield case
                break


@pytest.mark.parametrize("target", ISAS)
def test_each_instruction_does_what_the_emulator_does(target):
    assert list(differences(target)) == []


def test_a_wrong_carry_is_noticed():
    class Wrong(semantics.Msp430):
        def add(self, x, y, carry, bits, sign=1):
            return super().add(x, y, 0, bits, sign)

    assert next(differences(FR5969, Wrong)).startswith("addc")
