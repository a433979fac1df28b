"""Finds a protected call's window, input and output, by the kernels that it calls.

No compiler inlines or reorders a kernel, so this needs no markers: it works on a shipped image.
"""

from __future__ import annotations

from dataclasses import dataclass

from verify.errors import Unobservable
from verify.image import Image
from verify.lab.cores.core import Path
from verify.lab.source import Call, calls_of

_FIRST_COLUMN, _LAST_COLUMN = 63, 62  # of FourQ's window; the loop counts down to 0
_FIRST_BIT, _LAST_BIT = 128, 127  # of X25519's; the ladder counts down to 1


class Calls:
    """Those that one run of a function makes."""

    def __init__(self, image: Image, path: Path, prefix: str) -> None:
        self._calls, self._prefix = calls_of(image, path), prefix

    def of(self, kernel: str, start: int = 0, stop: int | None = None) -> list[Call]:
        symbol = f"{self._prefix}_{kernel}"
        calls = (x for x in self._calls if x.function == symbol and x.start >= start)
        return [call for call in calls if stop is None or call.start < stop]

    def nth(self, index: int, kernel: str, start: int = 0, stop: int | None = None) -> Call:
        try:
            return self.of(kernel, start, stop)[index]
        except IndexError:
            raise Unobservable(
                f"its input and output cannot be found by its calls of {self._prefix}_{kernel}. "
                "Keep the kernels' symbols, and test with the limbsmith that generated them"
            ) from None

    def until_cleared(self, call: Call) -> range:
        """From its start until the next step of the flow counter has cleared the registers."""
        return range(call.start, self.nth(0, "guard_step", call.stop).stop)

    def output(self, kernel: str) -> range:
        """From the last call of the kernel that unblinds the result, to the last counted step."""
        start = self.nth(-1, kernel).start
        return range(start, self.nth(-1, "guard_step", start).stop)


@dataclass(frozen=True)
class Regions:
    """Stretches of a call's path. The input and the output leak by nature."""

    inputs: tuple[range, ...] = ()  # the peer's point, until it is blinded
    outputs: tuple[range, ...] = ()  # the result, once it is unblinded
    window: range = range(0)


def no_regions(calls: Calls) -> Regions:
    return Regions()


def fourq_regions(calls: Calls) -> Regions:
    scaled = calls.nth(0, "fourq_scale_extended")
    decoder = "fourq_decode" if calls.of("fourq_decode", stop=scaled.start) else "fourq_decode64"
    peer = range(calls.nth(0, decoder).start, calls.nth(0, "burn", scaled.stop).stop)

    def end_of(column: int) -> int:
        return calls.nth(0, "fourq_add", calls.nth(-1 - column, "fourq_select").stop).stop

    window = range(end_of(_FIRST_COLUMN + 1), end_of(_LAST_COLUMN))
    return Regions((peer,), (calls.output("fourq_to_affine"),), window)


def ephemeral_regions(calls: Calls) -> Regions:
    peer = range(calls.nth(0, "x25519_load").start, calls.nth(0, "x25519_begin").start)
    return Regions((peer,), (calls.output("x25519_encode"),))


def static_regions(calls: Calls) -> Regions:
    """Its last two additions put R in and take k times R out.

    Between them run three ladders: for the cofactor, for the blinded scalar, and for its factor.
    """
    peer = calls.nth(0, "x25519_lift"), calls.nth(-2, "x25519_add")
    long_ladder_end = calls.nth(-1, "x25519_begin").start

    def end_of(bit: int) -> int:
        return calls.nth(-bit, "x25519_rescale", stop=long_ladder_end).stop

    window = range(end_of(_FIRST_BIT + 1), end_of(_LAST_BIT))
    return Regions(tuple(map(calls.until_cleared, peer)), (calls.output("x25519_encode"),), window)
