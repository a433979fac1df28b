"""The kernels of X25519's static form: whole points, and a scalar that is blinded by a factor."""

from __future__ import annotations

from dataclasses import replace

from limbsmith.generator.arithmetic import short_division
from limbsmith.generator.curves import montgomery_points
from limbsmith.generator.curves.curve25519.constants import A24, ORDER, ROOT_OF_MINUS_ONE
from limbsmith.generator.curves.curve25519.ed25519 import ED25519
from limbsmith.generator.curves.curve25519.field import (
    BYTES,
    choose,
    copy,
    element_shape,
    field,
    is_zero,
    load,
    read,
    stored_bit,
)
from limbsmith.generator.curves.curve25519.plain import Residue
from limbsmith.generator.curves.curve25519.protected_ladder import P, Q, pair_shape
from limbsmith.generator.curves.edwards import Projective
from limbsmith.generator.curves.group_order import WIDE, order_kernels, product_kernel
from limbsmith.generator.curves.montgomery import XZ
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number, Sum
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Input, Kernel, Output, byte_string, struct
from limbsmith.generator.fields.field import Element, store

SHORT = byte_string(8)
DIVIDED = struct("uint8_t", quotient=BYTES, rest=SHORT)


def _point(b: Builder, ref: Ref) -> Projective[Element]:
    """In memory y is last, so that the first two cells are a point of the x-line."""
    x, z, y = load(b, ref)
    return Projective(x, y, z)


def _store(p: Projective[Element], ref: Ref) -> None:
    store([p.x, p.z, p.y], ref)


def _lift(b: Builder, r: Ref, encoded: Ref) -> Number:
    """If the cubic has a root, the square of its power (p + 3)/8 is the cubic or its negative."""
    b.call("x25519_load", r[:2], encoded)
    cubic = montgomery_points.cubic(XZ(*load(b, r[:2])), A24)
    y = field(b).apply("root_power", cubic) * cubic
    wrong_sign = stored_bit(b, is_zero(y.square() + cubic))
    y = choose(wrong_sign, y, y * ED25519.constant(b, "i", Residue(ROOT_OF_MINUS_ONE)))
    no_root = is_zero(y.square() - cubic) ^ 1
    y.store(r[2])
    return no_root.reveal()


def _load_point(b: Builder, r: Ref, encoded: Ref) -> None:
    for place, coordinate in zip((r[0], r[2]), encoded.split(), strict=True):
        place.store(read(b, coordinate).low(255))
    r[1].store(1)


def _is_off_curve(b: Builder, ref: Ref) -> Number:
    p = _point(b, ref)
    error = montgomery_points.cubic(XZ(p.x, p.z), A24) - p.y.square() * p.z
    return (is_zero(error) ^ 1 | is_zero(p.z)).reveal()


def _add(b: Builder, r: Ref, p: Ref, q: Ref) -> Number:
    _store(montgomery_points.add(_point(b, p), _point(b, q), A24), r)
    return is_zero(field(b).load(r[1])).reveal()


def _recover(b: Builder, r: Ref, u: Ref, pair: Ref) -> None:
    p, q = (XZ(*load(b, pair[part])) for part in (P, Q))
    _store(montgomery_points.recover(p, q, _point(b, u), A24), r)


def _negate(b: Builder, r: Ref, a: Ref) -> None:
    x = field(b).load(a)
    (x - x - x).store(r)


def _point_kernels(traits: Traits) -> list[Kernel]:
    element = element_shape(traits)
    point = struct("ls_x25519_whole", x=element, z=element, y=element)
    p, r = Input("p", point), Output("r", point)
    return [
        Kernel(
            "x25519_lift",
            "R = a point whose x is the low 255 bits, and whose z is 1",
            (r, Input("encoded", BYTES)),
            _lift,
            "there is none: x is on the twist",
        ),
        Kernel(
            "x25519_load_point",
            "R = the low 255 bits of x and of y, and z = 1",
            (r, Input("encoded", struct("uint8_t", x=BYTES, y=BYTES))),
            _load_point,
        ),
        Kernel(
            "x25519_is_off_curve",
            "checks a point",
            (p,),
            _is_off_curve,
            "it is not on the curve, or its z is 0",
        ),
        Kernel(
            "x25519_add",
            "R = P + Q, unless their y add up to 0",
            (replace(r, may_alias=("p",)), p, Input("q", point)),
            _add,
            "R's z is 0, as it then is",
        ),
        Kernel(
            "x25519_recover",
            "R = P with its y, where Q = P + U",
            (replace(r, may_alias=("u",)), Input("u", point), Input("pair", pair_shape(traits))),
            _recover,
        ),
        Kernel(
            "x25519_negate",
            "r = −a modulo 2^255-19",
            (Output("r", element, ("a",)), Input("a", element)),
            _negate,
        ),
    ]


