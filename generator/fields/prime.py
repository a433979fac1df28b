"""A prime 2^k − c, and how its residues are held in limbs."""

import re
from dataclasses import dataclass

from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Cell, Shape
from limbsmith.generator.errors import InputError

MIN_BITS, MAX_BITS, MAX_C = 64, 521, 2**16 - 1


@dataclass(frozen=True)
class Prime:
    k: int
    c: int

    @property
    def p(self) -> int:
        return (1 << self.k) - self.c

    @property
    def bytes(self) -> int:
        return -(-self.k // 8)

    def __str__(self) -> str:
        return f"2^{self.k}-{self.c}"

    def limbs(self, bits: int) -> int:
        return -(-self.k // bits)

    def spare(self, bits: int) -> int:
        """How many bits of the top limb lie above bit k − 1."""
        return -self.k % bits

    def bound(self, traits: Traits) -> int:
        """The largest value that stands for a residue in memory.

        The slack above p lets a reduction stop after one sweep. Below 2p, a subtraction needs only
        a correction for its borrow. Where products take addends for free it pays to be tighter,
        so that a product stays below 2^(2k + 1) and can be an addend of the next.
        """
        if not self.spare(traits.bits):
            return (1 << self.k) - 1
        return (5 << self.k - 2) - 1 if traits.free_addends else 2 * self.p - 1

    def shape(self, traits: Traits, c_type: str, bound: int | None = None) -> Shape:
        size = self.limbs(traits.bits) * traits.bits // 8
        return Shape(c_type, (Cell("", size, bound or self.bound(traits)),))


def parse_prime(text: str) -> Prime:
    """Read "2^130-5", "2**130 - 5", or the number itself in decimal or hexadecimal."""
    from sympy import isprime  # slow to import, and no other command needs it

    plain = re.sub("[−–]", "-", "".join(text.split())).replace("**", "^").lower()
    if match := re.fullmatch(r"2\^([0-9]{1,9})-([0-9]{1,200})", plain):
        k, c = map(int, match.groups())
    elif re.fullmatch(r"[1-9][0-9]{0,199}|0x[0-9a-f]{1,200}", plain):
        k = int(plain, 0).bit_length()
        c = (1 << k) - int(plain, 0)
    else:
        raise InputError(f"cannot read the prime {text[:60]!r}: write it as 2^k-c, like 2^130-5")
    if not MIN_BITS <= k <= MAX_BITS:
        raise InputError(f"2^{k}-c is out of range: k must be from {MIN_BITS} to {MAX_BITS}")
    if not 1 <= c <= MAX_C:
        raise InputError(f"2^{k}-{c} is out of range: c must be from 1 to {MAX_C}")
    prime = Prime(k, c)
    if not isprime(prime.p):
        raise InputError(f"{prime} is not prime: it is composite")
    return prime
