"""Finds a protected call's window, input and output, by the kernels that it calls.

No compiler inlines or reorders a kernel, so this needs no markers: it works on a shipped image.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from limbsmith.verify.errors import Unobservable
from limbsmith.verify.lab.cores import Core
from limbsmith.verify.lab.cores.core import Path
from limbsmith.verify.lab.source import Call, calls_of

_FIRST_COLUMN, _LAST_COLUMN = 63, 62  # of FourQ's window; the loop counts down to 0
_FIRST_BIT, _LAST_BIT = 128, 127  # of X25519's; the ladder counts down to 1
# These copy, compare and sum the caller's bytes. The first two arguments of each are pointers.
_MOVERS = ("guard_copy", "guard_differ", "guard_release", "guard_checksum")


class Calls:
    """Those that one run of a function makes. `core` is paused at the start of that run."""

    def __init__(self, core: Core, path: Path, prefix: str, peer: range, output: range) -> None:
        """`peer` and `output` are the addresses of those buffers of the caller's."""
        self._calls, self._prefix = calls_of(core.image, path), prefix
        self._peer, self._output = peer, output
        self._pointers = {}
        for call in self.of(*_MOVERS):
            core.run_to(call.start)
            self._pointers[call] = core.argument(0), core.argument(1)

    def of(self, *kernels: str, start: int = 0, stop: int | None = None) -> list[Call]:
        symbols = {f"{self._prefix}_{kernel}" for kernel in kernels}
        calls = (x for x in self._calls if x.function in symbols and x.start >= start)
        return [call for call in calls if stop is None or call.start < stop]

    def nth(self, index: int, *kernels: str, start: int = 0, stop: int | None = None) -> Call:
        try:
            return self.of(*kernels, start=start, stop=stop)[index]
        except IndexError:
            raise Unobservable(
                f"its regions cannot be found by its calls of {self._prefix}_{kernels[0]}. "
                "Keep the kernels' symbols, and test with the limbsmith that generated them"
            ) from None

    def until(self, kernel: str, first: Call, last: Call | None = None) -> range:
        """From the start of one call to the end of that kernel's next run after it, or `last`."""
        return range(first.start, self.nth(0, kernel, start=(last or first).stop).stop)

    def _moving(self, buffer: range, start: int = 0) -> list[range]:
        """Each lasts until a step of the flow counter has cleared the registers."""
        calls = (x for x, pointers in self._pointers.items() if any(y in buffer for y in pointers))
        return [self.until("guard_step", call) for call in calls if call.start >= start]

    def inputs(self, *unblinded: range) -> tuple[range, ...]:
        """Those stretches, and each in which the caller's peer is copied in or read again."""
        return _joined([*unblinded, *self._moving(self._peer)])

    def outputs(self, first: Call, last: Call) -> tuple[range, ...]:
        """From the call that unblinds the result to the wipe after the last that works on it; and
        each stretch in which it is copied out or read back."""
        return _joined(
            [self.until("wipe_stack", first, last), *self._moving(self._output, first.start)]
        )


def _joined(stretches: Iterable[range]) -> tuple[range, ...]:
    joined: list[range] = []
    for part in sorted(stretches, key=lambda x: x.start):
        if joined and part.start <= joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, part.stop))
        else:
            joined.append(part)
    return tuple(joined)


@dataclass(frozen=True)
class Regions:
    """Stretches of a call's path. The input and the output leak by nature."""

    inputs: tuple[range, ...] = ()  # the peer's point, until it is blinded
    outputs: tuple[range, ...] = ()  # the result, once it is unblinded
    window: range = range(0)


def no_regions(calls: Calls) -> Regions:
    return Regions()


def fourq_regions(calls: Calls) -> Regions:
    def end_of(column: int) -> int:
        return calls.until("fourq_add", calls.nth(-1 - column, "fourq_select")).stop

    decoded = calls.nth(0, "fourq_decode", "fourq_decode64")
    peer = calls.until("wipe_stack", decoded, calls.nth(0, "fourq_scale_extended"))
    encoded = calls.nth(-1, "fourq_shared_secret", "fourq_encode64")
    outputs = calls.outputs(calls.nth(-1, "fourq_to_affine"), encoded)
    window = range(end_of(_FIRST_COLUMN + 1), end_of(_LAST_COLUMN))
    return Regions(calls.inputs(peer), outputs, window)


def _x25519_outputs(calls: Calls) -> tuple[range, ...]:
    """The secret is encoded twice."""
    return calls.outputs(calls.nth(-2, "x25519_encode"), calls.nth(-1, "x25519_differ"))


def ephemeral_regions(calls: Calls) -> Regions:
    peer = range(calls.nth(0, "x25519_load").start, calls.nth(0, "x25519_begin").start)
    return Regions(calls.inputs(peer), _x25519_outputs(calls))


def static_regions(calls: Calls) -> Regions:
    """Its last two additions put R in and take k times R out.

    Between them run three ladders: for the cofactor, for the blinded scalar, and for its factor.
    """
    long_ladder_end = calls.nth(-1, "x25519_begin").start

    def end_of(bit: int) -> int:
        return calls.nth(-bit, "x25519_rescale", stop=long_ladder_end).stop

    unblinded = calls.nth(0, "x25519_lift"), calls.nth(-2, "x25519_add")
    inputs = calls.inputs(*(calls.until("guard_step", call) for call in unblinded))
    window = range(end_of(_FIRST_BIT + 1), end_of(_LAST_BIT))
    return Regions(inputs, _x25519_outputs(calls), window)
