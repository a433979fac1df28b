"""Residues that are known while generating: constants and table entries."""

from __future__ import annotations

from dataclasses import dataclass

from limbsmith.generator.curves.curve25519.constants import P


@dataclass(frozen=True)
class Residue:
    value: int

    def __add__(self, other: Residue) -> Residue:
        return Residue((self.value + other.value) % P)

    def __sub__(self, other: Residue) -> Residue:
        return self + -other

    def __mul__(self, other: Residue) -> Residue:
        return other.value * self

    def __rmul__(self, factor: int) -> Residue:
        return Residue(factor * self.value % P)

    def __neg__(self) -> Residue:
        return -1 * self

    def square(self) -> Residue:
        return self * self

    def conjugate(self) -> Residue:
        return self

    def inverse(self) -> Residue:
        return Residue(pow(self.value, -1, P))
