"""Why the methods of division.py work: facts about whole numbers, of which Z3 checks each step.

That a divides b is shown by giving b/a, and that two numbers are coprime by giving Bézout's pair.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import z3
from limbsmith.verify.proof.algebra.solver import Solver, Term
from limbsmith.verify.proof.execution.budget import Budget

SHORT, LONG = 2**64, 2**256
SECONDS = 10.0  # of work, for one step
# What a step does to a pair, before the first of the two is halved.
GCD_STEPS: Sequence[Callable[[Any, Any], tuple[Any, Any]]] = (
    lambda g, h: (g, h),
    lambda g, h: (g - h, h),
    lambda g, h: (h - g, g),
)


def _follows(conclusion: Term, *premises: Term) -> bool:
    solver = Solver(Budget(SECONDS))
    solver.add(*premises, z3.Not(conclusion))
    return not solver.allows()


def gcd_step(
    equal: Callable[[Any, Any], Term], before: Sequence[Any], after: Sequence[Any], a: Any
) -> Term:
    """One of the steps takes g and h to their new values, and u and v to theirs modulo a."""
    ways = []
    for step in GCD_STEPS:
        (g, h), (u, v) = step(*before[:2]), step(*before[2:])
        halved = z3.Or(*(equal(2 * after[2], u + a * j) for j in range(3)))
        ways.append(z3.And(equal(2 * after[0], g), equal(after[1], h), halved, equal(after[3], v)))
    return z3.Or(*ways)


@cache
def gcd_gives_ratio(passes: int) -> bool:
    """That so many steps from (y, a, x, 0) leave v with a | (a − v)·y + x, if y is prime to a.

    Throughout, u·y − g·x = m·a and v·y − h·x = n·a, and s·g + t·h = 1. Each step at least halves
    g·h, so that is 0 or 1 in the end, and then h is 1.
    """
    x, y, half, g, h, u, v, m, n, s, t, g2, h2, u2, v2, j = z3.Ints(
        "x y half g h u v m n s t g2 h2 u2 v2 j"
    )
    a, checks = 2 * half - 1, []
    tied, coprime = (u * y - g * x == m * a, v * y - h * x == n * a), s * g + t * h == 1
    start = z3.substitute(z3.And(*tied), (g, y), (h, a), (u, x), (v, z3.IntVal(0)))
    checks.append(_follows(start, m == 0, n == -x))
    for step, (s2, t2) in zip(GCD_STEPS, [(s, t), (s, s + t), (t, s + t)], strict=True):
        pair = 2 * g2 == step(g, h)[0], h2 == step(g, h)[1]
        ratios = 2 * u2 == step(u, v)[0] + j * a, v2 == step(u, v)[1]
        (twice, n2), error = step(m, n), u2 * y - g2 * x
        doubled = 2 * error == (twice + j * y) * a
        checks += [
            _follows(doubled, *tied, *pair, *ratios),
            _follows(error == ((twice + j * y) * half - error) * a, doubled),
            _follows(v2 * y - h2 * x == n2 * a, *tied, *pair, *ratios),
            _follows(2 * s2 * g2 + t2 * h2 == 1, coprime, *pair),
            _follows(2 * g2 * h2 <= g * h, g >= 0, h >= 0, *pair),
        ]
    most = (SHORT - 1) ** 2 >> passes
    checks.append(most <= 1 and _follows(h == 1, g * h <= most, g >= 0, h >= 1, coprime))
    checks.append(_follows((a - v) * y + x == (y - n) * a, tied[1], h == 1))
    return all(checks)


@cache
def divides_modulo(order: int) -> bool:
    """That the calls of `prove_reblinding` give a quotient with quotient·a = x + multiple·order.

    The order is a long prime and a is short and odd, so s·order·2^256 + t·a = 1 for some s and t.
    """
    x, a, s, t, m, multiple, quotient, rest, high, whole = z3.Ints(
        "x a s t m multiple quotient rest high whole"
    )
    x_quotient, x_rest, order_quotient, order_rest = z3.Ints("xq xr oq or")
    coprime, ranges = s * order * LONG + t * a == 1, [x >= 0, x < LONG, a >= 3]
    ranges += [z3.And(n >= 0, n < LONG) for n in (x_quotient, quotient)]
    # The contracts of the callees. The third holds once the first two checks have passed.
    first = x_quotient * a == x + x_rest * LONG
    second = order_quotient * a == order + order_rest * LONG
    ratio = z3.And(multiple * order_rest + x_rest == m * a, multiple >= 1, multiple <= a)
    last = quotient * a == multiple * order + x - high * LONG + rest * LONG

    exact = whole * a == multiple * order + x
    named = whole == multiple * order_quotient + x_quotient - m * LONG
    wraps = s * order * (quotient - whole) + t * (rest - high)
    bezout = (t + s * LONG * order_quotient) * a - s * LONG**2 * order_rest == 1
    short, k = z3.And(whole >= 0, whole < LONG), z3.Int("k")
    return all(
        [
            _follows(x_rest < a, first, *ranges),
            _follows(bezout, second, coprime),
            _follows(exact, named, first, second, ratio),
            _follows(short, exact, multiple >= 1, multiple <= a, *ranges),
            _follows(quotient - whole == wraps * LONG, exact, last, coprime),
            _follows(quotient == whole, quotient - whole == k * LONG, short, *ranges),
        ]
    )
