"""The benchmark page: every figure, beside its peer's, and a plot of cycles against flash."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from matplotlib.figure import Figure as Canvas

from limbsmith.bench import Figure, figure, linked_size, measure, run_operation
from limbsmith.folder import require_writable, write_file
from limbsmith.generating import Request
from limbsmith.generator.configuration import PROFILES
from limbsmith.generator.curves.registry import FEATURES
from limbsmith.generator.errors import InputError, TooLarge
from limbsmith.generator.output.sources import render
from limbsmith.generator.pipeline import Memo
from limbsmith.generator.targets import MAIN_TARGETS, TARGETS
from limbsmith.reports.svg import svg
from limbsmith.verify.harness.firmware import Firmware
from limbsmith.verify.specs.fourq.ecdh import FUNCTIONS

MARK = "Written by limbsmith bench --page"
ROWS = {
    "fp_mul": "Fp multiplication",
    "fp_sqr": "Fp squaring",
    "fp2_mul": "Fp² multiplication",
    "fp2_sqr": "Fp² squaring",
    "fourq_mul_unchecked": "variable base, `ls_fourq_mul_unchecked`",
    "fourq_mul": "the same with a test of the subgroup, `ls_fourq_mul`",
    "fourq_mul_base": "fixed base, `ls_fourq_mul_base`",
    "fourq_ecdh64": "static exchange, `ls_fourq_ecdh64`",
    "fourq_ecdh": "static exchange, `ls_fourq_ecdh`",
    "ephemeral64": "ephemeral exchange, 64-byte keys",
    "ephemeral": "ephemeral exchange, 32-byte keys",
}
_COMPARED: dict[str, tuple[str, dict[str, object]]] = {
    "Cortex-M4, direct": ("cortex-m4", {"lookup": "direct"}),
    "Cortex-M4, scan": ("cortex-m4", {}),
    "Cortex-M4F, direct": ("cortex-m4f", {"lookup": "direct"}),
    "ATmega2560, direct": ("atmega2560", {}),
    "ATxmega256A3, direct (an ATmega core with the XMEGA's timing applied)": ("atxmega256a3", {}),
    "MSP430FR5969, direct, MPY32": ("msp430fr5969", {"lookup": "direct"}),
    "MSP430FR5969, direct, 16-bit multiplier": (
        "msp430fr5969",
        {"lookup": "direct", "multiplier": 16},
    ),
}


# Each is built by itself, since one feature's frames deepen the stack that all of them wipe.
_FEATURES = [name for name in FEATURES if name != "fourqlib-api"]
_VARIANTS: dict[str, list[dict[str, object]]] = {
    "cortex-m4": [
        {"features": "schnorrq", "lookup": "direct"},
        {"features": "fourq-protected", "randomize_table": "true"},
    ]
}


@dataclass(frozen=True)
class Build:
    target: str
    profile: str
    lookup: str
    figures: dict[str, Figure]


@dataclass(frozen=True)
class Job:
    """The rows of the FourQ paper, or with `operations` every public function."""

    request: Request
    operations: bool = False


def _paper_rows(firmware: Firmware) -> dict[str, Figure]:
    figures = {name: measure(firmware, name) for name in ROWS if "ephemeral" not in name}
    for size in "", "64":
        names = f"fourq_public_key{size}", f"fourq_ecdh{size}"
        key, exchange = measure(firmware, names[0]), figures[names[1]]
        name = f"ephemeral{size}"
        cycles, stack = key.cycles + exchange.cycles, max(key.stack, exchange.stack)
        figures[name] = figure(firmware, name, cycles, stack, linked_size(firmware, *names))
    return figures


def _operations(firmware: Firmware) -> dict[str, Figure]:
    """Key exchange has its rows among the paper's, and is here for its watchdog gap."""
    hooked, skipped = Firmware(firmware.library, hooked=True), {"self_test", *FUNCTIONS}
    return {
        name: replace(measure(firmware, name), watchdog_gap=run_operation(hooked, name).gap)
        for name in firmware.operations
        if name not in skipped or name == "fourq_ecdh"
    }


