"""Scalars modulo a curve's prime order, as 32 bytes. They are little used, so they are loops."""

from limbsmith.generator.arithmetic import barrett, product_scanning
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number, Sum
from limbsmith.generator.dsl.signature import Input, Kernel, Output, byte_string

SCALAR, WIDE = byte_string(32), byte_string(64)
_A, _B, _C = (Input(name, SCALAR) for name in "abc")


def _copy(b: Builder, to: Ref, source: Ref) -> None:
    with b.loop(source.shape.size) as loop:
        here, there = (loop.walk(x.chunks(1), 1) for x in (source, to))
        there.store(here.load())


def _product(b: Builder, r: Ref, x: Ref, y: Ref, addend: Ref) -> None:
    """By rows. The addend is what is carried into the first."""
    size = b.bits // 8
    factor, high = y.load(), addend.load()
    with b.loop(32 // size) as loop:
        carried, limb = loop.carry(high, high.max), loop.walk(x.chunks(size), 1).load()
        total = (product_scanning.multiply(limb, factor, 1) + Sum.of(carried.value)).total()
        loop.walk(r.chunks(size), 1).store(total[:1])
        carried.value = total[1:]
    r.chunks(32)[1].store(carried.value)


def product_kernel() -> Kernel:
    """It serves every order."""
    return Kernel("scalar_product", "r = a·b + c", (Output("r", WIDE), _A, _B, _C), _product)


def comparison_kernel(name: str, size: int, bound: int, words: str) -> Kernel:
    def describe(b: Builder, a: Ref) -> Number:
        x = a.load()
        return (x.wrapping_minus(bound, len(x))[1] & 1).reveal()

    parameters = (Input("a", byte_string(size)),)
    return Kernel(name, f"compares a with {words}", parameters, describe, "a is below it")


def order_kernels(stem: str, order: int) -> list[Kernel]:
    """They call `product_kernel`."""
    residue = byte_string(32, order - 1)

    def reduce(b: Builder, r: Ref, wide: Ref) -> None:
        limbs, head = wide.chunks(b.bits // 8), (order.bit_length() - 1) // b.bits
        passes = len(limbs) - head
        first = wide.load(slice(passes, None))
        with b.loop(passes) as loop:
            rest = loop.carry(first, 2 * order - 1)
            index = loop.carry(b.number(passes - 1), len(limbs) - 1, secret=False)
            limb = limbs.at(index.value, 1).load().limb(0)
            bound = (rest.value.max + 1 << b.bits) - 1
            rest.value = barrett.shorten(Number(b, (limb, *rest.value.limbs), bound), order)
            index.value = index.value + (len(limbs) - 1) & len(limbs) - 1
        r.store(barrett.below(rest.value, order))

    def multiply_add(b: Builder, r: Ref, *operands: Ref) -> None:
        b.call("scalar_product", wide := b.scratch(WIDE), *operands)
        b.call(f"{stem}_scalar_reduce", r, wide)

    return [
        Kernel(
            f"{stem}_scalar_reduce",
            "r = wide modulo the order",
            (Output("r", residue, ("wide",)), Input("wide", WIDE)),
            reduce,
        ),
        Kernel(
            f"{stem}_scalar_muladd",
            "r = a·b + c modulo the order",
            (Output("r", residue, ("a", "b", "c")), _A, _B, _C),
            multiply_add,
        ),
        comparison_kernel(f"{stem}_scalar_is_reduced", 32, order, "the order"),
    ]


def scaling_kernel(stem: str, name: str, formula: str, factor: int) -> Kernel:
    """r = a·factor, by the kernels of `order_kernels`."""

    def describe(b: Builder, r: Ref, a: Ref) -> None:
        pair = b.scratch(SCALAR.repeat(2))
        _copy(b, pair, b.constant(f"{stem}_const_{name}", SCALAR.repeat(2), factor, 0))
        b.call(f"{stem}_scalar_muladd", r, a, *pair.split())

    parameters = (Output("r", SCALAR, ("a",)), _A)
    return Kernel(f"{stem}_scalar_{name}", f"r = {formula} modulo the order", parameters, describe)
