"""The kernels of a prime field: those under a curve, and those of `limbsmith field`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import replace

from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Count, Input, Kernel, Output, Shape, byte_string
from limbsmith.generator.fields.field import MAX_SQUARINGS, Element, Field
from limbsmith.generator.fields.prime import Prime


def operation_kernel(
    name: str, summary: str, shape: Shape, inputs: str, describe: Callable[..., None]
) -> Kernel:
    """r = f(inputs), where each letter names an input and r may be any of them."""
    operands = [Input(letter, shape) for letter in inputs]
    return Kernel(name, summary, (Output("r", shape, tuple(inputs)), *operands), describe)


def arithmetic_kernels(prime: Prime, traits: Traits, stem: str) -> list[Kernel]:
    shape = prime.shape(traits, f"ls_{stem}")

    def kernel(name: str, formula: str, inputs: str, function: Callable[..., Element]) -> Kernel:
        def describe(b: Builder, r: Ref, *operands: Ref) -> None:
            with b.quoting(f"r = {formula}"):
                function(*map(Field(b, prime, stem).load, operands)).store(r)

        summary = f"r = {formula} modulo {prime}"
        return operation_kernel(f"{stem}_{name}", summary, shape, inputs, describe)

    def canonical(b: Builder, r: Ref, a: Ref) -> None:
        r.store(Field(b, prime, stem).load(a).canonical())

    def repeated_square(b: Builder, r: Ref, a: Ref, n: Number) -> None:
        field, first = Field(b, prime, stem), a.load()
        if field.calls("sqr", stem):
            r.store(first)
            with b.loop(n):
                b.call(f"{stem}_sqr", r, r)
            return
        with b.loop(n) as loop:
            x = loop.carry(first, a.cell.max)
            x.value = field.element(x.value).square().number
        r.store(x.value)

    return [
        kernel("add", "a + b", "ab", operator.add),
        kernel("sub", "a − b", "ab", operator.sub),
        kernel("neg", "−a", "a", operator.neg),
        Kernel(
            f"{stem}_canonical",
            f"r = a modulo {prime}, and below it",
            (
                Output("r", prime.shape(traits, shape.c_type, prime.p - 1), ("a",)),
                Input("a", shape),
            ),
            canonical,
        ),
        kernel("mul", "a·b", "ab", operator.mul),
        kernel("sqr", "a²", "a", Element.square),
        Kernel(
            f"{stem}_sqr_n",
            f"r = a^(2^n) modulo {prime}",
            (Output("r", shape, ("a",)), Input("a", shape), Count("n", MAX_SQUARINGS)),
            repeated_square,
        ),
    ]


def field_kernels(prime: Prime, traits: Traits) -> list[Kernel]:
    """Users call these themselves, so each clears up behind itself."""
    shape, octets = prime.shape(traits, "ls_field"), byte_string(prime.bytes)

    def invert(b: Builder, r: Ref, a: Ref) -> None:
        Field(b, prime, "field").load(a).power(prime.p - 2).store(r)

    def from_bytes(b: Builder, r: Ref, encoded: Ref) -> None:
        Field(b, prime, "field").element(encoded.load()).store(r)

    def to_bytes(b: Builder, encoded: Ref, a: Ref) -> None:
        encoded.store(Field(b, prime, "field").load(a).canonical())

    kernels = [
        *arithmetic_kernels(prime, traits, "field"),
        operation_kernel(
            "field_inv", f"r = 1/a modulo {prime}, or 0 if a is 0", shape, "a", invert
        ),
        Kernel(
            "field_from_bytes",
            f"r = the number in bytes, whatever its value, modulo {prime}",
            (Output("r", shape, ("bytes",)), Input("bytes", octets)),
            from_bytes,
        ),
        Kernel(
            "field_to_bytes",
            f"bytes = the number below {prime} that a stands for",
            (Output("bytes", byte_string(prime.bytes, prime.p - 1), ("a",)), Input("a", shape)),
            to_bytes,
        ),
    ]
    return [replace(kernel, scrub="all") for kernel in kernels]
