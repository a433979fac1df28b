"""Checks finished code for what its kernel declares against leakage: see dsl/leakage.py.

It follows the masks through registers and the frame, and shares no code with the passes that keep
them apart. It knows nothing of any other value: `limbsmith leak` measures those.
"""

from collections.abc import Hashable, Iterator
from itertools import pairwise

from limbsmith.generator.dsl.program import Address
from limbsmith.generator.dsl.signature import Kernel
from limbsmith.generator.errors import GenerationError
from limbsmith.generator.isa.machine import (
    TEMPORARY,
    Code,
    Instruction,
    Isa,
    Kind,
    Loop,
    Register,
    instructions,
)


class Leaks(GenerationError):
    def __init__(self, kernel: Kernel, cause: str, item: Instruction) -> None:
        super().__init__(
            f"{kernel.name} would leak: {cause}, at `{item.text(w='')}`. "
            "Leave this kernel's choices as the shipped schedule has them"
        )


def check_leakage(kernel: Kernel, code: Code, isa: Isa) -> None:
    if kernel.leakage.masks_apart != any(x.mask for x in instructions(code)):
        raise GenerationError(
            f"{kernel.name} must have masks if and only if it declares them apart"
        )
    if kernel.leakage.masks_apart:
        _check_masks(kernel, code)
    if kernel.leakage.spaced != "nothing" and isa.spacer:
        _check_spacing(kernel, code, isa)


def _as_run(code: Code) -> Iterator[Instruction]:
    """Two passes of each loop show every pair of instructions that may follow one another."""
    for item in code:
        if isinstance(item, Loop):
            yield from 2 * [*_as_run(item.body), item.branch]
        else:
            yield from item.parts or (item,)


def _check_spacing(kernel: Kernel, code: Code, isa: Isa) -> None:
    """A constant, the stack pointer, a loop's counter and a scrub's zero tell nothing."""
    for earlier, item in pairwise(_as_run(code)):
        if not earlier.ins or earlier.remark == "scrub" or item.opcode.kind is Kind.BRANCH:
            continue
        handed_on = set(earlier.outs) & set(item.ins) - {isa.stack_pointer}
        if handed_on and (kernel.leakage.spaced == "all" or item.opcode.multiplies):
            raise Leaks(kernel, "a result is forwarded to the next instruction", item)


def _check_masks(kernel: Kernel, code: Code) -> None:
    """A mask is known by its address. Behind a moving pointer, it is another one in each pass."""
    held: dict[Register | Address, Hashable] = {}  # the mask in each register and each spill
    on_bus: Hashable = None
    passes = 0
    for item in _as_run(code):
        kind, mask = item.opcode.kind, None
        passes += kind is Kind.BRANCH
        if kind in (Kind.LOAD, Kind.STORE) and item.accesses:
            address = item.accesses[0].address
            mask = held.get(address if kind is Kind.LOAD else item.ins[0])
            if item.mask:
                mask = address, passes if address.base else 0
            if kind is Kind.STORE:
                held[address] = mask
        elif kind is Kind.MOVE:
            mask = held.get(item.ins[0])
        if item.uses_bus:
            if mask and on_bus not in (None, mask):
                raise Leaks(kernel, "one mask follows another on the bus", item)
            on_bus = mask
        for register in item.outs:
            if mask and register != TEMPORARY and held.get(register) not in (None, mask):
                raise Leaks(kernel, "one mask replaces another in a register", item)
            held[register] = mask
