"""The rows of `limbsmith leak`: those of the published tables, and one for any other function."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from limbsmith.verify.lab.leakage import subjects
from limbsmith.verify.lab.leakage.inputs import (
    ADDRESSES,
    BLINDING,
    PROJECTIVE,
    SCALAR,
    SCALAR_BLINDING,
)
from limbsmith.verify.lab.leakage.subjects import Subject, Unmasked
from limbsmith.verify.lab.terms import Test

UNMASKED_TRACES = 256  # a secret that is not masked shows in far fewer


@dataclass(frozen=True)
class Published:
    """Other people's result, measured on their own code on real hardware."""

    result: str
    source: str


@dataclass(frozen=True)
class Row:
    name: str
    summary: str
    subject: Subject
    tests: tuple[Test, ...]
    feature: str = ""  # that a library is built with for it
    leaks_because: str = ""  # empty if it should not leak
    published: Published | None = None
    off: tuple[str, ...] = ()
    windowed: bool = False
    traces: int = 5000  # of both groups together

    @property
    def should_leak(self) -> bool:
        return bool(self.leaks_because)


_LIU = (
    'Liu, Longa, Pereira, Reparaz and Seo, "FourQ on embedded devices with strong countermeasures '
    'against side-channel attacks", CHES 2017: EM traces of a Cortex-M'
)
_BATINA = (
    'Batina, Chmielewski, Haase, Samwel and Schwabe, "SCA-secure ECC in software": '
    "power traces of an STM32F407"
)
_TVLA, _POINT, _KEY = (Test.point, Test.key), (Test.point, Test.cpa), (Test.key, Test.cpa)
_UNPROTECTED = "this function has no countermeasures"
_WHOLE = Row(
    "fourq-whole", "every countermeasure", subjects.FOURQ_PROTECTED, _TVLA, "fourq-protected"
)


def _window(name: str, summary: str, tests: tuple[Test, ...], published: str, *on: str) -> Row:
    return replace(
        _WHOLE,
        name=f"fourq-{name}",
        summary=summary,
        tests=tests,
        leaks_because="" if on else "every countermeasure is switched off",
        published=Published(published, _LIU),
        off=tuple(switch for switch in (SCALAR, BLINDING, PROJECTIVE) if switch not in on),
        windowed=True,
    )


_HOLDS = "no leak in 5,000 traces; CPA fails"
_FOURQ = (
    _window("none", "no countermeasure", _POINT, "leaks; digit recovered, ρ ≈ 0.22"),
    _window("blinding", "point blinding only", _POINT, _HOLDS, BLINDING),
    _window("projective", "projective randomisation only", _POINT, _HOLDS, PROJECTIVE),
    _window("scalar", "scalar randomisation only", _KEY, _HOLDS, SCALAR),
    _window(
        "all",
        "every countermeasure",
        tuple(Test),
        "no first-order leak in 10,000,000 traces",
        *(SCALAR, BLINDING, PROJECTIVE),
    ),
    _WHOLE,
)
_PLAIN = Row("x25519-plain", "unprotected", subjects.X25519, _TVLA, "x25519", _UNPROTECTED)
_STATIC = Row(
    "x25519-static",
    "the static form",
    subjects.STATIC,
    _TVLA,
    "x25519-protected",
    published=Published("no leak but the input and the output", _BATINA),
    traces=4000,
)
_SWAP = replace(_STATIC, tests=(Test.key,), windowed=True)
_X25519 = (
    replace(_PLAIN, published=Published("t = 71 (point), 65 (key)", _BATINA), traces=2000),
    replace(
        _STATIC,
        name="x25519-ephemeral",
        summary="the ephemeral form",
        subject=subjects.EPHEMERAL,
        leaks_because="this form blinds neither the key, which is used once, nor the peer's point",
        published=Published("t = 19 (point), 15 (key)", _BATINA),
    ),
    _STATIC,
    replace(
        _SWAP,
        name="x25519-swap-open",
        summary="static, without scalar blinding or address randomisation",
        leaks_because="both countermeasures that hide the swap bit are switched off",
        published=Published("the swap bit leaks, t = 12.5", _BATINA),
        off=(SCALAR_BLINDING, ADDRESSES),
    ),
    replace(
        _SWAP,
        name="x25519-swap-masked",
        summary="static, without scalar blinding",
        published=Published("the swap bit does not leak", _BATINA),
        off=(SCALAR_BLINDING,),
    ),
)
_FOURQLIB = replace(_WHOLE, tests=(Test.point,), feature="fourq-protected,fourqlib-api")
_OTHERS = (
    replace(_FOURQLIB, name="fourqlib-agreement", subject=subjects.FOURQLIB),
    replace(_FOURQLIB, name="fourqlib-agreement64", subject=subjects.FOURQLIB64),
    replace(_FOURQLIB, name="fourqlib-mul", subject=subjects.FOURQLIB_MUL),
    replace(_WHOLE, name="fourq-whole64", subject=subjects.FOURQ_PROTECTED64),
    replace(_PLAIN, name="fourq-plain", subject=subjects.FOURQ, feature="fourq-ecdh", traces=2000),
)
TABLES = {"fourq": _FOURQ, "x25519": _X25519}
ROWS = {row.name: row for row in (*_FOURQ, *_X25519, *_OTHERS)}


def rows_for(function: str) -> list[Row]:
    """Those that a shipped image allows. A function that takes no secret has none."""
    named = (x for x in ROWS.values() if x.subject.function == function and not x.off)
    rows, subject = [replace(row, feature="") for row in named], Unmasked(function)
    takes_secret = any(x.secret and x.is_input for x in subject.operation.parameters)
    if not takes_secret or any(Test.key in row.tests for row in rows):
        return rows
    summary, reason = "unprotected", _UNPROTECTED
    if subject.operation.is_random:
        summary, reason = "protected", "it is given its secret whole, or hashes it with no mask"
    return [*rows, Row(function, summary, subject, (Test.key,), "", reason, traces=UNMASKED_TRACES)]


def with_tests(rows: Iterable[Row], tests: Iterable[Test]) -> list[Row]:
    """If tests are given, each row keeps only those, and goes if it has none of them."""
    wanted = set(tests) or set(Test)
    cut = (replace(row, tests=tuple(x for x in row.tests if x in wanted)) for row in rows)
    return [row for row in cut if row.tests]
