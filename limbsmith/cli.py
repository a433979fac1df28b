"""The command line. Exit status: 0 good, 1 a check failed, 2 bad use or input."""

from __future__ import annotations

import gc
import sys
from typing import Annotated

import typer

import limbsmith
from generator.errors import GenerationError, InputError
from limbsmith.commands import bench, explain, fault, generate, leak, prove, targets, tune, verify
from verify.errors import Fault, ToolError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"limbsmith {limbsmith.__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Generates elliptic-curve assembly for microcontrollers, and checks it in emulators."""


for _command in (
    generate.generate,
    generate.field,
    verify.verify,
    prove.prove,
    bench.bench,
    tune.tune,
    explain.explain,
    leak.leak,
    fault.fault,
    targets.targets,
):
    app.command()(_command)


def main() -> None:
    gc.set_threshold(100_000)  # generating makes millions of objects, and few cycles of them
    try:
        app(prog_name="limbsmith")
    except (InputError, ToolError, OSError, Fault, GenerationError) as error:
        print(f"limbsmith: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, Fault | GenerationError) else 2)
