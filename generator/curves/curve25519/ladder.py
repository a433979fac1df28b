"""X25519's Montgomery ladder.

After the scalar's bits down to some place have been taken, and make the number m, the ladder holds
mU and (m + 1)U. P is whichever of them came from a doubling: the second if the last bit was set.
A clamped scalar starts with a 1 and ends with three 0s, and none of those needs a sum.
"""

from __future__ import annotations

from functools import partial

from limbsmith.generator.curves import montgomery
from limbsmith.generator.curves.curve25519.constants import A24
from limbsmith.generator.curves.curve25519.field import (
    BYTES,
    bit_shape,
    canonical,
    choose,
    copy,
    element_shape,
    field,
    load,
    read,
    stored_bit,
)
from limbsmith.generator.curves.montgomery import XZ
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.formula import Formula
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import (
    Count,
    Input,
    Kernel,
    Output,
    Shape,
    byte_string,
    struct,
)
from limbsmith.generator.fields.field import store

P, Q, BIT, U = slice(0, 2), slice(2, 4), 4, 5  # the cells of a ladder


def xz_shape(traits: Traits) -> Shape:
    return struct("ls_x25519_point", x=element_shape(traits), z=element_shape(traits))


def _double(b: Builder, r: Ref, p: Ref) -> None:
    doubled = montgomery.double(XZ(*load(b, p)), A24)
    store([doubled.x, doubled.z], r)


def _start(b: Builder, r: Ref, encoded: Ref) -> None:
    u = read(b, encoded).low(255)
    x, z = r[Q].split()
    for cell, value in (r[U], u), (x, u), (z, b.number(1)), (r[BIT], b.number(1)):
        cell.store(value)
    b.call("x25519_double", r[P], r[Q])


def _step(b: Builder, r: Ref, ladder: Ref, byte: Ref, mask: Number) -> None:
    bit = (byte.load() & mask).is_zero() ^ 1
    changed = stored_bit(b, bit ^ ladder[BIT].load())
    r[BIT].store(bit)
    formula = Formula(b)
    p, q = (XZ(*formula.given(load(b, ladder[part]))) for part in (P, Q))
    (u,) = formula.given(load(b, ladder[U]))
    p, q = montgomery.ladder_step(p, q, u, A24, formula.step(partial(choose, changed)))
    formula.store([p.x, p.z, q.x, q.z], r[:BIT])


def _finish(b: Builder, r: Ref, ladder: Ref) -> None:
    for cell, ours, theirs in zip(r.split(), ladder[P].split(), ladder[Q].split(), strict=True):
        b.call("fp25519_select", cell, ours, theirs, ladder[BIT])
    with b.loop(3):
        b.call("x25519_double", r, r)


def _encode(b: Builder, encoded: Ref, x: Ref, inverse: Ref) -> Number:
    copy(b, encoded, u := canonical(field(b).load(x) * field(b).load(inverse)))
    return u.load().is_zero().reveal()


def x_line_kernels(traits: Traits) -> list[Kernel]:
    point, element = xz_shape(traits), element_shape(traits)
    p = Input("p", point)
    return [
        Kernel("x25519_double", "R = 2P", (Output("r", point, ("p",)), p), _double, private=True),
        Kernel(
            "x25519_encode",
            "x/z below p, given 1/z",
            (Output("encoded", BYTES), Input("x", element), Input("inverse", element)),
            _encode,
            "it is 0",
        ),
    ]


def ladder_kernels(traits: Traits) -> list[Kernel]:
    point, bit, c_type = xz_shape(traits), bit_shape(traits), "ls_x25519_ladder"
    rungs = struct(c_type, p=point, q=point, bit=bit)
    whole = struct(c_type, p=point, q=point, bit=bit, u=element_shape(traits))
    ladder = Input("ladder", whole)
    return [
        Kernel(
            "x25519_start",
            "the ladder after the scalar's top bit, from the low 255 bits of u",
            (Output("r", whole), Input("u", BYTES, secret=False)),
            _start,
        ),
        Kernel(
            "x25519_step",
            "the ladder after one more bit, which is set if byte & mask is not 0; u is not written",
            (
                Output("r", rungs, ("ladder",)),
                ladder,
                Input("byte", byte_string(1)),
                Count("mask", 128),
            ),
            _step,
        ),
        Kernel(
            "x25519_finish",
            "R = the multiple of U after three more bits that are 0",
            (Output("r", point, ("ladder",)), ladder),
            _finish,
        ),
    ]
