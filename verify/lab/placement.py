"""Where a call's buffers lie: apart or in place, and aligned or at odd addresses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from verify.lab.cores import RANDOM, Argument, Core
from verify.lab.cores.core import Bytes
from verify.protocol import Parameter


@dataclass(frozen=True)
class Placement:
    offset: int = 0  # of each buffer, from a multiple of four
    over: tuple[int, int] | None = None  # an output and an input that are one buffer, by position

    @property
    def name(self) -> str:
        """For the name of a file. It is empty for the usual placement."""
        over = "-{}-over-{}".format(*(x + 1 for x in self.over)) if self.over else ""
        return f"{over}-odd" if self.offset else over

    @property
    def label(self) -> str:
        where = "at odd addresses" if self.offset else "aligned"
        if not self.over:
            return f"buffers apart, {where}"
        return "argument {} in place of argument {}, ".format(*(x + 1 for x in self.over)) + where


USUAL = Placement()


def other_placements(parameters: Sequence[Parameter]) -> list[Placement]:
    """Those that the header allows, beside the usual one."""
    outputs = [i for i, x in enumerate(parameters) if x.kind == "out"]
    plain = [i for i, x in enumerate(parameters) if x.kind == "in"]
    in_place = [Placement(offset, (i, j)) for i in outputs for j in plain for offset in (0, 3)]
    return [Placement(1), *in_place]


def start(
    core: Core,
    symbol: str,
    parameters: Sequence[Parameter],
    placement: Placement,
    inputs: Sequence[Bytes],
    seeds: ArrayLike,
) -> dict[int, int]:
    """Pauses at the function's first instruction. Returns each buffer's address, by position."""
    taken = [i for i, x in enumerate(parameters) if x.kind not in ("out", "rng")]
    given = dict(zip(taken, inputs, strict=True))
    sizes = {i: x.size for i, x in enumerate(parameters) if x.kind == "out"}
    sizes |= {i: data.shape[1] for i, data in given.items()}
    # Every buffer has room for the largest, so that any two can be one.
    stride = (max(sizes.values()) + 7) // 4 * 4
    [first] = core.start(symbol, b"\0")
    addresses = {i: first + n * stride + placement.offset for n, i in enumerate(sorted(sizes))}
    if placement.over:
        addresses[placement.over[0]] = addresses[placement.over[1]]
    arguments: list[Argument] = []
    for i, parameter in enumerate(parameters):
        arguments += [RANDOM, 0] if parameter.kind == "rng" else [addresses[i]]
        if parameter.kind == "message":
            arguments.append(sizes[i])
    core.start(symbol, *arguments, seeds=seeds)
    for i, data in given.items():
        core.write(addresses[i], data)
    return addresses
