"""Proves that a fixed number of passes of the binary gcd give r = −x/y modulo an odd number a.

The state is g, h, u and v, which start as y, a, x and 0. The code is shown to start there, to take
one of `STEPS` in each pass, and to return a − v. Z3 then checks each step of the argument for that
method. There, a divides b if b/a is given, and two numbers are coprime if Bézout's pair is.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import z3

from ..algebra.claims import Conditions
from ..algebra.relaxation import Relaxation
from ..algebra.solver import Term
from ..execution.run import Inputs
from ..execution.values import Unproved, Value
from .checkpoints import Loop, NumberLocations, results
from .obligations import Proof, SymbolicRun
from .theorems import as_odd, conclude, follows, numbers_of

# What a step does to a pair, before the first of the two is halved.
STEPS: Sequence[Callable[[Any, Any], tuple[Any, Any]]] = (
    lambda g, h: (g, h),
    lambda g, h: (g - h, h),
    lambda g, h: (h - g, g),
)


def prove_binary_gcd(proof: Proof) -> None:
    """Every pass starts from the same four unknowns, so passes that end alike share a proof."""
    bits, algebra, loop = max(numbers_of(proof, 3, 1)), proof.algebra, Loop(proof)

    def guess(inputs: Inputs, passes: int) -> list[int]:
        (u,), (g,), (a,) = inputs.values()
        h, v = (a := a | 1), 0
        for _ in range(passes):
            step = STEPS[g % 2 * (1 + (g < h))]
            (g, h), (u, v) = step(g, h), step(u, v)
            u = (u + a * (u < 0)) % 2**bits
            g, u = g // 2, (u + u % 2 * a) // 2
        return [g, h, u, v]

    locations = NumberLocations(proof, loop.stops, guess, bits)
    run, ends = SymbolicRun(proof, inputs := proof.whole_inputs()), []
    (x,), (y,), (a,) = inputs.values()
    a |= 1
    for _ in loop.stops(run):
        ends.append(tuple(locations.numbers(run)))
        locations.rename(run, unknowns := [algebra.atom(name, 0, 2**bits - 1) for name in "ghuv"])
    run.run()
    (r,), (_, h, u, v) = results(run), unknowns

    z = Relaxation(algebra, [*ends[0], x, y, a], proof.budget)
    if not z.holds(*map(z.equal, ends[0], (y, a, x, 0))):
        raise Unproved("its gcd does not start from y and a", loop.head)
    for end in dict.fromkeys(ends[1:]):
        z = Relaxation(algebra, [*end, *unknowns, a, r], proof.budget)
        # This holds at the start if x is below a, and each pass is shown to keep it.
        z.assume(z.odd(h), z.at_most(u, a - 1), z.at_most(v, a - 1))
        kept = z.odd(end[1]), z.less(end[2], a), z.less(end[3], a)
        if not z.holds(_is_a_step(z, unknowns, end, a), *kept):
            raise Unproved("a pass is not shown to be a step of the binary gcd", loop.tail)
        if not z.holds(z.equal(r, a - v)):
            raise Unproved("r is not shown to be the negative of what its gcd gives", run.cpu.at)
    if not gives_ratio(loop.passes, bits):
        raise Unproved(f"its gcd may not be done in {loop.passes} passes", loop.tail)

    x, y, a, r = z3.Ints("x y a r")
    odd = as_odd(a)
    right = z3.And(r >= 1, r <= odd, (r * y + x) % odd == 0)
    conclude(proof, [x, y, a], [r], z3.Implies(z3.And(x < odd, Conditions.coprime(y, odd)), right))


def _is_a_step(z: Relaxation, before: Sequence[Value], after: Sequence[Value], a: Value) -> Term:
    """One of the steps takes g and h to their new values, and u and v to theirs modulo a."""
    ways = []
    for step in STEPS:
        (g, h), (u, v) = step(*before[:2]), step(*before[2:])
        halved = z3.Or(*(z.equal(2 * after[2], u + a * j) for j in range(3)))
        pair = z.equal(2 * after[0], g), z.equal(after[1], h)
        ways.append(z3.And(*pair, halved, z.equal(after[3], v)))
    return z3.Or(*ways)


@cache
def gives_ratio(passes: int, bits: int) -> bool:
    """Whether so many steps leave a v for which a divides (a − v)·y + x, if y is prime to a.

    Throughout, u·y − g·x = m·a and v·y − h·x = n·a, and s·g + t·h = 1. Each step at least halves
    g·h, so that is 0 or 1 in the end, and then h is 1.
    """
    x, y, half, g, h, u, v, m, n, s, t = z3.Ints("x y half g h u v m n s t")
    g2, h2, u2, v2, j = z3.Ints("g2 h2 u2 v2 j")
    a, checks = 2 * half - 1, []
    tied, coprime = (u * y - g * x == m * a, v * y - h * x == n * a), s * g + t * h == 1
    start = z3.substitute(z3.And(*tied), (g, y), (h, a), (u, x), (v, z3.IntVal(0)))
    checks.append(follows(start, m == 0, n == -x))
    for step, (s2, t2) in zip(STEPS, [(s, t), (s, s + t), (t, s + t)], strict=True):
        pair = 2 * g2 == step(g, h)[0], h2 == step(g, h)[1]
        ratios = 2 * u2 == step(u, v)[0] + j * a, v2 == step(u, v)[1]
        (twice, n2), error = step(m, n), u2 * y - g2 * x
        doubled = 2 * error == (twice + j * y) * a
        checks += [
            follows(doubled, *tied, *pair, *ratios),
            follows(error == ((twice + j * y) * half - error) * a, doubled),
            follows(v2 * y - h2 * x == n2 * a, *tied, *pair, *ratios),
            follows(2 * s2 * g2 + t2 * h2 == 1, coprime, *pair),
            follows(2 * g2 * h2 <= g * h, g >= 0, h >= 0, *pair),
        ]
    most = (2**bits - 1) ** 2 >> passes
    checks.append(most <= 1 and follows(h == 1, g * h <= most, g >= 0, h >= 1, coprime))
    checks.append(follows((a - v) * y + x == (y - n) * a, tied[1], h == 1))
    return all(checks)
