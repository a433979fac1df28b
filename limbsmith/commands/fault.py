"""`limbsmith fault`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from generator.errors import InputError
from limbsmith.commands.campaigns import CORES, Jobs, Progress, Scheduler
from limbsmith.commands.options import (
    Cflags,
    Compiled,
    Compiler,
    Config,
    Sets,
    Target,
    command_line,
    console,
    parse_cflags,
    parse_sets,
)
from limbsmith.generating import Request

INJECTIONS, CONTROL_INJECTIONS = 100_000, 6000
MIN_INJECTIONS, MAX_INJECTIONS = 16, 1_000_000


def fault(
    functions: Annotated[
        list[str] | None,
        typer.Argument(
            show_default="every protected one", help="Such as x25519_static, or plain x25519."
        ),
    ] = None,
    target: Target = "cortex-m4",
    out: Annotated[Path, typer.Option(help="The report's folder.")] = Path("faults"),
    injections: Annotated[
        int,
        typer.Option(
            min=MIN_INJECTIONS,
            max=MAX_INJECTIONS,
            help=f"For each function. A control that is not named gets {CONTROL_INJECTIONS:,}.",
        ),
    ] = INJECTIONS,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32, help="Draws other keys, and other faults.")
    ] = 0,
    jobs: Jobs = CORES,
    scheduler: Scheduler = None,
    config: Config = None,
    sets: Sets = None,
    compiler: Compiled = Compiler.clang,
    cflags: Cflags = "",
) -> None:
    """Simulate single faults, and sort their outcomes. The same command resumes a run."""
    from limbsmith import faults
    from limbsmith.reports import require_report_folder
    from verify.lab.campaign import open_campaign
    from verify.lab.faults.subjects import SUBJECTS, find_subject, with_controls

    request = Request(target, parse_sets(sets), config)
    chip, settings = request.resolve()[:2]
    if chip.isa != "armv7em":
        raise InputError(f"faults are simulated only on cortex-m4 and cortex-m4f, not on {target}")
    named = [find_subject(name, settings.prefix) for name in functions or []]
    named = named or [subject for subject in SUBJECTS.values() if subject.control]
    require_report_folder(out, "a fault report", faults.RESULTS)
    console.print(f"{target}. {faults.SIMULATED}")
    with open_campaign(out, jobs, scheduler, Progress()) as campaign:
        study = faults.Study(request, compiler.value, seed, parse_cflags(cflags))
        for subject in with_controls(named):
            count = injections if subject in named else CONTROL_INJECTIONS
            finding = study.run(campaign, subject, count)
            console.print(study.summary(finding), style="" if study.passed(finding) else "red")
        report = study.write_report(out, command_line())
        campaign.forget()
    failed = sum(not study.passed(finding) for finding in study.findings.values())
    console.print(f"{len(study.findings) - failed} as expected, {failed} not. See {report}")
    if failed:
        raise typer.Exit(1)
