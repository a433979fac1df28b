"""What `limbsmith leak` prints of each test, and the report that it writes."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from generator import VERSION
from generator.sources import render
from limbsmith.folder import write_folder
from limbsmith.leakage_plots import plot
from limbsmith.reports import REPORT, as_code, csv_text, place
from limbsmith.svg import svg
from verify.lab.cpa import GUESSES, CpaResult
from verify.lab.experiments import Finding, Laboratory, Result
from verify.lab.export import SIMULATED
from verify.lab.tvla import Leak

RESULTS, RESULTS_VERSION = "leakage.json", 1
SHOWN = 12  # leaking instructions in the report, for each test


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
    rows = [
        {
            "region": leak.region,
            **place(leak.site, leak.callers),
            "peak_t": f"{leak.peak:.1f}",
            "samples": " ".join(map(str, leak.samples)),
        }
        for leak in leaks
    ]
    return csv_text(rows)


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
        command=as_code(command),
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
        files[f"{finding.name}.svg"] = svg(plot(finding))
        if finding.leaks:
            files[f"{finding.name}.csv"] = _leak_table(finding.leaks)
    for feature, laboratory in built.items():
        for path, text in laboratory.library.files.items():
            if path.startswith("src/"):
                files[f"{feature}/{Path(path).name}"] = text
    write_folder(folder, files)
    return folder / REPORT
