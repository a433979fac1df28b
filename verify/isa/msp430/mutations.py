"""Mistakes in MSP430 code, which the prover must catch."""

from limbsmith.verify.proof import mutation as m
from limbsmith.verify.proof.mutation import Mutation, flip, swap

MUTATIONS = (
    Mutation(m.CARRY, "addc ", None, flip(0x3000)),
    Mutation(m.CARRY, "subc ", None, flip(0xF000)),
    Mutation(m.OPERANDS, r"(addc?|subc?|mov|xor) r\d+, r\d+$", 2, swap(0, 8)),
    Mutation(m.SHIFT, "rrc ", 2, flip(0x100)),
    Mutation(m.SHIFT, "and #", 4, flip(0x4000 << 16)),
    Mutation(m.OFFSET, r"(mov|addc?|subc?) .*\d\(", 4, flip(2 << 16)),
    Mutation(m.OFFSET, r"add #\w+, r", 4, flip(16 << 16)),
    Mutation(m.LOGIC, "xor |bis ", None, flip(0x3000)),
    Mutation(m.CONSTANT, r"(mov|and|xor) #\w+, r", 4, flip(1 << 16)),
)
