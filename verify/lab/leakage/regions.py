"""The window, the input and the output of a protected call.

A family finds them by the kernels that the call makes. No compiler inlines or reorders a kernel, so
this needs no markers: it works on a shipped image.
"""

from __future__ import annotations

from dataclasses import dataclass

from limbsmith.verify.errors import Unobservable
from limbsmith.verify.lab.core import Core, Path
from limbsmith.verify.lab.source import Activation, activations_of


@dataclass(frozen=True)
class Regions:
    """Stretches of a call's path. The input and the output leak by nature."""

    inputs: tuple[range, ...] = ()  # the peer's point, until it is blinded
    outputs: tuple[range, ...] = ()  # the result, once it is unblinded
    window: range = range(0)


class CallTrace:
    """The calls that one run of a function makes. `core` is paused at the start of that run."""

    def __init__(self, core: Core, path: Path, prefix: str, peer: range, output: range) -> None:
        self.peer, self.output = peer, output  # the addresses of those buffers of the caller's
        self._calls, self._prefix = activations_of(core.image, path), prefix
        self._core, self._start = core, core.snapshot()

    def of(self, *kernels: str, start: int = 0, stop: int | None = None) -> list[Activation]:
        symbols = {f"{self._prefix}_{kernel}" for kernel in kernels}
        calls = (x for x in self._calls if x.function in symbols and x.start >= start)
        return [call for call in calls if stop is None or call.start < stop]

    def nth(self, index: int, *kernels: str, start: int = 0, stop: int | None = None) -> Activation:
        try:
            return self.of(*kernels, start=start, stop=stop)[index]
        except IndexError:
            raise Unobservable(
                f"its regions cannot be found by its calls of {self._prefix}_{kernels[0]}. "
                "Keep the kernels' symbols, and test with the limbsmith that generated them"
            ) from None

    def until(self, kernel: str, first: Activation, last: Activation | None = None) -> range:
        """From the start of one call to the end of that kernel's next run after it, or `last`."""
        return range(first.start, self.nth(0, kernel, start=(last or first).stop).stop)

    def touching(self, buffer: range, *kernels: str, start: int = 0) -> list[Activation]:
        """The calls of these kernels whose first or second argument points into the buffer."""
        core, found = self._core, []
        core.restore(self._start)
        for call in self.of(*kernels, start=start):
            core.run_to(call.start)
            if core.argument(0) in buffer or core.argument(1) in buffer:
                found.append(call)
        return found
