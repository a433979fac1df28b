"""Gives a finished function its shortest encodings, by the steps in compact/."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from limbsmith.generator.dsl.program import Program
from limbsmith.generator.dsl.signature import Count, Kernel
from ..live import live_after
from ..machine import (
    FLAGS,
    Code,
    Instruction,
    Isa,
    Item,
    Kind,
    Loop,
    instructions,
    is_delicate,
    rewrite_runs,
    written,
)
from ..recolour import USUAL_COUNT, recolour
from ..webs import Webs
from .compact.gathering import count_last, gather, load_first
from .compact.multiple import NUMBERS, Merger
from .compact.narrow import SHORT_BNE, SHORT_REACH, narrowed
from .compact.pairing import pair_up
from .compact.widths import Choice, choose_widths
from .compact.wishes import narrow_wishes, sequence_wishes
from .parts import Armv7emChoices


def refine(code: Code, program: Program, isa: Isa) -> Code:
    """Exchange registers, so that copies go and the short encodings apply."""
    choices = Armv7emChoices.of(program.choices)
    if is_delicate(program.kernel):
        return code
    webs = Webs(rewrite_runs(count_last(code), gather), isa)
    wishes = (*narrow_wishes(webs), *sequence_wishes(webs, choices.trade))
    return rewrite_runs(recolour(webs, wishes, choices.recolour), load_first)


def encode(code: Code, program: Program) -> Code:
    """Merge loads and stores, and then choose each instruction's width."""
    if is_delicate(program.kernel):
        return encode_plainly(code)
    choices = Armv7emChoices.of(program.choices)
    code = rewrite_runs(_merge(code, program.kernel, choices.trade), _settle_optional)
    live = live_after(code)
    line = list(_choices(code, {x for x, after in live.items() if FLAGS not in after}, 1))
    while True:
        encoded = _refill(code, iter(choose_widths(line, choices.misalign)))
        too_far = set(_out_of_reach(encoded))
        if not too_far:
            return encoded
        line = [replace(x, narrow=None) if x.narrow in too_far else x for x in line]


def _merge(code: Code, kernel: Kernel, trade: int) -> Code:
    loose = {p.name for p in kernel.parameters if not (isinstance(p, Count) or p.shape.aligned)}

    def is_aligned(item: Instruction) -> bool:
        places = [access.address for access in item.accesses]
        return bool(places) and not any(x.offset % 4 or x.region.name in loose for x in places)

    changed = written(x for x in instructions(code) if x.opcode.kind is not Kind.ENTRY)
    spare = tuple(register for register in NUMBERS if register in changed)
    return rewrite_runs(code, Merger(live_after(code), spare, trade, is_aligned).merge)


def encode_plainly(code: Code) -> Code:
    """Narrows only neighbours, two at a time, and changes no operand, no flag and no order."""
    return rewrite_runs(code, _in_pairs)


def _in_pairs(run: list[Instruction]) -> list[Instruction]:
    result: list[Instruction] = []
    forms = ((item, narrowed(item, flags_dead=False, only_plain=True)) for item in run)
    for _, group in groupby(forms, lambda pair: (pair[0].only_if, pair[1] is None)):
        pairs = list(group)
        even = len(pairs) // 2 * 2
        result += (short if short and n < even else x for n, (x, short) in enumerate(pairs))
    return result


def _settle_optional(run: list[Instruction]) -> list[Instruction]:
    """What only some builds have must leave the alignment as it is."""
    groups = groupby(run, lambda item: item.only_if)
    return [x for only_if, group in groups for x in (_in_pairs([*group]) if only_if else group)]


def _choices(code: Code, flags_dead: set[Instruction], passes: int) -> Iterator[Choice]:
    def choice(item: Instruction) -> Choice:
        if item.opcode.size % 4 or not item.opcode.size:
            return Choice(item, item, passes)
        return Choice(item, None if item.only_if else narrowed(item, item in flags_dead), passes)

    for key, group in groupby(code, lambda item: item if isinstance(item, Loop) else None):
        if isinstance(key, Loop):
            times = passes * (key.count or USUAL_COUNT)
            yield from _choices(key.body, flags_dead, times)
            short = None if key.tests_first else replace(key.branch, opcode=SHORT_BNE)
            yield Choice(key.branch, short, times)
        else:
            run = [*map(choice, instructions(group))]
            pair_up(run)
            yield from run


def _refill(code: Code, line: Iterator[Instruction]) -> Code:
    """The same loops, with other instructions in their places."""

    def refilled(item: Item) -> Item:
        if isinstance(item, Loop):
            return replace(item, body=_refill(item.body, line), branch=next(line))
        return next(line)

    return tuple(map(refilled, code))


def _out_of_reach(code: Code) -> Iterator[Instruction]:
    for loop in code:
        if isinstance(loop, Loop):
            yield from _out_of_reach(loop.body)
            length = sum(item.opcode.size for item in instructions(loop.body))
            if loop.branch.opcode is SHORT_BNE and length > SHORT_REACH:
                yield loop.branch
