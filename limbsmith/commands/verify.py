"""`limbsmith verify`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from generator.errors import InputError
from generator.targets import PORTABLE
from limbsmith.commands.options import (
    AnyPrime,
    AnyTarget,
    Compiled,
    Compiler,
    Config,
    Sets,
    console,
    exit_if_failed,
    firmwares,
    requests_for,
)
from verify.errors import Unobservable

MAX_EXAMPLES = 1_000_000


def verify(
    target: AnyTarget = None,
    prime: AnyPrime = None,
    config: Config = None,
    sets: Sets = None,
    compiler: Compiled = Compiler.clang,
    examples: Annotated[
        int, typer.Option(min=2, max=MAX_EXAMPLES, help="Inputs to draw for each kernel.")
    ] = 40,
    seed: Annotated[int, typer.Option(help="Draws other inputs.")] = 0,
    elf: Annotated[
        Path | None, typer.Option(help="Check the library's functions in your own linked image.")
    ] = None,
    stub: Annotated[
        list[str] | None,
        typer.Option(metavar="FUNCTION", help="With --elf: skip this, such as a watchdog hook."),
    ] = None,
) -> None:
    """Check results, calling convention, constant time and wiping, in an emulator."""
    from verify import suite
    from verify.chip import Chip
    from verify.firmware import Build
    from verify.foreign import load_foreign
    from verify.host import UNSEEN, HostBuild
    from verify.protocols import OPERATIONS

    if elf and (target in (None, PORTABLE.name) or prime):
        raise InputError("--elf needs the chip's --target, and takes no --prime")
    if stub and not elf:
        raise InputError("--stub is for --elf")
    requests = requests_for(target, sets, config, prime)
    chips: Iterable[Chip]
    if elf:
        chips = [load_foreign(elf, *requests[0].resolve()[:2], stub or ())]
    elif target == PORTABLE.name:
        chips = [HostBuild(requests[0].sources(), compiler.value)]
    else:
        chips = firmwares(requests, compiler)
    passed = failed = 0
    for chip in chips:
        where = "emulated" if chip.machine.emulated else f"on this machine. {UNSEEN}"
        if isinstance(chip, Build):
            console.print(f"{chip.library.target.name}, {where}", style="bold")
            for name in sorted({*chip.library.interface} & OPERATIONS.keys() - {*chip.operations}):
                console.print(f"  n/a   {chip.symbol(name)} is too large for the chip's flash")
            results = suite.run_checks(chip, examples, seed)
        else:
            console.print(f"{elf} on {target}, {where}", style="bold")
            results = suite.run(suite.operation_checks(chip, seed))
        for name, fault in results:
            if isinstance(fault, Unobservable):
                console.print(f"  n/a   {name}")
            elif fault:
                console.print(f"  FAIL  {fault}", style="red")
                failed += 1
            else:
                console.print(f"  ok    {name}")
                passed += 1
    console.print(f"{passed} passed, {failed} failed")
    exit_if_failed(failed)
