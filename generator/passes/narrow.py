"""Rewrites limb products for a multiplier whose factors are half limbs.

With h bits in a half, x·y is x0·y0 + (x0·y1 + x1·y0)·2^h + x1·y1·2^(2h). The outer products lie
in whole columns. The middle ones of a whole sum are added up by themselves, and shifted once.
Every product that is left fits in one limb.
"""

from collections.abc import Iterator
from dataclasses import replace

from ..dsl.numbers import limbs_for
from ..dsl.program import ZERO, Add, Limb, Logic, Loop, Operation, Program, Shift, Term


def narrow_products(program: Program) -> Program:
    if not program.traits.half_limb_multiplier:
        return program
    return replace(program, body=tuple(_narrowed(program.body, program.traits.bits)))


def _narrowed(body: tuple[Operation, ...], bits: int) -> Iterator[Operation]:
    for operation in body:
        if isinstance(operation, Loop):
            yield replace(operation, body=tuple(_narrowed(operation.body, bits)))
        elif isinstance(operation, Add):
            yield from (replace(x, note=operation.note) for x in _narrowed_sum(operation, bits))
        else:
            yield operation


def _narrowed_sum(add: Add, bits: int) -> list[Operation]:
    half, ones = bits // 2, (1 << bits) - 1
    steps: list[Operation] = []
    halves: dict[Limb, tuple[Limb, Limb]] = {}
    secret = any(limb.secret for limb in add.outs)

    def shifted(low: Limb, high: Limb) -> Limb:
        bound = min((high.max << bits | low.max) >> half, ones)
        if not bound or (low.constant and high.constant):
            return Limb(bound, constant=True)
        steps.append(Shift(out := Limb(bound, secret), low, high, half))
        return out

    def split(x: Limb) -> tuple[Limb, Limb]:
        if x not in halves:
            mask, low = ones >> half, x
            if x.constant:
                low = Limb(x.max & mask, constant=True)
            elif x.max > mask:
                steps.append(Logic(low := Limb(mask, secret), "and", x, Limb(mask, constant=True)))
            halves[x] = low, shifted(x, ZERO)
        return halves[x]

    outer = [term for term in add.terms if not term.y]
    middle: list[Term] = []
    for term in add.terms:
        if term.y:
            (x0, x1), (y0, y1), at = split(term.x), split(term.y), term.column
            outer += Term(at, x0, y0, term.remark), Term(at + 1, x1, y1, term.remark)
            middle += Term(at, x0, y1, term.remark), Term(at, x1, y0, term.remark)

    def counted(terms: list[Term]) -> tuple[Term, ...]:
        """Without those that are zero, or that lie above the result."""
        kept = (term for term in terms if term.x.max and (not term.y or term.y.max))
        return tuple(term for term in kept if term.column < len(add.outs))

    if crossed := counted(middle):
        bound = sum(t.x.max * t.y.max << bits * t.column for t in crossed if t.y)
        columns = range(min(limbs_for(bound, bits), len(add.outs)))
        total = tuple(Limb(min(bound >> bits * at, ones), secret) for at in columns)
        steps.append(Add(total, crossed, None if bound >> bits * len(total) else bound))
        pairs = list(zip((ZERO, *total), (*total, ZERO), strict=True))[: len(add.outs)]
        outer += (Term(at, shifted(low, high)) for at, (low, high) in enumerate(pairs))
    return [*steps, replace(add, terms=counted(outer))]
