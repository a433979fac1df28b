"""The kernels that both protected forms of X25519 use: a ladder whose swap is randomised.

The ladder holds a pair P, Q that differ by its base U. Unlike the plain one it swaps them, and then
always doubles P. So what it needs of a scalar is where neighbouring bits differ.
"""

from __future__ import annotations

from limbsmith.generator.arithmetic import randomizing_swap
from limbsmith.generator.curves import montgomery, montgomery_points
from limbsmith.generator.curves.curve25519.constants import A24, PRIME
from limbsmith.generator.curves.curve25519.field import (
    BYTES,
    element_shape,
    field,
    is_zero,
    load,
    read,
)
from limbsmith.generator.curves.curve25519.ladder import xz_shape
from limbsmith.generator.curves.montgomery import XZ
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.formula import Formula
from limbsmith.generator.dsl.leakage import Leakage
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number, Sum
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import (
    Count,
    Input,
    Kernel,
    Output,
    Shape,
    aligned_number,
    byte_string,
    limb_array,
    struct,
)
from limbsmith.generator.fields.field import store

FACTOR_BITS = 29
OCTETS = byte_string(1).repeat(32)
FACTOR = aligned_number(4, 2**FACTOR_BITS - 1)
# An element times a factor: its low 256 bits, and the rest.
SCALED = struct("ls_limb", low=limb_array(32, 1), high=FACTOR)
P, Q, U = slice(0, 2), slice(2, 4), slice(4, 6)  # the cells of a ladder


def pair_shape(traits: Traits) -> Shape:
    return struct("ls_x25519_pair", p=xz_shape(traits), q=xz_shape(traits))


def _load(b: Builder, r: Ref, encoded: Ref) -> None:
    r[0].store(read(b, encoded).low(255))
    r[1].store(1)


def _clear_cofactor(b: Builder, r: Ref, p: Ref) -> Number:
    b.call("x25519_double", r, p)
    with b.loop(2):
        b.call("x25519_double", r, r)
    return is_zero(field(b).load(r[1])).reveal()


def _differ(b: Builder, p: Ref, q: Ref) -> Number:
    (x1, z1), (x2, z2) = load(b, p), load(b, q)
    return (is_zero(x1 * z2 - x2 * z1) ^ 1).reveal()


def _eighth(b: Builder, r: Ref, sk: Ref) -> None:
    given, made = sk.chunks(1), r.chunks(1)
    with b.loop(31) as loop:
        low, high = loop.walk(given, 2, step=1).split()
        loop.walk(made, 1).store(low.load() >> 3 | high.load().low(3) << 5)
    made[31].store((given[31].load() >> 3).low(3) | 8)


