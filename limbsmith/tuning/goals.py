"""Makes the tuner's goal from a library that has run in the emulator."""

from collections import Counter

from limbsmith.generator.cycles import Call
from limbsmith.generator.library import Library
from limbsmith.verify.builds.firmware import Firmware
from limbsmith.verify.harness.machine import Run
from limbsmith.verify.specs.functions import FUNCTIONS
from ..bench import kernel_calls, run_operation
from .costs import Goal, costs_of

# How often a ladder or an inversion might use each, beside the others.
_FIELD_WORKLOAD = {"field_mul": 5, "field_sqr": 4, "field_add": 4, "field_sub": 4}
_PASSES = 16  # of a loop of a user's whose count is an argument


def _runs(firmware: Firmware) -> list[Run]:
    return [run_operation(firmware, x) for x in firmware.operations if not FUNCTIONS[x].variant]


def _user_calls(library: Library) -> list[Call]:
    """One to each of a user's kernels that C may call."""
    names = library.contents.user_names
    return [(x, _PASSES if library.functions[x].cycles_per_count else 1) for x in names]


def goal_of(firmware: Firmware, kernel: str | None, flash: int, stack: int) -> Goal:
    """One call to each public function, or else one to the kernel.

    With wait states, a kernel that is faster alone may push a loop out of the cache. So there a
    kernel is judged by the public functions too, if they use it.
    """
    library = firmware.library
    alone = Goal({(kernel, 2): 1}, flash, stack) if kernel else None
    if library.prime:
        return alone or Goal({(x, 1): n for x, n in _FIELD_WORKLOAD.items()}, flash, stack)
    own = _user_calls(library)
    if not library.contents.curves:
        return alone or Goal(dict.fromkeys(own, 1), flash, stack)
    if alone and not library.target.fetch:
        return alone
    runs, costs = _runs(firmware), costs_of(library)
    if library.target.fetch:
        calls = [kernel_calls(firmware, run) for run in runs] + [[call] for call in own]
        whole = Goal(Counter(call for run in calls for call in run), flash, stack, calls)
        return alone if alone and kernel not in whole.shares(costs) else whole
    profile = sum((run.profile for run in runs), Counter[str]())
    public = (name for name in costs if not firmware.kernel(name).private)
    times = {(x, 1): profile[library.symbol(x)] // costs[x].cycles[0] for x in public}
    return Goal(times | dict.fromkeys(own, 1), flash, stack)


def emulated_cycles(firmware: Firmware) -> int:
    """Of the public functions, with the C and with every stall."""
    return sum(run.cycles + run.stalls(firmware.library.target.fetch) for run in _runs(firmware))
