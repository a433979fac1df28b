"""Multiples of a curve's base point: odd ones, and the comb of Faz-Hernández, Longa and Sánchez."""

from dataclasses import dataclass
from typing import Any

from ..arithmetic.recoding import align, digit_string, minus_signs, store_columns
from ..dsl.builder import Builder
from ..dsl.lemmas import Lemma
from ..dsl.memory import Ref
from ..dsl.numbers import Sum, limbs_for
from ..dsl.signature import Input, Kernel, Output, aligned_number, byte_string, kernel
from .group import Group

SCALAR = Input("k", byte_string(32))


@dataclass(frozen=True)
class Comb:
    teeth: int  # the paper's w: the bits of the scalar that one addition takes in
    most_blocks: int  # the paper's v: each block has a table of its own
    order: int

    @property
    def columns(self) -> int:
        """Enough for an odd scalar below three times the order, and for the recoding's carry."""
        return -(-((3 * self.order).bit_length() + 1) // self.teeth)

    @property
    def spacing(self) -> int:
        """Columns in a block: the rounds of the main loop. The last block may have fewer."""
        return -(-self.columns // self.most_blocks)

    @property
    def blocks(self) -> int:
        return -(-self.columns // self.spacing)

    @property
    def entries(self) -> int:
        """How many points the table of each block has."""
        return 1 << self.teeth - 1

    def defines(self, stem: str) -> dict[str, int]:
        """The macros that limbsmith_comb.h reads."""
        name = f"LS_{stem.upper()}_COMB"
        return {f"{name}_COLUMNS": self.columns, f"{name}_SPACING": self.spacing}


def comb_table(curve: Group, comb: Comb) -> list[Any]:
    """Entry u of block j is 2^(spacing·j)·(1 + Σ u_r·2^(columns·(r + 1)))·G, over the bits of u."""
    powers = [curve.base]
    while len(powers) < comb.teeth * comb.columns:
        powers.append(curve.twice(powers[-1]))
    table = []
    for block in range(comb.blocks):
        first, *teeth = powers[block * comb.spacing :: comb.columns]
        points = [first]
        for tooth in teeth:
            points += [curve.sum(point, tooth) for point in points]
        table += [curve.stored(point) for point in points]
    return table


def odd_multiples(curve: Group, point: Any, count: int) -> list[Any]:
    """P, 3P and so on."""
    twice, points = curve.twice(point), [point]
    while len(points) < count:
        points.append(curve.sum(points[-1], twice))
    return [curve.stored(point) for point in points]


def odd_residue_kernel(curve: Group) -> Kernel:
    """The order must have 243 bits or more, so that a scalar's top 16 bits give the quotient."""
    order = curve.order

    @kernel(
        f"{curve.stem}_odd_residue",
        "r = an odd number below 3N that is congruent to k modulo the order N",
        Output("r", aligned_number(4 * limbs_for(3 * order, 32), 3 * order - 1)),
        SCALAR,
        private=True,
    )
    def odd_residue(b: Builder, r: Ref, scalar: Ref) -> None:
        k = scalar.load()
        limbs, rest = len(k), k
        if k.max >= 2 * order:
            quotient = Sum.of(k >> 240, 2**272 // order).total() >> 32
            rest = k.wrapping_minus(Sum.of(quotient, order).modulo(limbs), limbs)[0]
            rest = rest.assume(Lemma.BARRETT, 2 * order - 1)
        r.store(rest + ((rest.low(1) ^ 1).mask().repeated(limbs) & order))

    return odd_residue


def comb_recoding_kernel(curve: Group, comb: Comb) -> Kernel:
    @kernel(
        f"{curve.stem}_recode_comb",
        "the comb's digits of k, lowest first",
        Output("digits", digit_string(comb.columns, comb.teeth)),
        SCALAR,
    )
    def recode(b: Builder, digits: Ref, k: Ref) -> None:
        odd, columns = b.apply(odd_residue_kernel(curve), k).load(), comb.columns
        minus = minus_signs(odd, columns)
        # The other rows are one long number, so that each row's carry passes into the next.
        every_row = minus
        for row in range(1, comb.teeth - 1):
            every_row |= minus << row * columns
        bits = align(odd >> columns, every_row)
        if bits.max >> columns * (comb.teeth - 1):
            b.fail("the recoded scalar does not fit the comb")
        rows = [(bits >> row * columns).low(columns) for row in range(comb.teeth - 1)]
        store_columns(b, digits, [minus, *rows])

    return recode
