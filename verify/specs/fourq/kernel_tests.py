"""For each kernel of FourQ, a test of whether an output is right: see `kernels`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from limbsmith.generator.curves.fourq import constants
from limbsmith.generator.curves.fourq.method import Method
from limbsmith.verify.specs.common.kernel_tests import (
    Numbers,
    Test,
    comb_multiple,
    comb_tests,
    edwards_add,
    edwards_double,
    field_tests,
    rows,
    signed,
)
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq.reference import ONE, TWO, ZERO, D, Gaussian, N, P, known

Coordinates = Sequence[Gaussian]
PHI = {n: known(c) for n, c in constants.PHI.items()}
PSI = {n: known(c) for n, c in constants.PSI.items()}


def pairs(numbers: Numbers) -> list[Gaussian]:
    return [Gaussian(*numbers[at : at + 2]) for at in range(0, len(numbers) - 1, 2)]


def _equal(function: Callable[..., Coordinates]) -> Test:
    return lambda r, *inputs: pairs(r) == list(function(*(x for i in inputs for x in pairs(i))))


def tau(x: Gaussian, y: Gaussian, z: Gaussian, *_: Gaussian) -> Coordinates:
    sigma, delta = y * y + x * x, y * y - x * x
    return known(constants.TAU) * x * y * delta, sigma * (TWO * z * z - delta), sigma * delta


def tau_dual(x: Gaussian, y: Gaussian, z: Gaussian) -> Coordinates:
    sigma, delta, e = y * y + x * x, y * y - x * x, known(constants.TAU_DUAL) * x * y
    f = TWO * z * z - delta
    return e * sigma, delta * f, sigma * f, delta, e


def phi_hat(x: Gaussian, y: Gaussian, z: Gaussian) -> Coordinates:
    w = y * z
    f1 = (PHI[1] * w) ** 2 - (y**2 + PHI[2] * z**2) ** 2
    f2 = (y**2 + PHI[4] * z**2) ** 2 - (PHI[3] * w) ** 2
    f3 = y**4 + PHI[6] * w**2 + PHI[7] * z**4
    f4 = y**4 + PHI[8] * w**2 + PHI[9] * z**4
    return (PHI[0] * x * y * f1 * f4).bar, (PHI[5] * z**2 * f2 * f3).bar, (w * f2 * f4).bar


def psi_hat(*coordinates: Gaussian) -> Coordinates:
    x, y, z = (c.bar for c in coordinates)
    h2, h3, h4 = (x**2 + PSI[n] * z**2 for n in (2, 3, 4))
    return PSI[1] * x * z**2 * h4, -y * h2 * h3, y * h2 * h4


def _bytes(halves: Numbers) -> bytes:
    return b"".join(half.to_bytes(16, "little") for half in halves)


def _decodes(r: Numbers, encoded: Numbers) -> bool:
    point = fourq.decode(_bytes(encoded))
    return (r[-1], pairs(r)) == (0, [*point, ONE, *point]) if point else r[-1] == 1


def _point(numbers: Numbers) -> fourq.Point:
    x, y = pairs(numbers)
    return x, y


def _shares(r: Numbers, p: Numbers) -> bool:
    return list(r) == ([0, 0, 1] if _point(p)[1] == ONE else [*p[2:], 0])


def decompose(k: int) -> tuple[list[int], list[int]]:
    """The four floors, and the four parts before the parity step."""
    floors = [k * ell >> 256 for ell in constants.ROUNDING]
    lattice = (
        sum(t * b[j] for t, b in zip(floors, constants.BASIS, strict=True)) for j in range(4)
    )
    return floors, [k * (j == 0) - x + constants.OFFSET[j] for j, x in enumerate(lattice)]


def _recodes(digits: Numbers, parts: Numbers) -> bool:
    steps = (step * (1 - parts[0] % 2) for step in constants.BASIS[3])
    return rows(digits, 4) == [(x + step) % 2**64 for x, step in zip(parts, steps, strict=True)]


@cache
def base_multiple(k: int) -> Coordinates:
    """As a table holds it."""
    x, y = fourq.multiply(k, fourq.G)
    return (y + x) / TWO, (y - x) / TWO, D * x * y


def fourq_tests(method: Method) -> dict[str, Test]:
    def looks_up_comb(r: Numbers, digit: Numbers, block: int) -> bool:
        entry = base_multiple(comb_multiple(method.comb, block, digit[0]))
        return pairs(r) == signed(entry, digit[0])

    def recodes_window(digits: Numbers, k: Numbers) -> bool:
        odd = ((-1) ** (d & 1) * (d | 1) for d in digits[: method.digits])
        return (sum(d << n * (method.window or 0) for n, d in enumerate(odd)) - k[0]) % N == 0

    return {
        **field_tests("fp", P),
        **comb_tests("fourq", N, method.comb),
        "fourq_parts_differ": lambda r, a, b: r == [list(a) != list(b)],
        "fp2_add": _equal(lambda a, b: [a + b]),
        "fp2_sub": _equal(lambda a, b: [a - b]),
        "fp2_mul": _equal(lambda a, b: [a * b]),
        "fp2_sqr": _equal(lambda a: [a * a]),
        "fourq_uncache": _equal(lambda s, d, _, z2: (s - d, s + d, z2)),
        "fourq_uncache_affine": _equal(lambda s, d, _: (s - d, s + d, ONE, s - d, s + d)),
        "fourq_double": _equal(edwards_double),
        "fourq_add": _equal(edwards_add),
        "fourq_add_affine": _equal(edwards_add),
        "fourq_cache": _equal(lambda x, y, z, ta, tb: (y + x, y - x, TWO * D * ta * tb, TWO * z)),
        "fourq_to_affine": _equal(lambda x, y, z, *_: (x / z, y / z)),
        "fourq_tau": _equal(tau),
        "fourq_tau_dual": _equal(tau_dual),
        "fourq_phi_hat": _equal(phi_hat),
        "fourq_psi_hat": _equal(psi_hat),
        "fourq_decompose": lambda parts, k: parts == decompose(k[0])[1],
        "fourq_recode": _recodes,
        "fourq_recode_window": recodes_window,
        "fourq_lookup": lambda r, table, d: (
            pairs(r) == signed(pairs(table[8 * (d[0] >> 1) :][:8]), d[0])
        ),
        "fourq_lookup_comb": looks_up_comb,
        "fourq_decode": _decodes,
        "fourq_decode64": _decodes,
        "fourq_encode": lambda r, p: _bytes(r) == fourq.encode(_point(p)),
        "fourq_encode64": lambda r, p: _bytes(r) == fourq.encode64(_point(p)),
        "fourq_shared_secret": _shares,
    }


def rare_inputs(name: str) -> list[list[int]]:
    """Values of a kernel's first input that drawing limbs would not find."""
    if not name.startswith("fourq_decode"):
        return []
    i = Gaussian(0, 1)
    points = [
        fourq.G,
        fourq.multiply(3, fourq.G),
        fourq.NEUTRAL,
        (ZERO, -ONE),
        (i, ZERO),
        (-i, ZERO),
    ]
    encode = fourq.encode64 if name.endswith("64") else fourq.encode
    encodings = (int.from_bytes(encode(point), "little") for point in points)
    cells = range(4 if name.endswith("64") else 2)
    return [[x >> 128 * cell & 2**128 - 1 for cell in cells] for x in encodings]
