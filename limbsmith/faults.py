"""What `limbsmith fault` builds and writes: its libraries and its report."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from generator import VERSION
from generator.errors import InputError
from generator.library import Library
from generator.sources import render
from limbsmith.folder import MANIFEST, require_writable, write_folder
from limbsmith.generating import Request
from verify.lab.campaign import Campaign
from verify.lab.faults.laboratory import Exploit, Finding, Laboratory
from verify.lab.faults.model import Outcome, Verdict
from verify.lab.faults.subjects import Subject
from verify.toolchain import Compiler

RESULTS, REPORT, RESULTS_VERSION = "faults.json", "report.md", 1
SIMULATED = "These faults are simulated. They say nothing of how a particular chip fails."
PRINTED, SHOWN = 10, 40  # exploitable instructions of a subject: on the console, and in the report


def require_report_folder(folder: Path) -> None:
    """Writing a report would remove the files of a library, or of another command's report."""
    require_writable(folder / REPORT)
    ours, ran = (folder / MANIFEST).exists(), (folder / RESULTS).exists()
    if ours != ran or (not ours and (folder / REPORT).exists()):
        raise InputError(f"{folder} holds something other than a fault report: choose another")


def _examples(finding: Finding) -> list[Exploit]:
    """The first for each instruction and verdict."""
    firsts: dict[object, Exploit] = {}
    for exploit in finding.exploits:
        firsts.setdefault((exploit.site.address, exploit.verdict), exploit)
    return list(firsts.values())


def _table(exploits: Sequence[Exploit]) -> str:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    columns = "reason scene executed fault address function instruction line statement callers"
    writer.writerow(columns.split())
    for x in exploits:
        callers = " > ".join(f"{call.function} {call.line}" for call in x.callers)
        site, fault = x.site, (x.verdict.reason, x.scene, x.injection.at, str(x.injection))
        place = f"{site.address:#x}", site.function, site.instruction, site.line, site.statement
        writer.writerow([*fault, *place, callers])
    return text.getvalue()


class Study:
    """The campaigns of one command. Each library has just the features that its subjects need."""

    def __init__(self, request: Request, compiler: Compiler, seed: int) -> None:
        self.request, self.compiler, self.seed = request, compiler, seed
        self.findings: dict[str, Finding] = {}
        self.library, self.laboratory = cache(self._library), cache(self._laboratory)

    def _library(self, features: str) -> Library:
        settings = {**self.request.settings, "features": features}
        return replace(self.request, settings=settings).library()

    def _laboratory(self, subject: Subject) -> Laboratory:
        for earlier in (finding.subject for finding in self.findings.values()):
            if (earlier.features, earlier.caller) == (subject.features, subject.caller):
                return self.laboratory(earlier)
        return Laboratory(self.library(subject.features), self.compiler, subject.caller)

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
            place = f"{x.site.function}, {x.site.instruction}, {x.site.line}"
            lines.append(f"          {x.injection} at {place}: {x.verdict.reason}")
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
            command=" ".join(command.replace("`", "'").split()),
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
