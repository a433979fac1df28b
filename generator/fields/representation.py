"""Chooses how the residues of a prime are represented."""

from .mersenne import Mersenne
from .montgomery import Montgomery
from .prime import Prime
from .pseudo_mersenne import PseudoMersenne, WidePseudoMersenne

SMALL_BITS = 16  # of a c that needs no more than `PseudoMersenne`
WIDE_BITS = 64  # of the longest c for which a fold is clearly faster than Montgomery's reduction


def representation_of(p: int) -> Prime:
    """The fastest for an odd prime. Its `explain` says which that is, and why."""
    k = p.bit_length()
    c = (1 << k) - p
    if c.bit_length() <= SMALL_BITS:
        return Mersenne(k) if c == 1 else PseudoMersenne(k, c)
    return WidePseudoMersenne(k, c) if c.bit_length() <= min(WIDE_BITS, k // 4) else Montgomery(p)
