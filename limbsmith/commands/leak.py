"""`limbsmith leak`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from generator.errors import InputError
from limbsmith.commands.campaigns import CORES, Jobs, Progress, Scheduler
from limbsmith.commands.options import (
    Compiled,
    Compiler,
    Config,
    Sets,
    Target,
    command_line,
    console,
    parse_sets,
)
from limbsmith.generating import Request
from verify.lab.terms import Model, Test

MIN_TRACES, MAX_TRACES = 16, 100_000_000  # the sums stay exact in a double up to there
MAX_NOISE = 500


def leak(
    experiments: Annotated[
        list[str] | None,
        typer.Argument(
            show_default="fourq", help="A table (fourq, x25519), or rows such as fourq-all."
        ),
    ] = None,
    target: Target = "cortex-m4",
    out: Annotated[Path, typer.Option(help="The report's folder.")] = Path("leakage"),
    model: Annotated[Model, typer.Option(help="Hamming weight or distance.")] = Model.hw,
    test: Annotated[
        list[Test] | None, typer.Option(help="Only this test of each row. Repeat at will.")
    ] = None,
    traces: Annotated[
        int | None,
        typer.Option(min=MIN_TRACES, max=MAX_TRACES, help="For each test, in place of the row's."),
    ] = None,
    noise: Annotated[
        float, typer.Option(min=0, max=MAX_NOISE, help="Gaussian: its standard deviation in bits.")
    ] = 0,
    seed: Annotated[int, typer.Option(help="Draws another key, and other traces.")] = 0,
    jobs: Jobs = CORES,
    scheduler: Scheduler = None,
    export: Annotated[
        Path | None, typer.Option(help="Instead, write one test's traces to a .npy or .trs file.")
    ] = None,
    config: Config = None,
    sets: Sets = None,
    compiler: Compiled = Compiler.clang,
) -> None:
    """Simulate power traces, and run TVLA and CPA on them. The same command resumes a run."""
    from limbsmith import leakage, leakage_report
    from limbsmith.reports import require_report_folder
    from verify.lab.campaign import open_campaign
    from verify.lab.experiments import Conditions, choose_rows
    from verify.lab.export import SIMULATED

    rows = choose_rows(experiments or ["fourq"], test or [])
    request = Request(target, parse_sets(sets), config)
    request.resolve()
    conditions = Conditions(model, noise, traces, seed, compiler.value)
    if export:
        if scheduler:
            raise InputError("--export records on this machine, so it takes no --scheduler")
        written = leakage.export(export, request, conditions, rows, Progress())
        console.print(f"Wrote {' and '.join(map(str, written))}. {SIMULATED}")
        return
    require_report_folder(out, "a leakage report", leakage_report.RESULTS)
    with open_campaign(out, jobs, scheduler, Progress()) as campaign:
        laboratories, findings = leakage.laboratories(request, conditions, rows), []
        console.print(f"{target}, {conditions.model.meaning}. {SIMULATED}")
        for row in rows:
            for finding in laboratories[row.subject.feature].run(campaign, row):
                findings.append(finding)
                console.print(leakage_report.line(finding), style="" if finding.passed else "red")
        report = leakage_report.write_report(out, command_line(), laboratories, findings)
        campaign.forget()
    failed = sum(not finding.passed for finding in findings)
    console.print(f"{len(findings) - failed} as expected, {failed} not. See {report}")
    if failed:
        raise typer.Exit(1)
