"""What `limbsmith fault` builds and writes: its libraries and its report."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from generator import VERSION
from generator.library import Library
from generator.sources import render
from limbsmith.folder import write_folder
from limbsmith.generating import Request
from limbsmith.reports import REPORT, as_code, csv_text, place
from verify.lab.campaign import Campaign
from verify.lab.faults.laboratory import Exploit, Finding, Laboratory
from verify.lab.faults.model import Outcome, Verdict
from verify.lab.faults.subjects import Subject
from verify.toolchain import Compiler

RESULTS, RESULTS_VERSION = "faults.json", 1
SIMULATED = "These faults are simulated. They say nothing of how a particular chip fails."
PRINTED, SHOWN = 10, 40  # exploitable instructions of a subject: on the console, and in the report


def _examples(finding: Finding) -> list[Exploit]:
    """The first for each instruction and verdict."""
    firsts: dict[object, Exploit] = {}
    for exploit in finding.exploits:
        firsts.setdefault((exploit.site.address, exploit.verdict), exploit)
    return list(firsts.values())


def _table(exploits: Sequence[Exploit]) -> str:
    rows = [
        {
            "reason": x.verdict.reason,
            "scene": x.scene,
            "executed": x.injection.at,
            "fault": str(x.injection),
            **place(x.site, x.callers),
        }
        for x in exploits
    ]
    return csv_text(rows)


class Study:
    """The campaigns of one command. Each library has just the features that its subjects need."""

    def __init__(
        self, request: Request, compiler: Compiler, seed: int, flags: Sequence[str] = ()
    ) -> None:
        self.request, self.compiler, self.seed, self.flags = request, compiler, seed, flags
        self.findings: dict[str, Finding] = {}
        self.library, self.laboratory = cache(self._library), cache(self._laboratory)

    def _library(self, features: str) -> Library:
        return self.request.with_settings(features=features).library()

    def _laboratory(self, subject: Subject) -> Laboratory:
        for earlier in (finding.subject for finding in self.findings.values()):
            if (earlier.features, earlier.caller) == (subject.features, subject.caller):
                return self.laboratory(earlier)
        return Laboratory(self.library(subject.features), self.compiler, subject.caller, self.flags)

    def run(self, campaign: Campaign, subject: Subject, count: int) -> Finding:
        finding = self.laboratory(subject).run(campaign, subject, count, self.seed)
        self.findings[subject.function] = finding
        return finding

    def passed(self, finding: Finding) -> bool:
        """A result counts only beside its control's."""
        control = self.findings.get(finding.subject.control, finding)
        return finding.as_expected and control.as_expected

    def summary(self, finding: Finding) -> str:
        counts = ", ".join(f"{n:,} {outcome}" for outcome, n in finding.outcomes.items())
        name = finding.symbol + " (control)" * (not finding.subject.control)
        lines = [f"  {'ok  ' if self.passed(finding) else 'FAIL'}  {name}: {counts}"]
        if finding.as_expected and not self.passed(finding):
            lines[0] += "; its control finds nothing, so this does not count"
        for x in _examples(finding)[: PRINTED * bool(finding.subject.control)]:
            where = f"{x.site.function}, {x.site.instruction}, {x.site.line}"
            lines.append(f"          {x.injection} at {where}: {x.verdict.reason}")
        return "\n".join(lines)

    def _results(self) -> str:
        subjects = [
            {
                "function": x.symbol,
                "control": x.subject.control or None,
                "as_expected": self.passed(x),
                "image": x.digest,
                "injections": len(x.plan.rows),
                "instructions": {"tried": x.tried, "of": x.plan.instructions},
                "control_faults": dict(zip(("tried", "of"), x.plan.control, strict=True)),
                "outcomes": x.outcomes,
                "reasons": {v.reason: x.verdicts[v] for v in Verdict if x.verdicts[v]},
            }
            for x in self.findings.values()
        ]
        facts = {"version": RESULTS_VERSION, "limbsmith": VERSION, "note": SIMULATED}
        facts |= {"target": self.request.target, "compiler": self.compiler, "seed": self.seed}
        return json.dumps(facts | {"subjects": subjects}, indent=1) + "\n"

    def write_report(self, folder: Path, command: str) -> Path:
        page = render(
            "faults.md",
            command=as_code(command),
            version=VERSION,
            simulated=SIMULATED,
            study=self,
            outcomes=Outcome,
            verdicts=Verdict,
            examples=_examples,
            shown=SHOWN,
        )
        files = {RESULTS: self._results(), REPORT: page}
        for name, finding in self.findings.items():
            if finding.exploits:
                sources = self.laboratory(finding.subject).files.items()
                files[f"{name}.csv"] = _table(finding.exploits)
                files |= {
                    f"{name}/{Path(x).name}": text
                    for x, text in sources
                    if x.endswith((".c", ".h", ".S"))
                }
        write_folder(folder, files)
        return folder / REPORT
