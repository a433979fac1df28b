"""Which registers of allocated code are in use."""

from .machine import Code, Instruction, Loop, Register


def live_after(code: Code) -> dict[Instruction, set[Register]]:
    """For each instruction of allocated code, the registers that hold something read later."""
    result: dict[Instruction, set[Register]] = {}
    _sweep(code, set(), result)
    return result


def _sweep(
    code: Code, live: set[Register], result: dict[Instruction, set[Register]]
) -> set[Register]:
    """From what is live after the code to what is live before it."""
    for item in reversed(code):
        if isinstance(item, Loop):  # the first sweep finds what the next pass reads
            body = (*item.body, item.branch)
            live = _sweep(body, live | _sweep(body, live, result), result)
            if item.tests_first:
                live = result[item.branch].union(item.branch.ins)
        else:
            result[item] = live
            live = live.difference(item.outs, item.opcode.clobbers)
            live.update(item.ins)
    return live
