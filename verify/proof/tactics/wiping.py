"""Proves that a stack wipe clears the stack, and that a kernel clears the registers if it says so.

A wipe must also go as deep as each kernel that it clears up after, and as an interrupt below that.
"""

from limbsmith.generator.curves.registry import stack_wipes_of
from limbsmith.generator.dsl.signature import Kernel
from ..execution.cpu import HOME
from ..execution.image import LinkedCode
from ..execution.memory import STACK, Byte
from ..execution.run import Execution, count_choices, footprint, named_counts
from ..execution.values import Place, PlaceFlag, Refuted, Unproved, same


def prove_stack_wipe(code: LinkedCode, wipe: Kernel) -> str:
    """Gives what is to be said beside the verdict."""
    settings, platform, absent = code.settings, code.isa.platform, 0
    pushed, components = platform.interrupt_frame, stack_wipes_of(settings.features)[wipe.name]
    depth = _cleared_depth(code, wipe, pushed)
    names = sorted({x.name for each in components for x in each.kernels(settings)})
    for kernel in map(code.kernels.__getitem__, names):
        if kernel.private or not kernel.sees_secrets:  # a caller's depth includes a private one's
            continue
        if not (holder := next((x for x in code.library if x.has(kernel.name)), None)):
            absent += 1
            continue
        used = _depth(holder, kernel)
        if used + -used % platform.stack_alignment + pushed > depth:
            raise Refuted(
                f"it clears {depth} B of stack, and {kernel.name} uses {used} B, "
                f"below which an interrupt pushes {pushed} B"
            )
    others = f"; it is not compared with {absent} kernels that this image lacks" if absent else ""
    return f"it clears {depth} B below its return address{others}"


def _depth(code: LinkedCode, kernel: Kernel) -> int:
    try:
        return max(footprint(code, kernel, x).stack for x in count_choices(code, kernel))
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
    """It must leave 0 in each scratch register, and no data in a flag or in any other."""
    for counts in count_choices(code, kernel):
        (run := Execution(code, kernel, named_counts(kernel, counts))).run()
        cpu, scratch = run.cpu, run.cpu.scratch()
        spared = {*code.settings.reserved_registers, *(cpu.result if kernel.returns else ())}
        for name in sorted(cpu.r.keys() - spared):
            value = cpu.r[name]
            public = isinstance(value, int | Place | PlaceFlag)
            kept = name not in cpu.flags and same(value, run.before[name])
            if value != 0 if name in scratch else not (public or kept):
                raise Unproved(f"it does not clear {name}", cpu.at)
