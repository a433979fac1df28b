"""The command line. Exit status: 0 good, 1 a check failed, 2 bad use or input, 3 inconclusive."""

from __future__ import annotations

import gc
import io
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import limbsmith
from limbsmith.commands import bench, explain, fault, generate, leak, prove, targets, tune, verify
from limbsmith.generator.errors import GenerationError, InputError
from limbsmith.generator.spelling import plain
from limbsmith.verify.errors import Fault, ToolError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"token_normalize_func": plain, "help_option_names": ["--help", "-h"]},
)


class _Command(TyperCommand):
    """It refuses a second value for an option that takes one, where Typer would drop the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            if given.count(option) > 1 and not (
                option.multiple or getattr(option, "is_flag", False)
            ):
                raise InputError(f"{option.opts[0]} is given more than once, and takes one value")
        return super().parse_args(ctx, args)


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
    app.command(cls=_Command)(_command)


def main() -> None:
    gc.set_threshold(100_000)  # generating makes millions of objects, and few cycles of them
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # its encoding may lack → and ≤
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="limbsmith")
    except (InputError, ToolError, OSError, Fault, GenerationError) as error:
        print(f"limbsmith: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, Fault | GenerationError) else 2)
