"""Mistakes in AVR code, which the prover must catch."""

from limbsmith.verify.proof import mutation as m
from limbsmith.verify.proof.mutation import Mutation, flip, swap

MUTATIONS = (
    Mutation(m.CARRY, "adc |sbc |sbci ", 2, flip(0x1000)),
    Mutation(m.OPERANDS, "(add|adc|sub|sbc|mov|eor) ", 2, swap(0, 4, (8, 9))),
    Mutation(m.SHIFT, "lsr |ror ", 2, flip(1)),
    Mutation(m.SHIFT, "andi ", 2, flip(0x400)),
    Mutation(m.OFFSET, r"(ld|st) .*[YZ]\+\d", 2, flip(1)),
    Mutation(m.OFFSET, "subi ", 2, flip(0x100)),
    Mutation(m.LOGIC, "e?or ", 2, flip(0xC00)),
    Mutation(m.CONSTANT, "ldi |ori ", 2, flip(1)),
)
