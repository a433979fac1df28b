"""For each kernel of Curve25519, a test of whether an output is right: see `kernels`."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from limbsmith.generator.curves.fixed_base import Comb
from limbsmith.verify.specs.common.kernel_tests import (
    Numbers,
    Test,
    comb_multiple,
    comb_tests,
    edwards_add,
    edwards_double,
    field_tests,
    signed,
)
from limbsmith.verify.specs.common.signature_tests import order_tests
from limbsmith.verify.specs.curve25519.reference import (
    BASE,
    ORDER,
    D,
    P,
    clamp,
    decode,
    divide,
    encode,
    multiply,
    octets,
    x_add,
    x_double,
)


def congruent(function: Callable[..., Numbers]) -> Test:
    """The function gets the numbers of all the inputs, one after another."""

    def test(r: Numbers, *inputs: Numbers) -> bool:
        expected = function(*(x for numbers in inputs for x in numbers))
        return [x % P for x in r] == [x % P for x in expected]

    return test


def _steps(r: Numbers, ladder: Numbers, byte: Numbers, mask: int) -> bool:
    x1, z1, x2, z2, last, u = ladder
    bit = int(byte[0] & mask != 0)
    doubled = x_double(x1, z1) if bit == last else x_double(x2, z2)
    return [x % P for x in r] == [*doubled, *x_add(x1, z1, x2, z2, u), bit]


def _start(encoded: int) -> Numbers:
    u = encoded % 2**255
    return *x_double(u, 1), u, 1, 1, u


def _finish(x1: int, z1: int, x2: int, z2: int, last: int, _: int) -> Numbers:
    return x_double(*x_double(*x_double(*((x2, z2) if last else (x1, z1)))))


FIELD_TESTS: dict[str, Test] = field_tests("fp25519", P) | {
    "fp25519_add_scaled": congruent(lambda a, b: [a + 121666 * b]),
    "fp25519_select": lambda r, a, b, bit: r[0] == (b if bit[0] else a)[0],
    "fp25519_root_power": congruent(lambda a: [pow(a, (P - 5) // 8, P)]),
}
LADDER_TESTS: dict[str, Test] = {
    "x25519_double": congruent(x_double),
    "x25519_encode": lambda r, x, y: list(r) == [x[0] * y[0] % P, x[0] * y[0] % P == 0],
    "x25519_start": congruent(_start),
    "x25519_step": _steps,
    "x25519_finish": congruent(_finish),
}


@cache
def _multiple(k: int) -> Numbers:
    x, y = multiply(k, BASE)
    return divide(y + x, 2), divide(y - x, 2), D * x * y


def _decodes(r: Numbers, encoded: Numbers) -> bool:
    if not (point := decode(octets(encoded[0]))):
        return r[-1] == 1
    x, y = -point[0] % P, point[1]
    return [n % P for n in r] == [x, y, 1, x, y, 0]


def ed25519_tests(comb: Comb) -> dict[str, Test]:
    def looks_up(r: Numbers, digit: Numbers, block: int) -> bool:
        entry = _multiple(comb_multiple(comb, block, digit[0]))
        return congruent(lambda d: signed(entry, d))(r, digit)

    return {
        **order_tests("ed25519", ORDER),
        **comb_tests("ed25519", ORDER, comb),
        "ed25519_neutral": congruent(lambda: (0, 1, 1, 0, 0)),
        "ed25519_uncache_affine": congruent(lambda s, d, _: (s - d, s + d, 1, s - d, s + d)),
        "ed25519_double": congruent(edwards_double),
        "ed25519_add": congruent(edwards_add),
        "ed25519_add_affine": congruent(edwards_add),
        "ed25519_cache": congruent(lambda x, y, z, ta, tb: (y + x, y - x, 2 * D * ta * tb, 2 * z)),
        "ed25519_signed": congruent(lambda *q: signed(q[:4], q[4])),
        "ed25519_base_multiple": congruent(lambda d: signed(_multiple(d | 1), d)),
        "ed25519_lookup_comb": looks_up,
        "ed25519_decode_negated": _decodes,
        "ed25519_has_small_order": lambda r, p: (
            r == [p[0] * p[1] * (p[0] ** 2 + p[1] ** 2) % P == 0]
        ),
        "ed25519_encode": lambda r, p, w: (
            octets(r[0]) == encode((p[0] * w[0] % P, p[1] * w[0] % P))
        ),
        "ed25519_clamp": lambda r, a: r[0] == clamp(octets(a[0])),
        "ed25519_to_montgomery": congruent(lambda _, y, z, *others: (z + y, z - y)),
    }
