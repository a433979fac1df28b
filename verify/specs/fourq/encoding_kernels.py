"""The specifications of the kernels that encode and decode FourQ's points."""

from typing import Any

from ..integers import Operations
from ..kernel import COPY, Number, Numbers, Specification
from . import reference as fourq
from .reference import ONE, ZERO, D, G, Gaussian, P

_I = Gaussian(0, 1)
# Drawn numbers seldom encode a point, and never one with a coordinate of 0.
RARE_POINTS = [G, fourq.multiply(3, G), (ZERO, ONE), (ZERO, -ONE), (_I, ZERO), (-_I, ZERO)]
_RARE32 = [fourq.halves(fourq.encode(point)) for point in RARE_POINTS]
_RARE64 = [fourq.halves(fourq.encode64(point)) for point in RARE_POINTS]


def _is_negative(c: Operations, re: Number, im: Number) -> Any:
    return c.choose(re == 0, im, re) >= 2**126


def _encodes(c: Operations, r: Numbers, p: Numbers) -> Any:
    return c.all(r[0] == p[2], r[1] == p[3] + c.choose(_is_negative(c, *p[:2]), 2**127, 0))


def _shares(c: Operations, r: Numbers, p: Numbers) -> Any:
    neutral = c.all(p[2] == 1, p[3] == 0)
    return c.all(r[0] == c.choose(neutral, 0, p[2]), r[1] == p[3], (r[2] == 1) == neutral)


def root_of_ratio(c: Operations, alpha: Number, gamma: Number, beta: Number) -> tuple[Any, Any]:
    """A root of (α + γi)/β, and whether there is none.

    If n² is the norm, then before the turn β·x² = χ·(α + γi), where χ is the quadratic character
    of t·β³. The turn multiplies x by i if χ is −1. If t is 0, so are α, γ and x.
    """
    norm = alpha**2 + gamma**2
    n = norm ** ((P + 1) // 4)
    half_t = alpha + n - 2 * n * c.bit(c.least(alpha + n) == 0)
    r = (2 * half_t * beta**3) ** ((P - 3) // 4)
    x = Gaussian(r * beta) * Gaussian(half_t, gamma)
    turn = c.bit(c.least(beta * (2 * x.re) ** 2 - 2 * half_t) != 0)
    return x * Gaussian(1 - turn, turn), c.least(n**2 - norm) != 0


def decoded(c: Operations, encoded: Numbers) -> tuple[Numbers, Any]:
    """The extended point, and whether the encoding is refused."""
    (_, y0), (sign, y1) = (c.split(half, 127) for half in encoded)
    y = Gaussian(c.residue(y0), c.residue(y1))
    v = D * y**2 + ONE
    ratio = (y**2 - ONE) * v.bar
    x, no_root = root_of_ratio(c, ratio.re, ratio.im, (v * v.bar).re)
    x0, x1 = c.least(x.re), c.least(x.im)
    x *= Gaussian(1 - 2 * c.bit(_is_negative(c, x0, x1) != (sign == 1)))
    refused = c.any(encoded[0] >= P, y1 >= P, no_root, c.all(x0 == 0, x1 == 0, sign == 1))
    return (x.re, x.im, y.re, y.im, 1, 0, x.re, x.im, y.re, y.im), refused


def _decodes(c: Operations, r: Numbers, encoded: Numbers) -> Any:
    point, refused = decoded(c, encoded)
    return c.all((r[-1] == 1) == refused, c.congruent(r[:-1], point))


def _decodes64(c: Operations, r: Numbers, encoded: Numbers) -> Any:
    x, y = (Gaussian(*map(c.residue, r[at : at + 2])) for at in (0, 2))
    excess = y**2 - x**2 - ONE - D * x**2 * y**2
    valid = c.all(*(n < P for n in encoded), c.least(excess.re) == 0, c.least(excess.im) == 0)
    point = (m == n for m, n in zip(r[:-1], [*encoded, 1, 0, *encoded], strict=True))
    return c.all((r[-1] == 0) == valid, c.implies(valid, c.all(*point)))


def _accepts_as_the_reference(_: Operations, r: Numbers, encoded: Numbers) -> Any:
    """The claim judges the point that the kernel has stored. This judges the encoding itself."""
    return (r[-1] == 0) == bool(fourq.decode(b"".join(x.to_bytes(16, "little") for x in encoded)))


SPECIFICATIONS = {
    "fourq_encode": Specification(P, claim=_encodes),
    "fourq_encode64": COPY,
    "fourq_shared_secret": Specification(P, claim=_shares, rare=_RARE64),
    "fourq_decode": Specification(P, claim=_decodes, bits={"encoded": lambda: 127}, rare=_RARE32),
    "fourq_decode64": Specification(
        P,
        claim=_decodes64,
        bits={"encoded": lambda: 127},
        accepted=4,
        tested=_accepts_as_the_reference,
        rare=_RARE64,
    ),
}
