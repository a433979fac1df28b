"""What `limbsmith leak` builds and writes: its libraries, its report and its exports."""

from __future__ import annotations

import csv
import io
import json
import math
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from generator import VERSION
from generator.errors import InputError
from generator.sources import render
from limbsmith import leakage_plots
from limbsmith.folder import MANIFEST, require_writable, write_folder
from limbsmith.generating import Request
from verify.lab.cpa import GUESSES, CpaResult
from verify.lab.experiments import Conditions, Finding, Laboratory, Result, Row
from verify.lab.export import MAX_BYTES, SIMULATED, WRITERS, companion, traces_of
from verify.lab.tvla import Leak

RESULTS, REPORT, RESULTS_VERSION = "leakage.json", "report.md", 1
SHOWN = 12  # leaking instructions in the report, for each test


def laboratories(
    request: Request, conditions: Conditions, rows: Sequence[Row]
) -> dict[str, Laboratory]:
    """By feature. Each library has just the one that its rows need, so that small chips hold it."""
    request.resolve()
    return {
        feature: Laboratory(
            replace(request, settings={**request.settings, "features": feature}).library(),
            conditions,
        )
        for feature in dict.fromkeys(row.subject.feature for row in rows)
    }


def require_report_folder(folder: Path) -> None:
    """Writing a report would remove the files of a library, or of another command's report."""
    require_writable(folder / REPORT)
    ours, ran = (folder / MANIFEST).exists(), (folder / RESULTS).exists()
    if ours != ran or (not ours and (folder / REPORT).exists()):
        raise InputError(f"{folder} holds something other than a leakage report: choose another")


def _magnitude(t: float) -> str:
    return "∞" if math.isinf(t) else f"{t:,.1f}"


def outcome(result: Result) -> str:
    if isinstance(result, CpaResult):
        verdict = "digit recovered" if result.leaks else "CPA fails"
        return f"{verdict}: rank {result.ranks[-1]} of {GUESSES}, ρ = {result.rho:.2f}"
    verdict = f"{result.leaking:,} samples leak" if result.leaks else "no leak"
    doubts = f", {result.unconfirmed:,} unconfirmed" * (result.unconfirmed and not result.leaks)
    return f"{verdict}: peak t = {_magnitude(result.peak)}, limit {result.threshold:.1f}{doubts}"


def line(finding: Finding) -> str:
    text = f"  {'ok  ' if finding.passed else 'FAIL'}  {finding.name:<26} {outcome(finding.result)}"
    return text + "; its control finds nothing, so this does not count" * finding.control_failed


def _leak_table(leaks: Sequence[Leak]) -> str:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    columns = "region address function instruction line statement callers peak_t samples"
    writer.writerow(columns.split())
    for leak in leaks:
        site, samples = leak.site, " ".join(map(str, leak.samples))
        callers = " > ".join(f"{call.function} {call.line}" for call in leak.callers)
        place = f"{site.address:#x}", site.function, site.instruction, site.line, site.statement
        writer.writerow([leak.region, *place, callers, f"{leak.peak:.1f}", samples])
    return text.getvalue()


def _figures(result: Result) -> dict[str, object]:
    recording = result.recording
    common = {"traces": recording.traces, "samples": len(recording.span), "leaks": result.leaks}
    if isinstance(result, CpaResult):
        series = result.counts, result.ranks, result.rhos[:, result.right].round(6)
        curve = dict(zip(("traces", "rank", "rho"), (x.tolist() for x in series), strict=True))
        return {**common, "rank": curve["rank"][-1], "rho": curve["rho"][-1], "curve": curve}
    return {
        **common,
        "threshold": round(result.threshold, 3),
        "peak_t": None if math.isinf(result.peak) else round(result.peak, 3),
        "leaking_samples": result.leaking,
        "unconfirmed_samples": result.unconfirmed,
        "left_out": [[name, part.start, part.stop] for name, part in result.regions],
    }


def _results(laboratory: Laboratory, findings: Sequence[Finding]) -> str:
    tests = [
        {
            "row": finding.row.name,
            "test": finding.result.recording.test,
            "as_expected": finding.passed,
            **_figures(finding.result),
            "control": finding.control and _figures(finding.control),
        }
        for finding in findings
    ]
    given = laboratory.conditions
    facts = {"version": RESULTS_VERSION, "limbsmith": VERSION, "note": SIMULATED}
    facts |= {"target": laboratory.library.target.name, "compiler": given.compiler}
    facts |= {"model": given.model, "noise": given.noise, "seed": given.seed, "tests": tests}
    return json.dumps(facts, indent=1) + "\n"


def _worst(finding: Finding) -> list[Leak]:
    """The strongest of each function and statement, so that one product does not fill the list."""
    judged = sorted((leak for leak in finding.leaks if not leak.region), key=lambda x: -x.peak)
    firsts: dict[object, Leak] = {}
    for leak in judged:
        firsts.setdefault((leak.site.function, leak.site.statement), leak)
    return list(firsts.values())[:SHOWN]


def write_report(
    folder: Path, command: str, built: Mapping[str, Laboratory], findings: Sequence[Finding]
) -> Path:
    first = next(iter(built.values()))
    page = render(
        "leakage.md",
        command=" ".join(command.replace("`", "'").split()),
        version=VERSION,
        simulated=SIMULATED,
        built=built,
        laboratory=first,
        findings=findings,
        outcome=outcome,
        worst=_worst,
        magnitude=_magnitude,
    )
    files = {RESULTS: _results(first, findings), REPORT: page}
    for finding in findings:
        files[f"{finding.name}.svg"] = leakage_plots.svg(leakage_plots.plot(finding))
        if finding.leaks:
            files[f"{finding.name}.csv"] = _leak_table(finding.leaks)
    for feature, laboratory in built.items():
        sources = {
            Path(x).name: text for x, text in laboratory.library.files.items() if "src/" in x
        }
        files |= {f"{feature}/{name}": text for name, text in sources.items()}
    write_folder(folder, files)
    return folder / REPORT


def export(
    path: Path,
    request: Request,
    conditions: Conditions,
    rows: Sequence[Row],
    progress: Callable[[str, int, int], None],
) -> list[Path]:
    if path.suffix not in WRITERS:
        raise InputError(f"--export takes a file whose name ends in {' or '.join(WRITERS)}")
    if len(rows) > 1 or len(rows[0].tests) > 1:
        raise InputError("--export writes one test of one row, such as: fourq-all --test point")
    files = [companion(path), path] if path.suffix == ".npy" else [path]
    for file in files:
        if file.exists() or file.is_symlink():
            raise InputError(f"{file} exists: move it away, or choose another name")
    require_writable(path)
    [row], [laboratory] = rows, laboratories(request, conditions, rows).values()
    recording = laboratory.recording(row, row.tests[0])
    if (size := 2 * recording.traces * len(recording.span)) > MAX_BYTES:
        raise InputError(f"that is {size / 2**30:,.1f} GiB, and the limit is {MAX_BYTES >> 30}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if size > shutil.disk_usage(path.parent).free:
            raise InputError(f"that is {size >> 20:,} MiB, and {path.parent} has less room")
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".limbsmith-") as staging:
            traces = traces_of(recording, partial(progress, row.name))
            WRITERS[path.suffix](Path(staging) / path.name, recording, traces)
            return [(Path(staging) / file.name).replace(file) for file in files]
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
