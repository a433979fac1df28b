"""The field modulo 2^255 − 19: its kernels, and its elements to and from bytes."""

from __future__ import annotations

from dataclasses import replace

from limbsmith.generator.curves.curve25519.constants import A24, PRIME, P
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import (
    Cell,
    Input,
    Kernel,
    Output,
    Shape,
    aligned_number,
    byte_string,
)
from limbsmith.generator.fields.field import Element, Field
from limbsmith.generator.fields.kernels import arithmetic_kernels, operation_kernel

STEM = "fp25519"
BYTES = byte_string(32)


def element_shape(traits: Traits, bound: int | None = None) -> Shape:
    return PRIME.shape(traits, f"ls_{STEM}", bound)


def bit_shape(traits: Traits) -> Shape:
    return aligned_number(traits.bits // 8, 1)


def field(b: Builder) -> Field:
    return Field(b, PRIME, STEM, factor=A24)


def load(b: Builder, ref: Ref) -> list[Element]:
    return list(map(field(b).load, ref.split()))


def choose(bit: Ref, x: Element, y: Element) -> Element:
    """x, or y if the bit is set. It is called wherever additions are."""
    f = x.field
    if f.calls("add", STEM):
        return f.load(f.call(f"{STEM}_select", f.shape, x.in_memory(), y.in_memory(), bit))
    return x.unless(bit.load(), y)


def invert_by_power(x: Element) -> Element:
    """x^(p − 2), and p − 2 is 8·(p − 5)/8 + 3."""
    return (x.field.apply("root_power", x).squares(2) * x).square() * x


def copy(b: Builder, target: Ref, source: Ref) -> None:
    """32 bytes, in a loop: a byte string costs four accesses to a word."""

    def words(ref: Ref) -> Ref:
        cells = (Cell("", 4, 2**32 - 1),) * 8
        return replace(ref, shape=Shape(ref.shape.c_type, cells, ref.shape.aligned))

    with b.loop(8) as loop:
        loop.walk(words(target), 1).store(loop.walk(words(source), 1).load())


def read(b: Builder, encoded: Ref) -> Number:
    """All 256 bits of a byte string."""
    if b.bits == 8:
        return encoded.load()
    copy(b, aligned := b.scratch(element_shape(b.traits, 2**256 - 1)), encoded)
    return aligned.load()


def canonical(x: Element) -> Ref:
    """Where the number below p that x stands for is put."""
    return x.field.call(f"{STEM}_canonical", element_shape(x.field.b.traits, P - 1), x.in_memory())


def is_zero(x: Element) -> Number:
    """By a call, whatever the schedule says."""
    return canonical(x).load().is_zero()


def stored_bit(b: Builder, bit: Number) -> Ref:
    (place := b.scratch(bit_shape(b.traits))).store(bit)
    return place


def _add_scaled(b: Builder, r: Ref, x: Ref, y: Ref) -> None:
    f = field(b)
    (f.load(x) + A24 * f.load(y)).store(r)


def _select(b: Builder, r: Ref, x: Ref, y: Ref, bit: Ref) -> None:
    f = field(b)
    f.load(x).unless(bit.load(), f.load(y)).store(r)


def _root_power(b: Builder, r: Ref, a: Ref) -> None:
    field(b).load(a).power((P - 5) // 8).store(r)


def _invert(b: Builder, r: Ref, a: Ref) -> None:
    invert_by_power(field(b).load(a)).store(r)


def fp25519_kernels(traits: Traits) -> list[Kernel]:
    shape = element_shape(traits)
    either = Input("a", shape), Input("b", shape), Input("bit", bit_shape(traits))
    kernels = [
        *(k for k in arithmetic_kernels(PRIME, traits, STEM) if k.name != f"{STEM}_neg"),
        operation_kernel(
            f"{STEM}_add_scaled", f"r = a + {A24}·b modulo {PRIME}", shape, "ab", _add_scaled
        ),
        Kernel(
            f"{STEM}_select",
            "r = a, or b if the bit is set",
            (Output("r", shape, ("a", "b")), *either),
            _select,
        ),
        operation_kernel(
            f"{STEM}_root_power",
            "r = a^((p − 5)/8), from which come square roots and inverses",
            shape,
            "a",
            _root_power,
        ),
    ]
    summary = f"r = 1/a modulo {PRIME}, or 0 if a is 0"
    inverse = operation_kernel(f"{STEM}_inv", summary, shape, "a", _invert)
    return [*(replace(kernel, private=True) for kernel in kernels), inverse]
