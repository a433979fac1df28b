"""Inputs at which a user's kernel is likely to go wrong, and which drawing would seldom find."""

from __future__ import annotations

import random
from collections.abc import Iterator
from itertools import combinations, cycle, islice
from types import CodeType, FunctionType

from limbsmith.generator.dsl.signature import Cell, Count, Input, Kernel, Shape, Varying
from limbsmith.generator.statement import AsInteger, AsList, AsResidue, Reading
from .integers import Inputs, sized, statement_of
from .readings import leaves_of

MAX_CONSTANTS = 32


def constants_in(function: object) -> list[int]:
    """The integers that it names, itself or in the functions that it calls."""
    found, seen, waiting = dict[int, None](), set[int](), [(function, dict[str, object]())]
    while waiting and len(found) < MAX_CONSTANTS:
        x, names = waiting.pop(0)
        if type(x) is int and abs(x) > 1:
            found[abs(x)] = None
        elif isinstance(x, FunctionType) and id(x) not in seen:
            waiting.append((x.__code__, x.__globals__))
            waiting += ((y, {}) for y in x.__defaults__ or ())
        elif isinstance(x, CodeType):
            waiting += ((y, names) for y in (*x.co_consts, *map(names.get, x.co_names)))
        seen.add(id(x))
    return list(found)


def edges_of(kernel: Kernel, buffer: Input) -> list[list[int]]:
    """For each of its cells, or those of one entry if it has a run-time length. Those that
    drawing is least likely to find come first."""
    statement = statement_of(kernel)
    reading, shape = dict(statement.arguments)[buffer.name], buffer.shape
    if isinstance(shape, Varying):
        reading, shape = reading.entry if isinstance(reading, AsList) else AsInteger(), shape.entry
    named = sorted({*constants_in(statement.body), *constants_in(statement.function)}, reverse=True)

    def near(most: int) -> list[int]:
        return [x + n for x in named if x < most for n in (0, -1, 1)]

    def edges(cell: Cell, leaf: Reading) -> Iterator[int]:
        if isinstance(leaf, AsResidue):
            p = leaf.p
            least = [x * leaf.one % p for x in (p // 2, p // 2 + 1, 0, 1, -1, *near(p), 2, -2)]
            yield from least
            yield from (y for x in least for y in (x + p, cell.max - (cell.max - x) % p))
            yield from (p - 1, p + 1, 1 << p.bit_length())
        else:
            yield from (cell.max // 2, cell.max // 2 + 1, 0, *near(cell.max + 2))

    pairs = zip(shape.cells, leaves_of(reading, shape.cells), strict=True)
    return [[*dict.fromkeys(x for x in edges(*pair) if 0 <= x <= pair[0].max)] for pair in pairs]


def swept(kernel: Kernel, most: int, source: random.Random) -> Iterator[Inputs]:
    """Each input at each of its first edges in turn, up to so many. The others are drawn."""
    counts = {
        x.name: [max(min(2, x.max), x.min)] for x in kernel.parameters if isinstance(x, Count)
    }
    given = [x for x in sized(kernel, counts).parameters if isinstance(x, Input)]
    for buffer in (x for x in kernel.parameters if isinstance(x, Input)):
        edges = edges_of(kernel, buffer)
        for rank in range(min(max(map(len, edges)), most)):
            drawn = {x.name: [source.randint(0, y.max) for y in x.shape.cells] for x in given}
            cells = islice(cycle(edges), len(drawn[buffer.name]))
            yield {**counts, **drawn, buffer.name: [x[rank % len(x)] for x in cells]}


def alike(kernel: Kernel, inputs: Inputs, source: random.Random) -> Iterator[Inputs]:
    """With two inputs of one type made equal, and then equal but for one bit or for a prime."""
    readings = dict(statement_of(kernel).arguments)
    buffers = [x for x in kernel.parameters if isinstance(x, Input) and inputs[x.name]]
    pairs = [
        (x, y)
        for x, y in combinations(buffers, 2)
        if readings[x.name] == readings[y.name] and len(inputs[x.name]) == len(inputs[y.name])
    ]
    for x, y in source.sample(pairs, min(len(pairs), 1)):
        numbers, cells = list(inputs[x.name]), _cells(y.shape, len(inputs[y.name]))
        n = source.randrange(len(cells))
        leaf, other = leaves_of(readings[y.name], cells)[n], list(numbers)
        other[n] ^= 1 << source.randrange(max(cells[n].max.bit_length(), 1))
        if isinstance(leaf, AsResidue) and source.getrandbits(1):
            other[n] = numbers[n] + (leaf.p if numbers[n] < leaf.p else -leaf.p)
        for each in numbers, other:
            if all(z <= cell.max for z, cell in zip(each, cells, strict=True)):
                yield {**inputs, y.name: each}


def _cells(shape: Shape, count: int) -> tuple[Cell, ...]:
    if isinstance(shape, Varying):
        return shape.entry.cells * (count // len(shape.entry.cells))
    return shape.cells
