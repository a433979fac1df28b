"""Reads the prime that a user asks for, and chooses its representation."""

from ..errors import InputError
from .expression import read_number, write_number
from .prime import Prime
from .representation import representation_of

MIN_BITS, MAX_BITS = 64, 521


def read_prime(text: str) -> int:
    """Read an expression such as "2^216*3^137-1", or a number in decimal or hexadecimal."""
    from sympy import isprime  # slow to import, and no other command needs it

    p = read_number(text)
    if p <= 0 or not MIN_BITS <= p.bit_length() <= MAX_BITS:
        size = f"has {p.bit_length()} bits" if p > 0 else "is not positive"
        raise InputError(
            f"the prime is out of range: it must have from {MIN_BITS} to {MAX_BITS} bits, "
            f"and this number {size}"
        )
    if not isprime(p):
        raise InputError(
            f"{write_number(p)} is not prime: it is {'composite' if p % 2 else 'even'}"
        )
    return p


def parse_prime(text: str) -> Prime:
    return representation_of(read_prime(text))
