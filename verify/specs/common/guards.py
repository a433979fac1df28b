"""What the kernels that decide must compute: counts, releases, verdicts and wiping."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import z3
from limbsmith.verify.specs.common.protected import PASS, TALLY_START
from limbsmith.verify.specs.kernel import EXACT, Specification

Terms = Sequence[Any]


def _equal(xs: Terms, ys: Terms) -> Any:
    return z3.And(*(x == y for x, y in zip(xs, ys, strict=True)))


def _on_course(flow: Terms) -> Any:
    taken, due, _ = flow
    return taken == due


def _zeroes(_: object, r: Terms) -> Any:
    return _equal(r, [0] * len(r))


def _releases(_: object, r: Terms, a: Terms, flow: Terms) -> Any:
    return z3.If(_on_course(flow), _equal(r, a), _zeroes(_, r))


def _accepts(_: object, r: Terms, verdict: Terms, flow: Terms) -> Any:
    return r[0] == z3.If(_on_course(flow), flow[-1], verdict[0])


def _refuses(_: object, r: Terms, token: Terms) -> Any:
    return [(r[0], token[0] >> 24 | token[0] % 2**23 << 8)]


def _tallies(_: object, r: Terms, tally: Terms, a: Terms, b: Terms) -> Any:
    return r[0] == z3.If(_equal(a, b), (tally[0] + PASS) % 2**32, tally[0])


_CLAIMS: dict[str, Callable[..., Any]] = {
    "guard_wipe": _zeroes,
    "guard_start": _zeroes,
    "guard_is_miscounted": lambda _, r, flow: (r[0] == 0) == _on_course(flow),
    "guard_release": _releases,
    "guard_accept": _accepts,
    "tally_start": lambda _, r: r[0] == TALLY_START,
    "tally_add": _tallies,
}
SPECIFICATIONS = {name: Specification(EXACT, claim=claim) for name, claim in _CLAIMS.items()}
SPECIFICATIONS["refuse"] = Specification(EXACT, equations=_refuses)
