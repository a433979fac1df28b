"""Reads the prime that a user asks for, and chooses its representation."""

import re

from ..errors import InputError
from .mersenne import Mersenne
from .prime import Prime
from .pseudo_mersenne import PseudoMersenne

MIN_BITS, MAX_BITS, MAX_C = 64, 521, 2**16 - 1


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
    prime = Mersenne(k) if c == 1 else PseudoMersenne(k, c)
    if not isprime(prime.p):
        raise InputError(f"{prime} is not prime: it is composite")
    return prime
