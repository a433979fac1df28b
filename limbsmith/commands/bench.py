"""`limbsmith bench`."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from generator.errors import InputError
from limbsmith.commands.options import (
    AnyPrime,
    AnyTarget,
    Compiled,
    Compiler,
    Config,
    Sets,
    console,
    firmwares,
    requests_for,
)


def bench(
    target: AnyTarget = None,
    prime: AnyPrime = None,
    config: Config = None,
    sets: Sets = None,
    compiler: Compiled = Compiler.clang,
    as_json: Annotated[bool, typer.Option("--json", help="Print a list of objects.")] = False,
    watchdog: Annotated[
        bool, typer.Option("--watchdog", help="Build with the hook, and show its longest gap.")
    ] = False,
    page: Annotated[
        Path | None, typer.Option(help="Instead, write the page of all the chips' figures.")
    ] = None,
) -> None:
    """Measure cycles, stack, flash and energy, beside the peers."""
    from limbsmith import bench as benchmark
    from limbsmith import tables

    if page:
        from limbsmith.page import write_page

        if target or prime or config or sets or as_json or watchdog or compiler != Compiler.clang:
            raise InputError("--page has its own chips and settings, so it takes no other option")
        write_page(page)
        return
    figures = []
    for firmware in firmwares(requests_for(target, sets, config, prime), compiler, watchdog):
        figures += (measured := benchmark.bench(firmware))
        if not as_json:
            console.print(tables.figures(firmware.library, measured), soft_wrap=False)
    if as_json:
        print(json.dumps(list(map(asdict, figures)), indent=2))
