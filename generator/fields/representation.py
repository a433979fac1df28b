"""Chooses how the residues of a prime are represented."""

from .mersenne import Mersenne
from .montgomery import Montgomery
from .prime import Prime
from .pseudo_mersenne import PseudoMersenne

MAX_C = 2**16 - 1


def representation_of(p: int) -> Prime:
    """The fastest for an odd prime. Its `explain` says which that is, and why."""
    k = p.bit_length()
    c = (1 << k) - p
    if c > MAX_C:
        return Montgomery(p)
    return Mersenne(k) if c == 1 else PseudoMersenne(k, c)