def _swap_bits(b: Builder, r: Ref, k: Ref, mask: Ref) -> None:
    """The mask goes on before neighbouring bits meet."""
    with b.loop(256 // b.bits) as loop:
        place, limb, noise = (loop.walk(x.chunks(b.bits // 8), 1) for x in (r, k, mask))
        below, x = loop.carry(b.number(0), 1), limb.load()
        raised = x << 1
        place.store(x ^ noise.load() ^ raised[:1] ^ below.value)
        below.value = raised[1:]


def _begin(b: Builder, r: Ref, u: Ref, drawn: Ref) -> Number:
    field(b).element(drawn.load()).store(r[1])
    for place, coordinate in zip(r[Q].split(), u.split(), strict=True):
        b.call("fp25519_mul", place, coordinate, r[1])
    unfit = is_zero(field(b).load(r[1]))
    r[0].store(1)
    r[1].store(0)
    return unfit.reveal()


def _prepare_swap(b: Builder, r: Ref, swaps: Ref, index: Number) -> None:
    powers = b.constant("x25519_const_powers", OCTETS, *(128 >> n % 8 for n in range(32)))
    power = powers.at(index.low(3), 1).load()
    byte = swaps[4].chunks(1).at(index >> 3, 1).load()
    *drawn, noise = swaps[0].load(), swaps[1].load(), swaps[2].load(slice(1))
    bits = (Sum.product(byte, power).total() >> 7)[:1]
    factors = [x.low(FACTOR_BITS) for x in drawn]
    values = *(x | x.is_zero() for x in factors), *randomizing_swap.multipliers(bits, noise)
    for place, value in zip(r.split(), values, strict=True):
        place.store(value)


def _fold(b: Builder, r: Ref, scaled: Ref) -> None:
    low, high = (cell.load() for cell in scaled.split())
    field(b).element(Number(b, low.limbs + high.limbs)).store(r)


def _gates(choice: Ref) -> randomizing_swap.Swap:
    keep, take = (cell.load(slice(1)) for cell in choice[2:].split())
    return randomizing_swap.Swap(keep, take, [cell.load() for cell in choice[:2].split()])


def _swap(b: Builder, r: Ref, pair: Ref, choice: Ref) -> None:
    """The x of both points, and then their z. It is a loop wherever additions are called."""
    b.method("half-limb multipliers")
    if not field(b).calls("add", "fp25519"):
        gates = _gates(choice)
        for cells in (0, 2), (1, 3):
            results = gates.in_line(PRIME, [pair[i].load() for i in cells])
            for i, result in zip(cells, results, strict=True):
                r[i].store(result)
        return
    products = b.scratch(SCALED), b.scratch(SCALED)
    with b.loop(2) as loop:
        given, places = (loop.walk(x, 3, step=1) for x in (pair, r))
        _gates(choice).in_loop(b, products, (given[0], given[2]))
        for place, product in zip((places[0], places[2]), products, strict=True):
            b.call("x25519_fold", place, product)


def _advance(b: Builder, r: Ref, ladder: Ref) -> None:
    formula = Formula(b)
    p, q, u = (XZ(*formula.given(load(b, ladder[part]))) for part in (P, Q, U))
    p, q = montgomery.ladder_step(p, q, u.x, A24)
    formula.store([p.x, p.z, q.x, q.z], r)


def _rescale(b: Builder, r: Ref, x: Ref, z: Ref) -> None:
    store([field(b).load(x) * field(b).load(z)], r)


def _is_inconsistent(b: Builder, ladder: Ref) -> Number:
    p, q, u = (XZ(*load(b, ladder[part])) for part in (P, Q, U))
    return (is_zero(montgomery_points.ladder_error(p, q, u, A24)) ^ 1).reveal()


def _swap_kernels(traits: Traits) -> list[Kernel]:
    pair, c_type = pair_shape(traits), "ls_x25519_swaps"
    gate = aligned_number(4, 2**traits.bits - 1)
    choice = struct(c_type, p_factor=FACTOR, q_factor=FACTOR, keep=gate, take=gate)
    swaps = struct(c_type, drawn=limb_array(4, 4), bits=limb_array(32, 1))
    return [
        Kernel(
            "x25519_swap_bits",
            "r = k xor 2k xor mask, modulo 2^256",
            (Output("r", BYTES), Input("k", BYTES), Input("mask", BYTES)),
            _swap_bits,
        ),
        Kernel(
            "x25519_prepare_swap",
            "from 12 drawn bytes: two factors that are not 0, and the multipliers of one bit",
            (Output("r", choice, ("swaps",)), Input("swaps", swaps), Count("index", 255, min=0)),
            _prepare_swap,
            leakage=Leakage(spaced="all"),
        ),
        Kernel(
            "x25519_fold",
            "r = low + 2^256·high modulo 2^255-19",
            (Output("r", element_shape(traits)), Input("scaled", SCALED)),
            _fold,
            private=True,
        ),
        Kernel(
            "x25519_swap",
            "P·keep + Q·take and Q·keep + P·take, by half limbs, and each times its factor",
            (Output("r", pair, ("pair",)), Input("pair", pair), Input("choice", choice)),
            _swap,
            leakage=Leakage(spaced="products"),
        ),
    ]


def protected_ladder_kernels(traits: Traits) -> list[Kernel]:
    element, point, pair = element_shape(traits), xz_shape(traits), pair_shape(traits)
    ladder = Input("ladder", struct("ls_x25519_checked_ladder", p=point, q=point, u=point))
    p = Input("p", point)
    return [
        Kernel(
            "x25519_load",
            "R = (the low 255 bits : 1)",
            (Output("r", point), Input("encoded", BYTES)),
            _load,
        ),
        Kernel(
            "x25519_clear_cofactor",
            "R = 8P",
            (Output("r", point, ("p",)), p),
            _clear_cofactor,
            "its z is 0",
        ),
        Kernel("x25519_differ", "compares x/z", (p, Input("q", point)), _differ, "they differ"),
        Kernel(
            "x25519_eighth",
            "r = an eighth of the clamped scalar",
            (Output("r", BYTES), Input("sk", BYTES)),
            _eighth,
        ),
        Kernel(
            "x25519_begin",
            "P = (1 : 0), and Q = U with both coordinates times what was drawn",
            (Output("r", pair), Input("u", point), Input("drawn", limb_array(32, 1))),
            _begin,
            "what was drawn is 0 modulo p",
        ),
        *_swap_kernels(traits),
        Kernel(
            "x25519_advance",
            "2P and P + Q, if the z of U is 1",
            (Output("r", pair, ("ladder",)), ladder),
            _advance,
        ),
        Kernel(
            "x25519_rescale",
            "r = x·z, which puts right the x of P + Q for any other z of U",
            (Output("r", element, ("x",)), Input("x", element), Input("z", element)),
            _rescale,
        ),
        Kernel(
            "x25519_is_inconsistent",
            "checks a ladder",
            (ladder,),
            _is_inconsistent,
            "Q is not P ± U",
        ),
    ]