def _refresh(b: Builder, r: Ref, old: Ref, drawn: Ref) -> Number:
    r.store(factor := old.load() ^ drawn.load() | 1)
    return (factor ^ 1).is_zero().reveal()


def _small_factor(b: Builder, r: Ref, drawn: Ref) -> None:
    r.store((Sum.of(drawn.load(), 254).total() >> 16) + 2)


def _hensel(b: Builder, r: Ref, x: Ref, a: Ref) -> None:
    r[1].store(short_division.hensel_divide(b, r[0], x, a.load() | 1))


def _negated_ratio(b: Builder, r: Ref, x: Ref, y: Ref, a: Ref) -> None:
    ratio = short_division.ratio(b, x.load(), y.load(), a.load() | 1)
    r.store((a.load() | 1).wrapping_minus(ratio, 64 // b.bits)[0])


def _reblind(b: Builder, r: Ref, x: Ref, divisor: Ref, factor: Ref) -> None:
    """The division comes first, so the product of x and the factor never appears."""
    zero, order = b.constant("x25519_const_order", BYTES.repeat(2), 0, ORDER).split()
    divided, short, spare = b.scratch(DIVIDED), b.scratch(BYTES), b.scratch(DIVIDED)
    head = short.view(SHORT)
    copy(b, modulus := b.scratch(BYTES), order)
    copy(b, short, zero)
    b.call("x25519_hensel_divide", divided, x, divisor)
    b.call("x25519_hensel_divide", spare, modulus, divisor)
    b.call("x25519_negated_ratio", head, divided[1], spare[1], divisor)
    b.call("scalar_product", whole := b.scratch(WIDE), short, modulus, x)
    # With a divisor of 3 or more the quotient is below 2^256, so the low half gives it.
    b.call("x25519_hensel_divide", divided, whole.view(BYTES), divisor)
    head.store(factor.load())
    copy(b, modulus, zero)
    b.call("ed25519_scalar_muladd", r, divided[0], short, modulus)


def _scalar_kernels() -> list[Kernel]:
    a, drawn = Input("a", SHORT), Input("drawn", SHORT)
    return [
        Kernel(
            "x25519_refresh_factor",
            "r = old xor drawn, made odd",
            (Output("r", SHORT, ("old",)), Input("old", SHORT), drawn),
            _refresh,
            "r is 1",
        ),
        Kernel(
            "x25519_small_factor",
            "r = 2 + 254·drawn/2^16, rounded down",
            (Output("r", byte_string(1)), Input("drawn", byte_string(2))),
            _small_factor,
        ),
        Kernel(
            "x25519_hensel_divide",
            "quotient·a = x + rest·2^256, with a made odd",
            (Output("r", DIVIDED), Input("x", BYTES), a),
            _hensel,
            private=True,
        ),
        Kernel(
            "x25519_negated_ratio",
            "r = −x/y modulo a, from 1 to a, if a is made odd, x is below it and y is prime to it",
            (Output("r", SHORT), Input("x", SHORT), Input("y", SHORT), a),
            _negated_ratio,
            private=True,
        ),
        Kernel(
            "x25519_reblind",
            "r = (x/divisor)·factor modulo the order, for a divisor above 1, which is made odd",
            (
                Output("r", byte_string(32, ORDER - 1)),
                Input("x", BYTES),
                Input("divisor", SHORT),
                Input("factor", SHORT),
            ),
            _reblind,
        ),
    ]


def static_key_kernels(traits: Traits) -> list[Kernel]:
    modular = (k for k in order_kernels("ed25519", ORDER) if not k.returns)
    return [*_point_kernels(traits), product_kernel(), *modular, *_scalar_kernels()]
