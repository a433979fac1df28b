"""The specifications of the kernels that clamp, blind and divide Curve25519's scalars."""

from typing import Any

from ..hints import BinaryGcd, Deduction, HenselDivision
from ..integers import Operations
from ..kernel import Number, Numbers, Specification, gives
from . import reblinding
from .reference import ORDER


def _refreshed(c: Operations, old: Numbers, drawn: Numbers) -> Numbers:
    factor = old[0] ^ drawn[0] | 1
    return factor, c.is_zero(factor ^ 1)


def _is_small_factor(c: Operations, r: Numbers, drawn: Numbers) -> Any:
    """It is 2 + ⌊254·drawn / 2^16⌋."""
    rest = 254 * drawn[0] - (r[0] - 2) * 2**16
    return c.all(rest >= 0, rest < 2**16)


def _odd(a: Numbers) -> Number:
    """A divisor's low bit is taken as set."""
    return a[0] - a[0] % 2 + 1


def _divides(_: Operations, r: Numbers, x: Numbers, a: Numbers) -> Any:
    return r[0] * _odd(a) == x[0] + r[1] * 2**256


def _is_negated_ratio(c: Operations, r: Numbers, x: Numbers, y: Numbers, a: Numbers) -> Any:
    odd = _odd(a)
    right = c.all(r[0] >= 1, r[0] <= odd, (r[0] * y[0] + x[0]) % odd == 0)
    return c.implies(c.all(x[0] < odd, c.coprime(y[0], odd)), right)


def _reblinds(c: Operations, r: Numbers, x: Numbers, divisor: Numbers, factor: Numbers) -> Any:
    return c.implies(divisor[0] > 1, (r[0] * _odd(divisor) - x[0] * factor[0]) % ORDER == 0)


SPECIFICATIONS = {
    "ed25519_clamp": Specification(claim=lambda _, r, a: r[0] == a[0] % 2**254 - a[0] % 8 + 2**254),
    "x25519_eighth": Specification(equations=gives(lambda _, sk: [(sk[0] >> 3) % 2**251 | 2**251])),
    "x25519_swap_bits": Specification(
        equations=gives(lambda _, k, mask: [(k[0] ^ 2 * k[0] ^ mask[0]) % 2**256])
    ),
    "x25519_refresh_factor": Specification(equations=gives(_refreshed)),
    "x25519_small_factor": Specification(claim=_is_small_factor),
    "x25519_hensel_divide": Specification(claim=_divides, hint=HenselDivision(), near=ORDER),
    "x25519_negated_ratio": Specification(
        claim=_is_negated_ratio, proviso="if x is below a, and y is prime to it", hint=BinaryGcd()
    ),
    "x25519_reblind": Specification(
        ORDER,
        claim=_reblinds,
        reduced=True,
        proviso="if the divisor is above 1",
        hint=Deduction(reblinding.argument),
    ),
}
