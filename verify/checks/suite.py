"""Sets of checks, and the brief run of them all. verify/examination.py has the thorough one."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from limbsmith.verify.checks.functions import check_results, check_secrecy
from limbsmith.verify.checks.kernels import check_kernel
from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.chip import Chip
from limbsmith.verify.harness.firmware import Build
from limbsmith.verify.specs.functions import OPERATIONS, PROTOCOLS

Checks = dict[str, Callable[[], None]]


def kernel_checks(firmware: Build, examples: int, seed: int, kernels: Iterable[str]) -> Checks:
    return {
        firmware.symbol(name): partial(check_kernel, firmware, name, examples, seed)
        for name in kernels
    }


def protocol_checks(chip: Chip, seed: int, name: str | None = None) -> Checks:
    """The further checks of one function, or of all, whose needs the chip meets."""
    checks = (check for protocol in PROTOCOLS for check in protocol.checks)
    return {
        f"{chip.symbol(x.needs[0])}: {x.title}": partial(x.run, chip, random.Random(seed))
        for x in checks
        if name in (None, x.needs[0]) and all(map(chip.machine_for, x.needs))
    }


def operation_checks(chip: Chip, seed: int) -> Checks:
    checks: Checks = {}
    for name in chip.operations:
        results = partial(check_results, chip, name, random.Random(seed))
        checks[f"{chip.symbol(name)}: results, in place and unaligned"] = results
        if OPERATIONS[name].has_secrets:
            secrecy = partial(check_secrecy, chip, name, random.Random(seed))
            checks[f"{chip.symbol(name)}: constant time and wiping"] = secrecy
    return checks | protocol_checks(chip, seed)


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
    firmware: Build, examples: int, seed: int, kernels: Iterable[str] | None = None
) -> Iterator[tuple[str, Fault | None]]:
    """Of the kernels, and then of the whole."""
    names = firmware.library.programs if kernels is None else kernels
    return run(kernel_checks(firmware, examples, seed, names) | operation_checks(firmware, seed))
