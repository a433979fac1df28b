"""Starts a declared function on a core, with its buffers laid out in one of the allowed ways."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from limbsmith.verify.errors import Unobservable
from limbsmith.verify.harness.chip import with_long_length
from limbsmith.verify.harness.machine import first_buffer
from limbsmith.verify.lab.cores import RANDOM, Core, CortexM4
from limbsmith.verify.lab.cores.core import Bytes
from limbsmith.verify.specs.fourq.fourqlib import RANDOM_BYTES
from limbsmith.verify.specs.function import Operation, Way
from numpy.typing import ArrayLike


def _require_source(core: Core) -> None:
    if not isinstance(core, CortexM4):
        raise Unobservable(f"only the Cortex-M4's emulator can stand in for {RANDOM_BYTES}")
    if RANDOM_BYTES not in core.image.symbols:
        raise Unobservable(f"{RANDOM_BYTES} is inlined, so the emulator cannot stand in for it")


def start(
    core: Core,
    symbol: str,
    operation: Operation,
    way: Way,
    inputs: Sequence[Bytes],
    seeds: ArrayLike,
) -> list[range]:
    """Pauses at the function's first instruction. Returns each parameter's addresses."""
    if operation.draws:
        _require_source(core)
    image, parameters = core.image, dict(enumerate(operation.parameters))
    given = dict(zip((i for i, x in parameters.items() if x.is_input), inputs, strict=True))
    sizes = {i: given[i].shape[1] if i in given else x.size for i, x in parameters.items()}
    rooms = sizes | dict.fromkeys(way.shared, max((sizes[i] for i in way.shared), default=0))
    addresses, cursor = {}, max(core.ram.start + 4, first_buffer(image))
    for i, room in rooms.items():
        addresses[i], cursor = cursor + way.offset(i), (cursor + room + 7) // 4 * 4
    if way.shared:
        addresses[way.shared[0]] = addresses[way.shared[1]]
    arguments: list[Any] = []
    for i, parameter in parameters.items():
        if parameter.kind == "rng":
            arguments += RANDOM, 0
        elif parameter.kind == "number":
            arguments.append(int(given.pop(i)[0, 0]))
        else:
            arguments += [addresses[i], sizes[i]] if parameter.kind == "message" else [addresses[i]]
    if any(parameter.long for parameter in parameters.values()):
        arguments = with_long_length(image.target.isa, *arguments)
    core.start(symbol, *arguments, seeds=seeds)
    for address, data in image.data:  # the globals that lie in the core's own RAM
        if core.ram.start <= address <= core.ram.end - len(data):
            core.write(address, data)
    for i, rows in given.items():
        core.write(addresses[i], rows)
    return [range(addresses[i], addresses[i] + sizes[i]) for i in parameters]
