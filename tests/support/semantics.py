"""The prover trusts its instruction semantics, so each ISA's is run beside its emulator.

An ISA's test describes itself by a class. Its `before` loads `registers` and the status word from
the buffer at STATE, and its `after` stores them again. Each of its `cases` runs between the two.
`flags` gives each flag's bit in that word, `steady` the bits that are always set, and `preset`
anything else that the emulator starts with.
"""

import random

from limbsmith.generator.targets import TARGETS
from limbsmith.verify.harness.machine import Buffer, boot
from limbsmith.verify.harness.toolchain import Objects
from limbsmith.verify.proof.execution.cpu import cpu_for
from limbsmith.verify.proof.execution.memory import RAM, Region

TRIALS = 16
SCRATCH = 64  # bytes of memory after the registers, which the pointers point into


def each(template, **choices):
    lines = [template]
    for name, words in choices.items():
        lines = [line.replace(f"<{name}>", word) for line in lines for word in words.split()]
    return lines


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


def differences(isa, cpu_class=None):
    target, source = TARGETS[isa.target], random.Random(0)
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
            cpu.r.update(state | flags | isa.preset)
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
