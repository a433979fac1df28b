"""Proves that a stack wipe clears the stack, and a kernel the registers if it says so."""

from __future__ import annotations

from limbsmith.generator.curves.registry import stack_wipes_of
from limbsmith.generator.dsl.signature import Kernel
from limbsmith.verify.proof.execution.cpu import HOME
from limbsmith.verify.proof.execution.image import LinkedCode
from limbsmith.verify.proof.execution.memory import STACK, Byte
from limbsmith.verify.proof.execution.run import Execution, count_choices, footprint, named_counts
from limbsmith.verify.proof.execution.values import Place, PlaceFlag, Refuted, Unproved, same


def prove_stack_wipe(code: LinkedCode, wipe: Kernel) -> str:
    """Gives the words for its verdict."""
    settings, absent = code.settings, []
    isa = settings.isa(code.image.target)
    traits, pushed = isa.traits, isa.platform.interrupt_frame
    depth = _cleared_depth(code, wipe, pushed)
    parts = stack_wipes_of(settings.features)[wipe.name]
    for name in sorted({x.name for part in parts for x in part.kernels(traits, settings)}):
        kernel = code.kernels[name]
        for counts in count_choices(code, kernel) * (kernel.sees_secrets and not kernel.private):
            if not code.has(name) and (name, counts) not in code.footprints:
                absent.append(name)
                continue
            used = _depth(code, kernel, counts)
            if used + -used % isa.platform.stack_alignment + pushed > depth:
                raise Refuted(
                    f"it clears {depth} B of stack, and {name} uses {used} B, "
                    f"below which an interrupt pushes {pushed} B"
                )
    others = f"; it is not compared with {len(set(absent))} kernels that this image lacks"
    return f"it clears {depth} B below its return address{others * bool(absent)}"


def _depth(code: LinkedCode, kernel: Kernel, counts: tuple[int, ...]) -> int:
    try:
        return footprint(code, kernel, counts).stack
    except Unproved:
        raise Unproved(f"the stack that {kernel.name} uses is not known") from None


def _cleared_depth(code: LinkedCode, wipe: Kernel, pushed: int) -> int:
    """Each byte that it takes must be left 0, or hold a register that its caller still has.

    While a register is as it was found, an interrupt must not push it below those bytes.
    """
    run = Execution(code, wipe, {})
    cpu, stack, top = run.cpu, run.regions[STACK], run.cpu.lowest
    left: dict[int, Byte] = {}  # the region itself forgets what lies below the stack pointer
    exposed: dict[str, tuple[int, int]] = {}  # how low the stack is by then, and where
    with run.blaming():
        while cpu.pc != HOME:
            cpu.step()
            left |= stack.bytes
            for name in (*cpu.scratch(), *cpu.flags):
                if same(cpu.r[name], run.before[name]):
                    exposed[name] = cpu.lowest, cpu.at
    for name, (lowest, at) in exposed.items():
        if lowest < top and lowest - pushed < cpu.lowest:
            raise Unproved(f"it does not clear {name} before it takes the stack", at)
    harmless = [cpu.home, *(run.before[name] for name in cpu.preserved)]
    for offset in range(cpu.lowest, top):
        if offset not in left or (left[offset][0] != 0 and left[offset][0] not in harmless):
            at = stack.writers.get(offset, cpu.at)
            raise Unproved(f"it does not clear the stack {top - offset} B down", at)
    return top - cpu.lowest


def check_registers_cleared(code: LinkedCode, kernel: Kernel) -> None:
    """That it leaves 0 in each scratch register, and no data in a flag or anything it changes."""
    for counts in count_choices(code, kernel):
        (run := Execution(code, kernel, named_counts(kernel, counts))).run()
        cpu, scratch = run.cpu, run.cpu.scratch()
        spared = {*code.settings.reserved_registers, *cpu.result * bool(kernel.returns)}
        for name in sorted(cpu.r.keys() - spared):
            value = cpu.r[name]
            public = isinstance(value, int | Place | PlaceFlag)
            kept = name not in cpu.flags and same(value, run.before[name])
            if value != 0 if name in scratch else not (public or kept):
                raise Unproved(f"it does not clear {name}", cpu.at)
