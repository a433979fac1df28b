"""`limbsmith leak`."""

import math
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from limbsmith.generator.errors import InputError
from limbsmith.verify.lab.terms import Model, Test
from . import options
from .campaigns import CORES, DEFAULT_TARGET, Jobs, Progress, Scheduler, conduct
from .options import Compiler, console, parse_cflags, path_option, request_for

MIN_TRACES, MAX_TRACES = 16, 100_000_000  # the sums stay exact in a double up to there
MAX_NOISE = 500


def leak(
    experiments: Annotated[
        list[str] | None,
        typer.Argument(
            show_default="the first table; with --elf, functions",
            help="A table or a row of docs/leakage.md, a C function, or all `functions`.",
        ),
    ] = None,
    target: options.Target = None,
    out: Annotated[Path, path_option("The report's folder.")] = Path("leakage"),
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
        Path | None, path_option("Instead, write one test's traces to a .npy or .trs file.")
    ] = None,
    config: options.Config = None,
    sets: options.Sets = None,
    compiler: options.Compiled = Compiler.clang,
    cflags: options.Cflags = "",
    elf: options.Elf = None,
    stubs: options.Stubs = None,
) -> None:
    """Simulate power traces, and run TVLA and CPA on them. The same command resumes a run."""
    from limbsmith.verify.lab.leakage.laboratory import Acquisition
    from ..labs import leakage_report, leakage_study, leakage_words
    from ..labs.evidence import Origin

    if math.isnan(noise):
        raise InputError("--noise takes a number")
    if export and scheduler:
        raise InputError("--export records on this machine, so it takes no --scheduler")
    request = request_for(target, sets, config, default=DEFAULT_TARGET)
    origin = Origin(request, compiler.value, parse_cflags(cflags), elf, tuple(stubs or ()))
    conditions = Acquisition(model, noise, traces, seed)
    study = leakage_study.LeakageStudy(origin, conditions, experiments or [], test or [])
    if export:
        written = leakage_study.export(export, study, Progress())
        console.print(f"Wrote {' and '.join(map(str, written))}. {study.note}")
    else:
        write_report = partial(leakage_report.write_report, study)
        conduct(study, leakage_words.lines, write_report, out, jobs, scheduler)
