"""What the commands that run campaigns share: their options, their course and their progress."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from limbsmith.generator.targets import MAIN_TARGETS
from limbsmith.verify.lab.terms import Standing
from ..folder import require_folder, require_replaceable
from .options import INCONCLUSIVE, console

if TYPE_CHECKING:
    from ..labs.evidence import Finding, Study

DEFAULT_TARGET = MAIN_TARGETS[0]
MAX_JOBS = 256
PROGRESS_SECONDS = 5
CORES = min(os.cpu_count() or 1, MAX_JOBS)
_STYLES = {Standing.EXPECTED: "", Standing.FAILED: "red", Standing.INCONCLUSIVE: "yellow"}

Jobs = Annotated[
    int,
    typer.Option(min=1, max=MAX_JOBS, show_default="one for each core", help="Processes to use."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler's workers instead.")
]


def conduct(
    study: Study[Finding],
    summary: Callable[[Finding], str],
    write_report: Callable[[Path], None],
    out: Path,
    jobs: int,
    scheduler: str | None,
) -> None:
    """Runs a study. Exits with 1 after a failure, or else with 3 after too little."""
    from limbsmith.verify.lab.campaign import open_campaign
    from ..labs.evidence import REPORT

    require_folder(out, study.title, study.results)
    require_replaceable(out, study.results, REPORT)
    with open_campaign(out, jobs, scheduler, Progress()) as campaign:
        console.print(f"{study.heading}. {study.note}")
        for finding in study.run(campaign):
            console.print(summary(finding), style=_STYLES[finding.standing])
        write_report(out)
        campaign.forget()
    for name, reason in study.left_out.items():
        console.print(f"left out: {name}: {reason}")
    standings = study.standings
    counts = ", ".join(f"{count} {standing}" for standing, count in standings.items())
    console.print(f"{counts}, {len(study.left_out)} left out. See {out / REPORT}")
    if standings[Standing.FAILED]:
        raise typer.Exit(1)
    if standings[Standing.INCONCLUSIVE] or not standings.total():
        raise typer.Exit(INCONCLUSIVE)


class Progress:
    """A line on standard error every few seconds of a job, which suits a log as well."""

    def __init__(self) -> None:
        self._title, self._first, self._started, self._shown = "", 0, 0.0, 0.0

    def __call__(self, title: str, done: int, chunks: int) -> None:
        now = time.monotonic()
        if title != self._title:
            self._title, self._first, self._started, self._shown = title, done, now, now
            if done:
                print(f"{title}: resumed at {done / chunks:.0%}", file=sys.stderr)
        elif now - self._shown >= PROGRESS_SECONDS and self._first < done < chunks:
            self._shown = now
            left = round((now - self._started) / (done - self._first) * (chunks - done))
            print(f"{title}: {done / chunks:.0%}, {timedelta(seconds=left)} left", file=sys.stderr)
