"""The options and the progress display of the commands that run campaigns."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from limbsmith.commands.options import INCONCLUSIVE, console
from limbsmith.generator.targets import MAIN_TARGETS
from limbsmith.verify.lab.terms import Standing

DEFAULT_TARGET = MAIN_TARGETS[0]
MAX_JOBS = 256
PROGRESS_SECONDS = 5
CORES = min(os.cpu_count() or 1, MAX_JOBS)

Jobs = Annotated[
    int,
    typer.Option(min=1, max=MAX_JOBS, show_default="one for each core", help="Processes to use."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler's workers instead.")
]


def conclude(standings: Sequence[Standing], left_out: Mapping[str, str], report: Path) -> None:
    """Prints the last lines, and exits with 1 after a failure, or else with 3 after too little."""
    for name, reason in left_out.items():
        console.print(f"left out: {name}: {reason}")
    counts = ", ".join(f"{standings.count(standing)} {standing}" for standing in Standing)
    console.print(f"{counts}, {len(left_out)} left out. See {report}")
    if Standing.FAILED in standings:
        raise typer.Exit(1)
    if Standing.INCONCLUSIVE in standings or not standings:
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
