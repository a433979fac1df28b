"""Elements that are known while generating: constants and the entries of tables."""

from dataclasses import dataclass
from typing import ClassVar, Self


@dataclass(frozen=True)
class Known:
    """re + im·i, where i² = −1. In a prime field im is 0. A subclass gives the prime."""

    p: ClassVar[int]
    re: int
    im: int = 0

    def _reduced(self, re: int, im: int) -> Self:
        return type(self)(re % self.p, im % self.p)

    def __add__(self, y: Self) -> Self:
        return self._reduced(self.re + y.re, self.im + y.im)

    def __sub__(self, y: Self) -> Self:
        return self + -y

    def __mul__(self, y: Self) -> Self:
        return self._reduced(self.re * y.re - self.im * y.im, self.re * y.im + self.im * y.re)

    def __rmul__(self, factor: int) -> Self:
        return self._reduced(factor * self.re, factor * self.im)

    def __neg__(self) -> Self:
        return -1 * self

    def square(self) -> Self:
        return self * self

    def conjugate(self) -> Self:
        return self._reduced(self.re, -self.im)

    def inverse(self) -> Self:
        return pow(self.re**2 + self.im**2, -1, self.p) * self.conjugate()
