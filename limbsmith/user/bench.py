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


def _portable_runs(firmware: Firmware) -> dict[str, tuple[object, Run]]:
    """With its result, for each kernel whose C fits the chip and runs there."""
    library, found = firmware.library, {}
    contents = Contents(user=library.contents.user)
    portable = make_portable_library(resolve(PORTABLE), contents)
    with suppress(Fault):
        built = portable_on(library.target, portable, *contents.user_names)
        for name in contents.user_names:
            with suppress(Fault):
                found[name] = call(built, name, _sample(firmware.kernel(name)))
    return found


def bench_kernels(firmware: Firmware) -> list[KernelFigure]:
    """Each that C can call."""
    if not (names := firmware.library.contents.user_names):
        return []
    portable, fetch, rows = _portable_runs(firmware), firmware.library.target.fetch, []
    for name in names:
        result, run = call(firmware, name, _sample(kernel := firmware.kernel(name)))
        stalls, size = run.stalls(fetch), linked_size(firmware, name)
        found = figure(firmware, name, run.cycles + stalls, run.stack, size, stalls)
        # A peer's figure is for a kernel of ours, whose name this one may only share.
        found = replace(found, peer=None, peer_cycles=None, peer_figure=None)
        row = KernelFigure(**vars(found), lengths=lengths_of(kernel))
        if name in portable:
            theirs, run = portable[name]
            if theirs != result:
                raise Fault(f"{row.operation} and its portable C disagree: run `limbsmith verify`")
            row = replace(row, portable_cycles=run.cycles + run.stalls(fetch))
        rows.append(row)
    return rows
