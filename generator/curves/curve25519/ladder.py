"""X25519's Montgomery ladder.

After the scalar's bits down to some place have been taken, and make the number m, the ladder holds
mU and (m + 1)U. P is whichever of them came from a doubling: the second if the last bit was set.
A clamped scalar starts with a 1 and ends with three 0s, and none of those needs a sum.
"""

from functools import partial

from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.signature import Count, Input, Output, byte_string, kernel, struct
from limbsmith.generator.fields.finite_field import store
from limbsmith.generator.fields.formula import Formula
from .. import montgomery
from ..montgomery import XZ
from .constants import A24
from .field import BIT, BYTES, FP, canonical, choose, copy, read, select, stored_bit

POINT = struct("ls_x25519_point", x=FP.shape, z=FP.shape)
LADDER = struct("ls_x25519_ladder", p=POINT, q=POINT, bit=BIT, u=FP.shape)
_CHANGING = struct(LADDER.c_type, p=POINT, q=POINT, bit=BIT)  # the members that a step writes


@kernel("x25519_double", "R = 2P", Output("r", POINT, ("p",)), Input("p", POINT), private=True)
def double(b: Builder, r: Ref, p: Ref) -> None:
    store(r, montgomery.double(FP.read(XZ, p), A24))


@kernel(
    "x25519_encode",
    "x/z below p, given 1/z",
    Output("encoded", BYTES),
    Input("x", FP.shape),
    Input("inverse", FP.shape),
    returns="it is 0",
)
def encode(b: Builder, encoded: Ref, x: Ref, inverse: Ref) -> Number:
    copy(b, encoded, u := canonical(FP.load(x) * FP.load(inverse)))
    return u.load().is_zero().reveal()


@kernel(
    "x25519_start",
    "the ladder after the scalar's top bit, from the low 255 bits of u",
    Output("r", LADDER),
    Input("u", BYTES, secret=False),
)
def start(b: Builder, r: Ref, encoded: Ref) -> None:
    u = read(b, encoded).low(255)
    r.u.store(u)
    r.q.x.store(u)
    r.q.z.store(1)
    r.bit.store(1)
    b.call(double, r.p, r.q)


@kernel(
    "x25519_step",
    "the ladder after one more bit, which is set if byte & mask is not 0; u is not written",
    Output("r", _CHANGING, ("ladder",)),
    Input("ladder", LADDER),
    Input("byte", byte_string(1)),
    Count("mask", 128),
)
def step(b: Builder, r: Ref, ladder: Ref, byte: Ref, mask: Number) -> None:
    bit = (byte.load() & mask).is_zero() ^ 1
    changed = stored_bit(b, bit ^ ladder.bit.load())
    r.bit.store(bit)
    formula = Formula(b)
    p, q, u = map(formula.given, (FP.read(XZ, ladder.p), FP.read(XZ, ladder.q), FP.load(ladder.u)))
    p, q = montgomery.ladder_step(p, q, u, A24, partial(formula.step, partial(choose, changed)))
    formula.store(r, {"p": p, "q": q})


@kernel(
    "x25519_finish",
    "R = the multiple of U after three more bits that are 0",
    Output("r", POINT, ("ladder",)),
    Input("ladder", LADDER),
)
def finish(b: Builder, r: Ref, ladder: Ref) -> None:
    b.call(select, r.x, ladder.p.x, ladder.q.x, ladder.bit)
    b.call(select, r.z, ladder.p.z, ladder.q.z, ladder.bit)
    with b.loop(3):
        b.call(double, r, r)


X_LINE_KERNELS = [double, encode]
LADDER_KERNELS = [start, step, finish]
