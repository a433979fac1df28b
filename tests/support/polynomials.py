"""A ring of polynomials, for running the point formulas on symbols."""

from dataclasses import dataclass

import sympy

RING, X1, Y1, Z1, X2, Y2, Z2, D = sympy.ring("x1 y1 z1 x2 y2 z2 d", sympy.QQ)


@dataclass
class Symbol:
    value: object

    def __add__(self, other):
        return Symbol(self.value + other.value)

    def __sub__(self, other):
        return Symbol(self.value - other.value)

    def __mul__(self, other):
        return Symbol(self.value * other.value)

    def __rmul__(self, factor):
        return Symbol(factor * self.value)

    def square(self):
        return self * self
