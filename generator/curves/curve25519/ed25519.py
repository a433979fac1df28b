"""What is particular to Ed25519 (RFC 8032): its encoding of points, and its secret scalars."""

from __future__ import annotations

from limbsmith.generator.curves.curve25519 import constants
from limbsmith.generator.curves.curve25519.constants import ORDER, PRIME, ROOT_OF_MINUS_ONE
from limbsmith.generator.curves.curve25519.field import (
    BYTES,
    canonical,
    choose,
    copy,
    element_shape,
    field,
    is_zero,
    load,
    read,
    stored_bit,
)
from limbsmith.generator.curves.curve25519.ladder import xz_shape
from limbsmith.generator.curves.curve25519.plain import Residue
from limbsmith.generator.curves.edwards import Extended
from limbsmith.generator.curves.edwards_curve import Curve, Shapes
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Input, Kernel, Output
from limbsmith.generator.fields.field import Element, store

_X, _Y = Residue(constants.BASE_X), Residue(constants.BASE_Y)
ED25519 = Curve(
    "ed25519",
    PRIME,
    ORDER,
    Residue(constants.D),
    Extended(_X, _Y, Residue(1), _X, _Y),
    element_shape,
    lambda b, ref: field(b).load(ref),
    lambda b, value: field(b).element(value),
)


def _root_of_ratio(b: Builder, u: Element, v: Element) -> tuple[Element, Number]:
    """One root of u/v, and whether there is none. The candidate's square is ±u/v if there is."""
    x = field(b).apply("root_power", u * v) * u
    found = v * x.square()
    wrong_sign = is_zero(found + u)
    no_root = (is_zero(found - u) | wrong_sign) ^ 1
    turned = x * ED25519.constant(b, "i", Residue(ROOT_OF_MINUS_ONE))
    return choose(stored_bit(b, wrong_sign), x, turned), no_root


def _decode_negated(b: Builder, r: Ref, encoded: Ref) -> Number:
    """Whatever the bytes, the coordinates are within their bounds."""
    whole = read(b, encoded)
    sign, too_large = whole.bit(255), (whole.low(255) + PRIME.c) >> 255
    r[1].store(whole.low(255))
    r[2].store(1)
    y, one = load(b, r[1:3])
    yy = y.square()
    x, no_root = _root_of_ratio(b, yy - one, ED25519.constant(b, "d", ED25519.d) * yy + one)
    root = canonical(x)
    negative_zero = root.load().is_zero() & sign
    has_the_sign = stored_bit(b, root.load(slice(1)).low(1) ^ sign ^ 1)
    b.call("fp25519_sub", r[0], root, root)
    b.call("fp25519_sub", r[0], r[0], root)
    for place in r[3], r[0]:
        b.call("fp25519_select", place, root, r[0], has_the_sign)
    b.call("fp25519_mul", r[4], r[1], r[2])
    return (too_large | no_root | negative_zero).reveal()


def _has_small_order(b: Builder, p: Ref) -> Number:
    """Points of order 1 or 2 have x = 0, and those of order 4 have y = 0. A point of order 8
    doubles to one of those, and the y of a double is a multiple of x² + y²."""
    x, y = load(b, p[:2])
    return is_zero(x * y * (x.square() + y.square())).reveal()


def _encode(b: Builder, encoded: Ref, p: Ref, inverse: Ref) -> None:
    (x, y), (scale,) = load(b, p[:2]), load(b, inverse)
    sign = canonical(x * scale).load(slice(1)).low(1)
    copy(b, encoded, canonical(y * scale))
    last = encoded.chunks(1)[31]
    last.store(last.load() | sign << 7)


def _clamp(b: Builder, r: Ref, half: Ref) -> None:
    copy(b, r, half)
    first, *_, last = r.chunks(1).split()
    first.store(first.load() & 0xF8)
    last.store(last.load() & 0x3F | 0x40)


def _to_montgomery(b: Builder, r: Ref, p: Ref) -> None:
    y, z = load(b, p[1:3])
    store([z + y, z - y], r)


def ed25519_kernels(shapes: Shapes, traits: Traits) -> list[Kernel]:
    p, inverse = Input("p", shapes.extended), Input("inverse", element_shape(traits))
    return [
        Kernel(
            "ed25519_decode_negated",
            "R = −P, where the bytes are P's y and the sign of its x",
            (Output("r", shapes.extended), Input("encoded", BYTES, secret=False)),
            _decode_negated,
            "the bytes are not the encoding of a point",
        ),
        Kernel(
            "ed25519_has_small_order",
            "tests whether x·y·(x² + y²) is 0",
            (Input("p", shapes.extended, secret=False),),
            _has_small_order,
            "it is, so that a point of the curve has an order that divides 8",
        ),
        Kernel(
            "ed25519_encode",
            "y, with the sign of x in bit 255, given 1/z",
            (Output("encoded", BYTES), p, inverse),
            _encode,
        ),
        Kernel(
            "ed25519_clamp",
            "r = a with bit 254 set, and bits 255 and 0 to 2 clear",
            (Output("r", BYTES), Input("a", BYTES)),
            _clamp,
        ),
    ]


def montgomery_kernel(traits: Traits) -> Kernel:
    parameters = (Output("r", xz_shape(traits)), Input("p", Shapes(ED25519, traits).extended))
    summary = "R = P on the Montgomery curve, where x is (1 + y)/(1 − y)"
    return Kernel("ed25519_to_montgomery", summary, parameters, _to_montgomery)
