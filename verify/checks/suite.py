"""Sets of checks, and the brief run of them all. examination.py has the thorough one."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from limbsmith.verify.checks.functions import check_results, check_secrecy
from limbsmith.verify.checks.kernels import check_kernel
from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.chip import Chip
from limbsmith.verify.harness.firmware import BuiltLibrary
from limbsmith.verify.specs.function import Function
from limbsmith.verify.specs.functions import FUNCTIONS

Checks = dict[str, Callable[[], None]]


def kernel_checks(
    firmware: BuiltLibrary, examples: int, seed: int, kernels: Iterable[str]
) -> Checks:
    return {
        firmware.symbol(name): partial(check_kernel, firmware, name, examples, seed)
        for name in kernels
    }


def declared_checks(chip: Chip, function: Function, seed: int) -> Checks:
    """The further checks that a function declares, but for those that need what the chip lacks."""
    return {
        f"{chip.symbol(function.name)}: {x.title}": partial(x.run, chip, random.Random(seed))
        for x in function.checks
        if all(map(chip.machine_for, x.needs))
    }


def operation_checks(chip: Chip, seed: int) -> Checks:
    """The brief checks of each function that `bench` measures, and the further checks of all."""
    checks: Checks = {}
    for name, function in FUNCTIONS.items():
        if not chip.machine_for(name):
            continue
        if function.benched:
            results = partial(check_results, chip, name, random.Random(seed))
            checks[f"{chip.symbol(name)}: results, in place and unaligned"] = results
        if function.benched and function.has_secrets:
            secrecy = partial(check_secrecy, chip, name, random.Random(seed))
            checks[f"{chip.symbol(name)}: constant time and wiping"] = secrecy
        checks |= declared_checks(chip, function, seed)
    return checks


def run(checks: Checks) -> Iterator[tuple[str, Fault | None]]:
    """The name of each check, and what it found wrong."""
    for name, check in checks.items():
        try:
            check()
        except Fault as fault:
            yield name, fault
        else:
            yield name, None


def run_checks(
    firmware: BuiltLibrary, examples: int, seed: int, kernels: Iterable[str] | None = None
) -> Iterator[tuple[str, Fault | None]]:
    """Checks the kernels, and then the public functions."""
    names = firmware.library.programs if kernels is None else kernels
    return run(kernel_checks(firmware, examples, seed, names) | operation_checks(firmware, seed))
