"""Bounds that are true, but that interval arithmetic cannot show.

A description that needs one names it. The name is printed above the kernel's listing. The tests'
interpreter checks the bound on every run, and the prover takes none on trust.
"""

from enum import Enum


class Lemma(Enum):
    KARATSUBA_MIDDLE = "a0·b0 + a1·b1 + (a0 − a1)(b1 − b0) is a0·b1 + a1·b0"
    FOLDED_KARATSUBA = (
        "a short signed number cannot take one that is well inside its range out of it"
    )
    WHOLE_PRODUCT = "the parts of a product add up to no more than the product of the bounds"
    LAST_FOLD = "the high and low parts of a number cannot both be as large as its bound allows"
    BORROW_FOLD = "for x, y < m, adding m to x − y if that is negative leaves less than m"
    CANONICAL = "for x < 2p, taking p away if x ≥ p leaves less than p"
    SELECTION = "a selection gives one of its candidates"
    BARRETT = "a quotient that is short by at most one leaves less than twice the modulus"
    MONTGOMERY = "t + q·p, for q < B, is less than t + B·p"
    MAGNITUDE = "a number of n bits in two's complement is no further from 0 than 2^(n − 1)"

    @property
    def title(self) -> str:
        return self.name.lower().replace("_", " ")
