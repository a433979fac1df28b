"""Primes 2^k − 1, which offer a second reduction: a lazy one, for a sum of products.

Only the last product is reduced. Each earlier one is cut in two, and since 2^k is 1, a shift
brings its high half down beside its low half. Both go into the next product as addends. That
product stays within its limbs, because a·b + c + d cannot carry out of twice their length.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain

from limbsmith.generator.arithmetic import schoolbook
from limbsmith.generator.arithmetic.karatsuba import distance
from limbsmith.generator.dsl.lemmas import Lemma
from limbsmith.generator.dsl.numbers import Number, Sum
from limbsmith.generator.fields.pseudo_mersenne import PseudoMersenne

# The last term that `karatsuba` adds lies between −2B and 8B. B²/16 keeps the sum above zero.
MARGIN = 16


@dataclass(frozen=True)
class Mersenne(PseudoMersenne):
    c: int = field(default=1, init=False)

    reductions = ("pseudo-mersenne", "mersenne")

    def multiply(self, x: Number, y: Number) -> Sum:
        bits, choices = x.b.bits, x.b.choices
        asked = (choices.multiply, choices.reduce) == ("refined-karatsuba", "mersenne")
        suits = self.spare(bits) == 1 and len(x) == len(y) == self.limbs(bits) and len(x) % 2 == 0
        return karatsuba(x, y) if asked and suits else super().multiply(x, y)

    def reduce_products(self, products: Iterable[Sum], factor: int) -> Number:
        first = next(later := iter(products))
        if (b := first.b).choices.reduce != "mersenne":
            return super().reduce_products(chain([first], later), factor)
        # Each product is added up before the factors of the next are loaded or negated.
        wide, limbs = first.total(), self.limbs(b.bits)
        for product in later:
            with b.comment("wrap the high half"):
                product += Sum.of(wide[:limbs]) + Sum.of(wide[limbs:] << self.spare(b.bits))
            wide = product.total()
        b.method("mersenne reduction")
        return self.reduce_sum([(wide, factor)])


def karatsuba(a: Number, b: Number) -> Sum:
    """a·b modulo p = B²/2 − 1, where B is the weight of the factors' high halves.

    With L = a0·b0, H = a1·b1 and M = (a0 − a1)(b1 − b0), the product is (1 + B)(L + B·H) + B·M.
    B² is 2, so the first term is reduced before M is made, and nothing is ever longer than p.
    Each product starts from the half that the one before leaves in the registers.
    """
    builder, half, note = a.b, len(a) // 2, a.b.comment
    builder.method("refined-karatsuba multiplication")
    builder.method("folded between its products")
    a0, a1, b0, b1 = a[:half], a[half:], b[:half], b[half:]
    radix = 1 << half * builder.bits
    margin = radix // MARGIN

    def rows(x: Number, y: Number) -> Sum:
        return schoolbook.multiply(x, y, half)

    with note("low halves"):
        low = rows(a0, b0).total()
    with note("high halves"):
        high = (rows(a1, b1) + Sum.of(low[half:])).total()
    with note("times 1 + B"):
        v1 = (Sum.of(high[half:], 2) + Sum.of(low[:half]) + Sum.of(high[:half])).total()
        v0 = (Sum.of(high[:half]) + Sum.of(v1) + Sum.of(v1[half:], 2)).total()
    with note("differences"):
        db, turned = distance(b1, b0, half)
        # If b's difference was turned round, so is a's: y − x is the complement of x − y − 1.
        da, negative = _minus(a0, a1, turned, half)
        da, negative = da ^ turned.repeated(half), negative ^ turned
        # M is (da − B)·db if `negative`, and otherwise da·db.
        offset = Number.constant(builder, radix - margin)
        z = (rows(da, db) + Sum.of(offset) + Sum.of(v1[:half])).total()
    with note("fold"):
        # The offset and the margin add B², which is 2. The 1 taken away here is doubled below.
        z1, sign = _minus(z[half:], db & negative.repeated(half), Number.constant(builder, 1), half)
        top = _join(z[half - 1 : half], 1, _join(z1, half, sign))
        overflow = Sum.of(top, 2).modulo(half + 2)[1:]  # all from bit k up, with its sign
        x = (Sum.of(overflow) + Sum.of(v0)).modulo(half + 1)
        sign = Number.constant(builder, builder.ones >> 1).wrapping_minus(x[half:], 1)[1]
        head = z[half - 1 : half].low(builder.bits - 1) + (margin >> (half - 1) * builder.bits)
        upper = Sum.of(_join(z[: half - 1], half - 1, head)).shifted(half)
        result = (upper + Sum.of(_join(x, half + 1, sign.repeated(half - 1)))).modulo(2 * half)
    return Sum.of(result.assume(Lemma.FOLDED_KARATSUBA, radix * (radix // 2 + 2 * margin) - 1))


def _join(low: Number, limbs: int, high: Number) -> Number:
    return Number(low.b, low.padded(limbs) + high.limbs)


def _minus(x: Number, y: Number, borrow: Number, limbs: int) -> tuple[Number, Number]:
    """x − y, and 1 less unless `borrow` is zero. Also gives a mask, set if that wraps round."""
    minuend, subtrahend = _join(x[:0], 1, x), _join(borrow, 1, y)
    difference, wrapped = minuend.wrapping_minus(subtrahend, limbs + 1)
    return difference[1:], wrapped
