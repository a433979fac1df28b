"""The options that commands share, and what they make of them."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from generator.errors import InputError
from generator.targets import MAIN_TARGETS
from limbsmith.generating import Request
from verify.errors import ToolError

if TYPE_CHECKING:
    from verify.firmware import Firmware

console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


class Compiler(StrEnum):
    clang = "clang"
    gcc = "gcc"


Target = Annotated[str, typer.Option(help="The chip: see `limbsmith targets`.")]
AnyTarget = Annotated[str | None, typer.Option(help="The chip. Without it, one of each ISA.")]
Out = Annotated[Path, typer.Option(help="The folder to write.")]
Config = Annotated[Path | None, typer.Option(help="A TOML file of settings.")]
Sets = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A setting. Repeat at will.")
]
AnyPrime = Annotated[
    str | None, typer.Option(help="Take this prime's field instead of the curves.")
]
Compiled = Annotated[Compiler, typer.Option(help="The bundled Clang at -Os, or your GCC at -O2.")]
Cflags = Annotated[
    str, typer.Option(metavar="FLAGS", help="Added to the compiler's flags, after ours.")
]
Elf = Annotated[Path | None, typer.Option(help="Check this linked image, and build nothing.")]
Stubs = Annotated[
    list[str] | None,
    typer.Option(
        "--stub", metavar="FUNCTION", help="With --elf: skip this, such as a watchdog hook."
    ),
]

INCONCLUSIVE = 3  # the exit status of a check that found nothing, and did too little to pass


def parse_cflags(text: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(text))
    except ValueError as error:
        raise InputError(f"--cflags: {str(error).lower()}") from None


def parse_sets(pairs: list[str] | None) -> dict[str, object]:
    for pair in pairs or []:
        if "=" not in pair:
            raise InputError(f"--set takes KEY=VALUE, and {pair[:60]!r} has no =")
    return {key.strip(): value for key, value in (pair.split("=", 1) for pair in pairs or [])}


def requests_for(
    target: str | None, sets: list[str] | None, config: Path | None, prime: str | None
) -> list[Request]:
    """For that chip, or for one of each ISA. All are checked before any is built."""
    names = MAIN_TARGETS if target is None else (target,)
    first = Request(names[0], parse_sets(sets), config, prime)
    requests = [replace(first, target=name) for name in names]
    for request in requests:
        request.resolve()
    return requests


def firmwares(
    requests: Sequence[Request], compiler: Compiler, hooked: bool = False
) -> Iterator[Firmware]:
    """A chip whose emulator or compiler is missing is left out, unless no chip remains."""
    from verify.firmware import Firmware  # the emulators are slow to import

    missing = 0
    for request in requests:
        try:
            yield Firmware(request.library(), compiler.value, hooked=hooked)
        except ToolError as error:
            if (missing := missing + 1) == len(requests):
                raise
            print(f"{request.target} is left out: {error}", file=sys.stderr)


def command_line() -> str:
    """The command that is running, as a shell takes it."""
    return shlex.join(["limbsmith", *sys.argv[1:]])


def exit_if_failed(failures: int) -> None:
    if failures:
        console.print(f"To repeat: {command_line()}")
        raise typer.Exit(1)
