"""Measures a user's kernels, beside the same kernels as portable C on the same chip."""

import random
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from limbsmith.generator.configuration import resolve
from limbsmith.generator.contents import Contents
from limbsmith.generator.dsl.signature import Count, Input, Kernel, Varying
from limbsmith.generator.portable.library import make_portable_library
from limbsmith.generator.targets import PORTABLE
from limbsmith.verify.builds.firmware import BuiltLibrary, Firmware
from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.machine import Run
from limbsmith.verify.specs.plain.readings import plain_value
from ..bench import Figure, figure, linked_size, portable_on
from .calling import Values, call

LONGEST = 256  # bytes, in the buffers of one run-time length
PASSES = 16  # for a count that is no buffer's length


@dataclass(frozen=True)
class KernelFigure(Figure):
    lengths: Mapping[str, int] = field(default_factory=dict)  # what each count was, by its name
    portable_cycles: int | None = None  # None if the C cannot be built or run on the chip


def lengths_of(kernel: Kernel) -> dict[str, int]:
    """The counts that it is measured at. No other argument changes its time."""
    shapes = [x.shape for x in kernel.parameters if not isinstance(x, Count)]
    lengths = {}
    for count in (x for x in kernel.parameters if isinstance(x, Count)):
        sizes = [x.entry.size for x in shapes if isinstance(x, Varying) and x.length == count.name]
        wanted = max(LONGEST // sum(sizes), 1) if sizes else PASSES
        lengths[count.name] = min(max(wanted, count.min), count.max)
    return lengths


def _sample(kernel: Kernel) -> Values:
    """Any values serve for the time. These are unlike one another, so a wrong result shows."""
    assert kernel.statement
    lengths, source = lengths_of(kernel), random.Random(0)
    values: dict[str, object] = {}
    buffers = {
        x.name: x.shape.cells for x in kernel.sized(lengths).parameters if isinstance(x, Input)
    }
    for name, reading in kernel.statement.arguments:
        if (cells := buffers.get(name)) is None:
            values[name] = lengths[name]
        else:
            values[name] = plain_value(reading, cells, [source.randint(0, x.max) for x in cells])
    return values


def run_sample(build: BuiltLibrary, name: str) -> Run:
    return call(build, name, _sample(build.kernel(name)))[1]


def _portable_cycles(firmware: Firmware) -> dict[str, int]:
    """Of each kernel whose C fits the chip and gives the assembly's result there."""
    library, found = firmware.library, {}
    contents = Contents(user=library.contents.user)
    portable = make_portable_library(resolve(PORTABLE), contents)
    with suppress(Fault):
        built = portable_on(library.target, portable, *contents.user_names)
        for name in contents.user_names:
            values = _sample(firmware.kernel(name))
            with suppress(Fault):
                result, run = call(built, name, values)
                if result == call(firmware, name, values)[0]:
                    found[name] = run.cycles + run.stalls(library.target.fetch)
    return found


def bench_kernels(firmware: Firmware) -> list[KernelFigure]:
    """Each that C can call."""
    if not (names := firmware.library.contents.user_names):
        return []
    portable, rows = _portable_cycles(firmware), []
    for name in names:
        run = run_sample(firmware, name)
        stalls = run.stalls(firmware.library.target.fetch)
        costs = run.cycles + stalls, run.stack, linked_size(firmware, name), stalls
        # A peer's figure is for a kernel of ours, whose name this one may only share.
        ours = replace(
            figure(firmware, name, *costs), peer=None, peer_cycles=None, peer_figure=None
        )
        lengths = lengths_of(firmware.kernel(name))
        rows.append(KernelFigure(**vars(ours), lengths=lengths, portable_cycles=portable.get(name)))
    return rows
