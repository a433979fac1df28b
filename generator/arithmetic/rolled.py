"""Schoolbook multiplication with its outer loop left rolled, for long numbers in little flash."""

from limbsmith.generator.arithmetic import product_scanning
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.lemmas import Lemma
from limbsmith.generator.dsl.numbers import Number, Sum
from limbsmith.generator.dsl.signature import aligned_number, limb_array


def multiply(x: Number, y: Number, block: int) -> Sum:
    """x·y, `block` limbs of x to a pass. Each pass leaves as many limbs of the product in their
    place, and carries the rest, which is never more than y."""
    b = Builder.of(x)
    passes, size = -(-len(x) // block), block * b.bits // 8
    if passes < 2:
        return product_scanning.multiply(x, y, block)

    blocks = b.scratch(limb_array(size, passes))
    whole = blocks.view(aligned_number(passes * size))
    whole.store(x)
    with b.loop(passes) as loop:
        high, here = loop.carry(0, y.max), loop.walk(blocks)
        total = (product_scanning.multiply(here.load(), y, block) + Sum.of(high.value)).total()
        here.store(total[:block])
        high.value = total[block:]
    product = Sum.of(whole.load()) + Sum.of(high.value).shifted(passes * block)
    return product.assume(Lemma.WHOLE_PRODUCT, x.max * y.max)
