"""A conditional swap that rescales what it moves (Batina, Chmielewski, Haase, Samwel and Schwabe,
*SoK: SCA-secure ECC in software*, TCHES 2023).

The bit is held in two multipliers, `keep` and `take`. Their upper halves are random, and their
lower halves are 1 and 0, or 0 and 1. So the lower half of ours·keep + theirs·take is that of the
one that is chosen. A chosen limb is multiplied by a random factor before it is stored.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.numbers import Number, Sum
from ..dsl.program import Limb
from .multiplication import product_scanning

Numbers = Sequence[Number]


def multipliers(bits: Number, noise: Number) -> tuple[Number, Number]:
    """`keep` and `take` for the lowest of the bits, which is never in a register by itself."""
    b = noise.b
    upper = b.ones ^ b.ones >> b.bits // 2
    flip = (noise << b.bits // 2)[:1] | 1
    take = (noise & upper ^ bits) & (upper | 1)
    return take ^ flip, take


def _plus_product(addend: Number, x: Number, y: Number) -> Number:
    return (product_scanning(x, y) + Sum.of(addend)).modulo(1)


def _choose(ours: Numbers, theirs: Numbers, keep: Number, take: Number, pad: Number) -> Number:
    """Choose between two limbs, each of which is given with its upper half.

    The pad is there because a product's lower half could otherwise be zero.
    """
    half = pad.b.bits // 2
    sums = [_plus_product(pad, x, keep) for x in ours]
    sums = [_plus_product(total, y, take) for total, y in zip(sums, theirs, strict=True)]
    low, high = (total.wrapping_minus(pad, 1)[0] for total in sums)
    return low.low(half) | (high << half)[:1]


@dataclass(frozen=True)
class Swap:
    keep: Number
    take: Number
    factors: Numbers  # of the first result, and of the second

    def _limbs(self, given: Numbers, carries: Numbers) -> list[Number]:
        """For one limb of each number: each chosen limb times its factor, plus its carry."""
        x, y = ((limb, limb >> limb.b.bits // 2) for limb in given)
        totals = []
        for order, factor, carry in zip(((x, y), (y, x)), self.factors, carries, strict=True):
            chosen = _choose(*order, self.keep, self.take, (carry if carry.max else factor)[:1])
            totals.append((product_scanning(chosen, factor) + Sum.of(carry)).total())
        return totals

    def _sweep(self, pair: Numbers, span: range, carries: Numbers) -> list[Number]:
        b = self.keep.b
        made: list[tuple[Limb, ...]] = [(), ()]
        for i in span:
            totals = self._limbs([x[i : i + 1] for x in pair], carries)
            made = [limbs + x.padded(1) for limbs, x in zip(made, totals, strict=True)]
            carries = [x[1:] for x in totals]
        return [Number(b, limbs + x.limbs) for limbs, x in zip(made, carries, strict=True)]

    def in_line(self, pair: Numbers, k: int, c: int) -> list[Number]:
        """The two products modulo 2^k − c.

        Their top words go first, so that their overflow joins the sweep over the rest.
        """
        b = self.keep.b
        count = -(-k // b.bits)
        top = count - max(map(len, self.factors))
        heads = self._sweep(pair, range(top, count), [Number.constant(b, 0)] * 2)
        width = k - top * b.bits
        rests = self._sweep(pair, range(top), [Sum.of(x >> width, c).total() for x in heads])
        return [
            Number(b, rest.padded(top) + (rest[top:] + head.low(width)).limbs)
            for head, rest in zip(heads, rests, strict=True)
        ]

    def in_loop(self, b: Builder, products: Sequence[Ref], pair: Sequence[Ref]) -> None:
        """The products are left unreduced, each in a `low` part and a `high` one."""
        size = b.bits // 8
        with b.loop(pair[0].shape.size // size) as loop:
            carries = [loop.carry(0, factor.max) for factor in self.factors]
            given = [loop.walk(x.numbers(size)).load() for x in pair]
            totals = self._limbs(given, [carry.value for carry in carries])
            for product, carry, total in zip(products, carries, totals, strict=True):
                loop.walk(product.low.numbers(size)).store(total[:1])
                carry.value = total[1:]
        for product, carry in zip(products, carries, strict=True):
            product.high.store(carry.value)
