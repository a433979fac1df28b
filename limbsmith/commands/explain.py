"""`limbsmith explain`."""

from typing import Annotated

import typer

from .options import AnyPrime, Config, Kernels, Sets, Target, console, request_for


def explain(
    kernel: Annotated[str, typer.Argument(help="A kernel, or a public function for its profile.")],
    target: Target = None,
    prime: AnyPrime = None,
    kernels: Kernels = None,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Show where the cycles of a kernel or of a public function go."""
    from ..explaining import explanation

    library = request_for(target, sets, config, prime, kernels=kernels).library()
    lines, table = explanation(library, kernel)
    for line in lines:
        print(line)
    console.print(table, soft_wrap=False)