def _run(job: Job, memo: Memo) -> Build | None:
    """None stands for a library that does not fit its chip."""
    try:
        firmware = Firmware(job.request.library(memo))
    except TooLarge:
        return None
    figures = (_operations if job.operations else _paper_rows)(firmware)
    return Build(job.request.target, firmware.settings.profile, firmware.settings.lookup, figures)


def draw(builds: list[Build]) -> str:
    canvas = Canvas(figsize=(10, 3.4), layout="constrained")
    for axes, target in zip(canvas.subplots(1, len(MAIN_TARGETS)), MAIN_TARGETS, strict=True):
        own = [build for build in builds if build.target == target]
        points = [
            (b.figures["ephemeral"].flash / 1000, b.figures["ephemeral"].cycles / 1e6) for b in own
        ]
        axes.plot(*zip(*points, strict=True), "o-")
        for build, point in zip(own, points, strict=True):
            axes.annotate(
                build.profile, point, xytext=(-4, -13), textcoords="offset points", ha="right"
            )
        right, top = (max(values) for values in zip(*points, strict=True))
        axes.set(title=f"{target}, {own[0].lookup}", xlabel="flash, kB", ylabel="million cycles")
        axes.set(xlim=(0, 1.2 * right), ylim=(0, 1.15 * top))
        axes.grid(alpha=0.3)
    return svg(canvas, Creator=MARK)


def jobs_of(target: str) -> dict[tuple[str, str], Job]:
    """By the section of the page, and the title within it."""
    jobs = {
        ("compared", title): Job(Request(name, settings))
        for title, (name, settings) in _COMPARED.items()
        if name == target
    }
    if target not in MAIN_TARGETS:
        return jobs | {("profiles", target): Job(Request(target))}
    for profile in PROFILES:
        jobs["profiles", f"{target} {profile}"] = Job(Request(target, {"profile": profile}))
    alone: list[dict[str, object]] = [{"features": name} for name in _FEATURES]
    for settings in alone + _VARIANTS.get(target, []):
        title = " ".join(f"{key}={value}" for key, value in settings.items())
        jobs[target, title] = Job(Request(target, settings), operations=True)
    return jobs


Sections = dict[str, dict[str, Build | None]]


def measure_jobs(jobs: dict[tuple[str, str], Job], memo: Memo | None = None) -> Sections:
    """Of one chip."""
    sections: Sections = defaultdict(dict)
    memo = {} if memo is None else memo
    for (section, title), job in jobs.items():
        sections[section][title] = _run(job, memo)
    return sections


def page_text(measured: Iterable[Sections], plot: str) -> str:
    sections: Sections = defaultdict(dict)
    for name, builds in chain.from_iterable(map(dict.items, measured)):
        sections[name] |= builds
    tables, profiles = sections.pop("compared", {}), sections.pop("profiles", {}).values()
    values = {"tables": tables, "profiles": profiles, "chips": sections}
    return render("benchmarks.md", mark=MARK, rows=ROWS, plot=plot, **values)


def write_page(page: Path) -> None:
    if page.suffix != ".md":
        raise InputError(f"--page takes the name of a .md file, not {page}")
    for path in page, (plot := page.with_suffix(".svg")):
        if path.exists() and not (path.is_file() and MARK.encode() in path.read_bytes()[:2000]):
            raise InputError(f"{path} was not written by limbsmith: choose another name")
    require_writable(page)
    with ProcessPoolExecutor() as pool:
        measured = list(pool.map(measure_jobs, map(jobs_of, TARGETS)))
    profiles = [build for each in measured for build in each["profiles"].values() if build]
    write_file(plot, draw(profiles).encode())
    write_file(page, page_text(measured, plot.name).encode())
