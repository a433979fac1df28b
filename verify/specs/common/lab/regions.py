"""Where a guarded call handles the caller's peer and output, which no mask can cover."""

from __future__ import annotations

from collections.abc import Iterable

from limbsmith.verify.lab.leakage.regions import CallTrace
from limbsmith.verify.lab.source import Activation

# These copy, compare and sum the caller's bytes. The first two arguments of each are pointers.
_MOVERS = ("guard_copy", "guard_differ", "guard_release", "guard_checksum")


def _joined(stretches: Iterable[range]) -> tuple[range, ...]:
    joined: list[range] = []
    for part in sorted(stretches, key=lambda x: x.start):
        if joined and part.start <= joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, part.stop))
        else:
            joined.append(part)
    return tuple(joined)


def _moving(calls: CallTrace, buffer: range, start: int = 0) -> list[range]:
    """Each lasts until a step of the flow counter has cleared the registers."""
    return [calls.until("guard_step", x) for x in calls.touching(buffer, *_MOVERS, start=start)]


def inputs(calls: CallTrace, *unblinded: range) -> tuple[range, ...]:
    """Those stretches, and each in which the caller's peer is copied in or read again."""
    return _joined([*unblinded, *_moving(calls, calls.peer)])


def outputs(calls: CallTrace, first: Activation, last: Activation) -> tuple[range, ...]:
    """From the call that unblinds the result to the wipe after the last that works on it; and each
    stretch in which it is copied out or read back."""
    unblinded = calls.until("wipe_stack", first, last)
    return _joined([unblinded, *_moving(calls, calls.output, first.start)])
