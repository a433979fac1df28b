"""`limbsmith tune`."""

from __future__ import annotations

import shlex
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from limbsmith.commands.options import AnyPrime, Config, Sets, Target, console, parse_sets
from limbsmith.generating import Request

PROGRESS_SECONDS = 3


def tune(
    target: Target,
    kernel: Annotated[str | None, typer.Option(help="Tune this kernel alone.")] = None,
    seconds: Annotated[
        float | None,
        typer.Option(min=0.1, help="Stop searching after this long: 60 with no --steps."),
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Stop after this many candidates.")
    ] = None,
    seed: Annotated[int, typer.Option(help="With --steps, repeats a run exactly.")] = 0,
    out: Annotated[Path, typer.Option(help="The schedule to write.")] = Path("schedule.toml"),
    max_flash: Annotated[
        int | None, typer.Option(min=1, help="Bytes, for all the kernels and tables.")
    ] = None,
    max_stack: Annotated[
        int | None, typer.Option(min=1, help="Bytes, for any kernel with its callees.")
    ] = None,
    prime: AnyPrime = None,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Search for a faster schedule, verify it, and write it. Ctrl-C keeps the best so far."""
    from limbsmith import tune as tuner
    from limbsmith.search import Score

    limits = tuner.Limits(steps, seconds or (None if steps else 60), max_flash, max_stack)
    request, shown = Request(target, parse_sets(sets), config, prime), 0.0

    def report(done: int, score: Score) -> None:
        nonlocal shown
        if time.monotonic() - shown > PROGRESS_SECONDS:
            shown = time.monotonic()
            print(f"step {done}: {score.cycles:,} cycles, {score.size:,} B", file=sys.stderr)

    outcome = tuner.tune(request, kernel, out, limits, seed, report)
    before, after = outcome.before, outcome.after
    console.print(
        f"After {outcome.steps} steps: {before.cycles:,} → {after.cycles:,} cycles, "
        f"{before.size:,} → {after.size:,} B of flash."
    )
    if outcome.written:
        console.print(
            f"Verified in the emulator. Use it with --set schedule={shlex.quote(str(out))}"
        )
    else:
        console.print(f"{out} holds a better schedule already, and is left as it is.")
