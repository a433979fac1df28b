"""`limbsmith generate` and `limbsmith field`."""

from pathlib import Path
from typing import Annotated

import typer

from limbsmith.generator.library import collector_paused
from ..generating import Request
from .options import Config, Kernels, Out, Sets, Target, console, request_for


@collector_paused()
def _write(request: Request, out: Path) -> None:
    library = request.write(out)
    console.print(f"Wrote {len(library.files)} files for {request.target} to {out}")
    if library.prime:
        console.print(f"Representation: {library.prime.explain(library.traits)}.")
    if library.measured:
        console.print(f"The fastest that fits takes {library.footprint}.")
    elif library.settings.profile != request.resolve()[1].profile:
        console.print(f"To fit the chip, it has profile={library.settings.profile}.")


def generate(
    out: Out,
    target: Target = None,
    kernels: Kernels = None,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Write a self-contained C and assembly library."""
    _write(request_for(target, sets, config, kernels=kernels), out)


def field(
    prime: Annotated[
        str,
        typer.Option(help="Any prime of 64 to 521 bits: decimal, hexadecimal, or as in 2^130-5."),
    ],
    out: Out,
    target: Target = None,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Write field arithmetic for your own prime."""
    _write(request_for(target, sets, config, prime), out)
