"""The rows of the published tables, and what it takes to run one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from generator.errors import InputError
from generator.library import Library
from generator.user_input import unknown
from verify.lab import subjects
from verify.lab.campaign import Campaign
from verify.lab.cpa import CpaResult, run_cpa
from verify.lab.recording import Device, Recording
from verify.lab.source import DEBUG_FLAG, GAP, Sources
from verify.lab.subjects import ADDRESSES, BLINDING, PROJECTIVE, SCALAR, SCALAR_BLINDING, Subject
from verify.lab.terms import Model, Test
from verify.lab.tvla import Leak, TvlaResult, run_tvla
from verify.toolchain import Compiler, Objects

# A control has at most this many traces. With the random bytes held, a key reaches FourQ's
# window only through carries, so that control needs more than the others.
CONTROL_TRACES, WEAK_CONTROL_TRACES = 1000, 5000
Result = TvlaResult | CpaResult


@dataclass(frozen=True)
class Row:
    name: str
    summary: str
    subject: Subject
    tests: tuple[Test, ...]
    published: str = ""
    should_leak: bool = False
    off: tuple[str, ...] = ()
    windowed: bool = False
    traces: int = 5000  # of both groups together


_TVLA, _POINT, _KEY = (Test.point, Test.key), (Test.point, Test.cpa), (Test.key, Test.cpa)


def _window(name: str, summary: str, tests: tuple[Test, ...], published: str, *on: str) -> Row:
    off = tuple(switch for switch in (SCALAR, BLINDING, PROJECTIVE) if switch not in on)
    subject = subjects.FOURQ_PROTECTED
    return Row(f"fourq-{name}", summary, subject, tests, published, not on, off, windowed=True)


_HOLDS = "no leak; CPA fails"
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
    Row("fourq-whole", "every countermeasure", subjects.FOURQ_PROTECTED, _TVLA),
)
_STATIC = Row(
    "x25519-static",
    "the static form",
    subjects.STATIC,
    _TVLA,
    "no leak but the input and the output",
    traces=4000,
)
_SWAP = replace(_STATIC, tests=(Test.key,), windowed=True)
_X25519 = (
    Row(
        "x25519-plain",
        "unprotected",
        subjects.X25519,
        _TVLA,
        "t = 71 (point), 65 (key)",
        should_leak=True,
        traces=2000,
    ),
    replace(
        _STATIC,
        name="x25519-ephemeral",
        summary="the ephemeral form",
        subject=subjects.EPHEMERAL,
        published="t = 19 (point), 15 (key)",
        should_leak=True,
    ),
    _STATIC,
    replace(
        _SWAP,
        name="x25519-swap-open",
        summary="static, without scalar blinding or address randomisation",
        published="the swap bit leaks, t = 12.5",
        should_leak=True,
        off=(SCALAR_BLINDING, ADDRESSES),
    ),
    replace(
        _SWAP,
        name="x25519-swap-masked",
        summary="static, without scalar blinding",
        published="the swap bit does not leak",
        off=(SCALAR_BLINDING,),
    ),
)
_OTHERS = (Row("fourq-plain", "unprotected", subjects.FOURQ, _TVLA, should_leak=True, traces=2000),)
TABLES = {"fourq": _FOURQ, "x25519": _X25519}
ROWS = {row.name: row for row in (*_FOURQ, *_X25519, *_OTHERS)}


def choose_rows(names: Iterable[str], tests: Iterable[Test] = ()) -> list[Row]:
    """The names are those of rows or of tables. If tests are given, rows keep only those."""
    known, wanted = TABLES | {name: (row,) for name, row in ROWS.items()}, set(tests) or set(Test)
    chosen: list[Row] = []
    for name in names:
        if name not in known:
            raise InputError(unknown("experiment", name, known))
        cut = [replace(x, tests=tuple(t for t in x.tests if t in wanted)) for x in known[name]]
        if not any(row.tests for row in cut):
            raise InputError(f"{name} has no such test: it has {', '.join(known[name][0].tests)}")
        chosen += (row for row in cut if row.tests)
    return list(dict.fromkeys(chosen))


@dataclass(frozen=True)
class Conditions:
    model: Model = Model.hw
    noise: float = 0
    traces: int | None = None  # in place of each row's own number
    seed: int = 0
    compiler: Compiler = "clang"


@dataclass(frozen=True)
class Finding:
    row: Row
    result: Result
    leaks: list[Leak]  # TVLA's, those in the public regions included
    control: Result | None  # a row that should leak is its own

    @property
    def name(self) -> str:
        return f"{self.row.name}-{self.result.recording.test}"

    @property
    def control_failed(self) -> bool:
        return self.control is not None and not self.control.leaks

    @property
    def passed(self) -> bool:
        return self.result.leaks == self.row.should_leak and not self.control_failed


class Laboratory:
    """One library, and its evaluation builds."""

    def __init__(self, library: Library, conditions: Conditions) -> None:
        self.library, self.conditions = library, conditions
        self._objects: dict[tuple[str, ...], Objects] = {}
        self._devices: dict[tuple[Subject, tuple[str, ...]], Device] = {}

    def device(self, row: Row) -> Device:
        library, prefix, key = self.library, self.library.settings.prefix, (row.subject, row.off)
        if row.off not in self._objects:
            macros = ("EVALUATION", *(f"NO_{switch}" for switch in row.off))
            flags = [DEBUG_FLAG, *(f"-D{prefix.upper()}_{macro}" for macro in macros)]
            compiler = self.conditions.compiler
            self._objects[row.off] = Objects(library.target, library.files, compiler, flags)
        if key not in self._devices:
            image = self._objects[row.off].link(map(library.symbol, row.subject.roots), GAP)
            self._devices[key] = Device(row.subject, image, prefix, row.off, self.conditions.seed)
        return self._devices[key]

    def recording(self, row: Row, test: Test) -> Recording:
        device, given = self.device(row), self.conditions
        span = device.marked("window")[0] if row.windowed else range(len(device.path))
        return Recording(device, span, test, given.traces or row.traces, given.model, given.noise)

    def run(self, campaign: Campaign, row: Row) -> Iterator[Finding]:
        sources = None
        for test in row.tests:
            recording, title = self.recording(row, test), f"{row.name}, {test.label}"
            run = run_cpa if test is Test.cpa else run_tvla
            most = WEAK_CONTROL_TRACES if row.windowed and test is Test.key else CONTROL_TRACES
            held = replace(recording, held=True, traces=min(recording.traces, most))
            control = None if row.should_leak else run(campaign, f"{title}, control", held)
            result, leaks = run(campaign, title, recording), []
            if isinstance(result, TvlaResult) and result.confirmed.any():
                sources = sources or Sources(recording.device.image, self.library.files)
                leaks = result.name_leaks(sources)
            yield Finding(row, result, leaks, control)
