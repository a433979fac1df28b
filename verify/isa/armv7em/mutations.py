"""Mistakes in Thumb-2 code, which the prover must catch."""

from limbsmith.verify.proof import mutation as m
from limbsmith.verify.proof.mutation import Mutation, flip, swap

MUTATIONS = (
    Mutation(m.CARRY, r"adcs?(\.w)? ", 4, flip(0x40)),
    Mutation(m.CARRY, r"sbcs?(\.w)? ", 4, flip(0xC0)),
    Mutation(m.CARRY, "umaal ", 4, flip(0x60_0040)),
    Mutation(m.OPERANDS, r"(subs?|sbcs?)(\.w)? \w+, \w+, \w+$", 4, swap(0, 16)),
    Mutation(m.OPERANDS, "um(aal|ull|lal) ", 4, swap(24, 28)),
    Mutation(m.SHIFT, r".*(ls[lr](\.w)? .*#|ubfx )", 4, flip(1 << 23)),
    Mutation(m.OFFSET, r"(ldr|str)\.w \w+, \[\w+(, #\w+)?\]$", 4, flip(4 << 16)),
    Mutation(m.OFFSET, r"(ldr|str) \w+, \[r\d(, #\w+)?\]$", 2, flip(0x40)),
    Mutation(m.OFFSET, r"(ldrb|strb)\.w \w+, \[\w+(, #\w+)?\]$", 4, flip(1 << 16)),
    Mutation(m.OFFSET, "addw r", 4, flip(16 << 16)),
    Mutation(m.LOGIC, "eor|orr", 4, flip(0xC0)),
    Mutation(m.CONSTANT, r"(mov|and|eor|orr|add)s?(\.w)? [^#]*, #", 4, flip(1 << 16)),
)
