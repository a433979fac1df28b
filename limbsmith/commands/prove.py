"""`limbsmith prove`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from generator.errors import InputError
from generator.user_input import unknown
from limbsmith.commands.campaigns import CORES, Jobs
from limbsmith.commands.options import (
    AnyPrime,
    AnyTarget,
    Compiled,
    Compiler,
    Config,
    Sets,
    console,
    exit_if_failed,
    requests_for,
)
from limbsmith.generating import Request

if TYPE_CHECKING:
    from verify.proof.library import LibraryProof
    from verify.proof.prover import Verdict

_INDENT = "\n" + " " * 14


def _show(heading: str, verdicts: Iterable[Verdict], tally: Counter[str]) -> None:
    console.print(heading, style="bold")
    for verdict in verdicts:
        status = verdict.status if verdict.passed else verdict.status.upper()
        detail = verdict.detail and ": " + verdict.detail.replace("\n", _INDENT)
        console.print(f"  {status:<9} {verdict.name}{detail}", style="red" * (not verdict.passed))
        tally[verdict.status] += 1


def _find(proof: LibraryProof, name: str) -> str:
    for candidate in name, name.partition("_")[2]:  # the prefix is optional
        if candidate in proof.kernel_names:
            return candidate
    raise InputError(unknown("kernel", name, proof.kernel_names))


def prove(
    folder: Annotated[
        Path | None, typer.Argument(help="A generated folder, to prove as it stands.")
    ] = None,
    target: AnyTarget = None,
    prime: AnyPrime = None,
    config: Config = None,
    sets: Sets = None,
    compiler: Compiled = Compiler.clang,
    kernel: Annotated[
        list[str] | None, typer.Option(help="Prove this kernel alone. Repeat at will.")
    ] = None,
    seconds: Annotated[
        float, typer.Option(min=0, help="Leave a kernel unproved after this much CPU time.")
    ] = 120,
    mutants: Annotated[
        int, typer.Option(min=0, help="Test the prover instead, on this many changed kernels.")
    ] = 0,
    seed: Annotated[int, typer.Option(help="Draws other mutants.")] = 0,
    jobs: Jobs = CORES,
) -> None:
    """Prove the kernels right for every input, and the public functions constant in time."""
    from limbsmith import proving  # the solver is slow to import

    if folder and (target or prime or config or sets or mutants):
        raise InputError(
            "a folder has its own settings: give either a folder or --target and so on"
        )
    requests = requests_for(target, sets, config, prime)
    if mutants:
        return _mutate(requests, mutants, seed)

    def proofs() -> Iterator[tuple[object, LibraryProof]]:
        if folder:
            yield folder, proving.of_folder(folder, compiler.value, seconds)
        for request in requests * (not folder):
            yield request.target, proving.of_library(request.library(), compiler.value, seconds)

    tally: Counter[str] = Counter()
    for title, proof in proofs():
        chosen = [_find(proof, name) for name in kernel] if kernel else None
        _show(f"{title}: kernels", proof.kernels(chosen, jobs), tally)
        if proof.function_names and not kernel:
            heading = f"{title}: constant time of the C, and the bounds along its calls"
            _show(heading, proof.functions(jobs=jobs), tally)
    console.print(
        f"{tally['proved']} proved, {tally['tested']} only tested, "
        f"{tally['refuted']} refuted, {tally['unproved']} unproved"
    )
    exit_if_failed(tally["refuted"] + tally["unproved"])


def _mutate(requests: Iterable[Request], count: int, seed: int) -> None:
    from verify.firmware import Firmware
    from verify.proof.mutants import campaign

    missed = 0
    for request in requests:
        tally: Counter[str] = Counter()
        for outcome in campaign(Firmware(request.library()), count, seed):
            tally[outcome.kind] += 1
            if outcome.proved and outcome.fails_tests:
                missed += 1
                console.print(f"  WRONGLY PROVED  {outcome.mutant}", style="red")
        counts = ", ".join(f"{number} {kind}" for kind, number in sorted(tally.items()))
        console.print(f"{request.target}, {count} mutants: {counts}")
    exit_if_failed(missed)
