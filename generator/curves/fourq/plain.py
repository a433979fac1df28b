"""Elements of Fp² that are known while generating: constants and table entries."""

from __future__ import annotations

from dataclasses import dataclass

from limbsmith.generator.fields.mersenne import Mersenne

PRIME = Mersenne(127)
P = PRIME.p


@dataclass(frozen=True)
class Constant:
    re: int
    im: int = 0

    def __add__(self, other: Constant) -> Constant:
        return Constant((self.re + other.re) % P, (self.im + other.im) % P)

    def __sub__(self, other: Constant) -> Constant:
        return self + -other

    def __mul__(self, other: Constant) -> Constant:
        re = self.re * other.re - self.im * other.im
        return Constant(re % P, (self.re * other.im + self.im * other.re) % P)

    def __rmul__(self, factor: int) -> Constant:
        return self * Constant(factor)

    def __neg__(self) -> Constant:
        return -1 * self

    def square(self) -> Constant:
        return self * self

    def conjugate(self) -> Constant:
        return Constant(self.re, -self.im % P)

    def inverse(self) -> Constant:
        return pow(self.re**2 + self.im**2, -1, P) * self.conjugate()
