"""`limbsmith fault`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from limbsmith.commands.campaigns import CORES, Jobs, Progress, Scheduler, conclude
from limbsmith.commands.options import (
    Cflags,
    Compiler,
    Config,
    Elf,
    Sets,
    Stubs,
    Target,
    console,
    parse_cflags,
    path_option,
    request_for,
    require_one_origin,
)
from limbsmith.generator.errors import InputError
from limbsmith.verify.lab.terms import Standing

MIN_INJECTIONS, MAX_INJECTIONS = 16, 1_000_000


def fault(
    functions: Annotated[
        list[str] | None,
        typer.Argument(
            show_default="every protected one", help="Such as x25519_static, or plain x25519."
        ),
    ] = None,
    target: Target = None,
    out: Annotated[Path, path_option("The report's folder.")] = Path("faults"),
    injections: Annotated[
        int | None,
        typer.Option(
            min=MIN_INJECTIONS,
            max=MAX_INJECTIONS,
            show_default="enough for every instruction and the control list",
            help="For each function.",
        ),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Only the control list: it finds, but cannot pass.")
    ] = False,
    matrix: Annotated[
        bool,
        typer.Option("--matrix", help="GCC and Clang at -O0, -O1, -Os, -O2, -O3 and -Os -flto."),
    ] = False,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32, help="Draws other keys, and other faults.")
    ] = 0,
    jobs: Jobs = CORES,
    scheduler: Scheduler = None,
    config: Config = None,
    sets: Sets = None,
    compiler: Annotated[
        Compiler | None,
        typer.Option(
            show_default="clang, or both for --matrix",
            help="The bundled Clang at -Os, or your GCC at -O2.",
        ),
    ] = None,
    cflags: Cflags = "",
    elf: Elf = None,
    stubs: Stubs = None,
) -> None:
    """Simulate single faults, and sort their outcomes. The same command resumes a run."""
    from limbsmith import faults
    from limbsmith.reports import faults as fault_report
    from limbsmith.reports.evidence import Origin, require_report_folder
    from limbsmith.verify.lab.campaign import open_campaign
    from limbsmith.verify.lab.faults.subjects import find_subject

    request = request_for(target, sets, config, default="cortex-m4")
    chip, settings = request.resolve()[:2]
    if chip.isa != "armv7em":
        raise InputError(
            f"faults are simulated only on cortex-m4 and cortex-m4f, not on {request.target}"
        )
    if elf and (matrix or compiler):
        raise InputError("--elf checks the image as it is, so it takes no --matrix or --compiler")
    if quick and injections:
        raise InputError("--quick runs the whole control list, so it takes no --injections")
    named = [find_subject(name, settings.prefix) for name in functions or []]
    usual = faults.Build((compiler or Compiler.clang).value)
    chosen = None if matrix and not compiler else usual.compiler
    builds = faults.matrix(chosen) if matrix else [usual]
    require_one_origin(elf, cflags, stubs)
    origin = Origin(request, chosen, parse_cflags(cflags), elf, tuple(stubs or ()))
    require_report_folder(out, "a fault report", fault_report.RESULTS)
    study = faults.Study(origin, seed, "control list" if quick else injections or "full")
    subjects = study.subjects(named)

    console.print(f"{request.target}. {fault_report.SIMULATED}")
    words = ["fault", *(subject.function for subject in named), f"--seed={seed}"]
    words += [f"--injections={injections}"] * bool(injections)
    words += ["--quick"] * quick + ["--matrix"] * matrix
    with open_campaign(out, jobs, scheduler, Progress()) as campaign:
        for entry in study.run(campaign, subjects, builds):
            style = "red" if entry.standing is Standing.FAILED else ""
            console.print(fault_report.summary(study, entry), style=style)
        report = fault_report.write_report(study, out, words)
        campaign.forget()
    for symbol, reason in study.left_out.items():
        console.print(f"  left out: {symbol}: {reason}")
    standings = [entry.standing for entry in study.entries]
    conclude(standings + [Standing.INCONCLUSIVE] * study.unchecked, len(study.left_out), report)
