"""Why x25519_reblind meets its specification, given those of its callees. The prover checks it.

Let a be the odd divisor, N the order and R = 2^256. The kernel finds the multiple of N that makes
x divisible by a, and divides x + multiple·N exactly. Hensel's division gives that quotient modulo
R, and the quotient is below R.
"""

from typing import Any

from ..kernel import Number, Numbers
from .reference import ORDER

R = 2**256
DIVIDE = "x25519_hensel_divide"


def argument(d: Any, x: Number, divisor: Number, factor: Number) -> tuple[Numbers, Numbers]:
    a, named = d.define(odd := divisor - divisor % 2 + 1)
    short = d.follows(a >= 3, d.suppose(divisor > 1), named)
    s, t, coprime = d.bezout({ORDER: 1, 2: 256}, a, named, short, d.bounds(divisor))

    (x_quotient, x_rest), contract = d.call(DIVIDE, x, divisor)
    first = d.follows(x_quotient * a == x + x_rest * R, contract, named)
    (n_quotient, n_rest), contract = d.call(DIVIDE, ORDER, divisor)
    second = d.follows(n_quotient * a == ORDER + n_rest * R, contract, named)

    # The ratio's contract needs x_rest to be below a, and n_rest to be prime to a.
    u, v = -s * R * R, t + s * R * n_quotient
    below = d.follows(x_rest < a, first, short, d.bounds(x, x_quotient))
    bezout = d.follows(u * n_rest + v * a == 1, second, coprime)
    (multiple,), contract = d.call("x25519_negated_ratio", x_rest, n_rest, divisor, s=u, t=v)
    given = contract, named, below, bezout
    least, most = d.follows(multiple >= 1, *given), d.follows(multiple <= a, *given)
    divisible = d.follows((multiple * n_rest + x_rest) % a == 0, *given)
    m, defined = d.define((multiple * n_rest + x_rest) / a)
    ratio = d.follows(multiple * n_rest + x_rest == m * a, divisible, defined, short)

    whole, defined = d.define(multiple * n_quotient + x_quotient - m * R)
    exact = d.follows(whole * a == multiple * ORDER + x, defined, first, second, ratio)
    ranges = exact, least, most, short, d.bounds(x)
    fits = d.follows(whole >= 0, *ranges), d.follows(whole < R, *ranges)

    (total,), product = d.call("scalar_product", multiple, ORDER, x)
    high, low, halves = d.split(total, 256)
    (quotient, rest), contract = d.call(DIVIDE, low, divisor)
    last = d.follows(quotient * a == low + rest * R, contract, named)
    wraps, defined = d.define(s * ORDER * (quotient - whole) + t * (rest - high))
    apart = d.follows(quotient - whole == wraps * R, defined, exact, last, product, halves, coprime)
    equal = d.follows(quotient == whole, apart, *fits, d.bounds(quotient))

    (r,), contract = d.call("ed25519_scalar_muladd", quotient, factor, 0)
    k, defined = d.define((r - quotient * factor) / ORDER)
    reduced = d.follows(r == quotient * factor + k * ORDER, contract, defined)
    j, defined = d.define(multiple * factor + k * a)
    result = d.follows(r * a - x * factor == j * ORDER, defined, reduced, equal, exact)
    return [r], [d.follows(r * odd - x * factor == j * ORDER, result, named)]
