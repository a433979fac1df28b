"""Calls a user's kernel on plain Python values, as its specification would be called."""

from collections.abc import Mapping, Sequence, Sized
from inspect import Parameter, Signature
from itertools import islice
from typing import Any

from limbsmith.generator.dsl.signature import Count, Input, Kernel, Output, Varying
from limbsmith.generator.errors import InputError
from limbsmith.generator.library import Library
from limbsmith.generator.statement import Reading, Statement
from limbsmith.verify.builds.firmware import Argument, BuiltLibrary
from limbsmith.verify.harness.machine import Run
from limbsmith.verify.specs.plain.readings import Misshapen, plain_value, wanted_numbers

MAX_ON_HOST = 2**17  # bytes in all the buffers of one call, for `portable`
_SLACK = 16  # bytes beside a buffer, or for an entry's frame
Values = Mapping[str, Any]  # by the name of each of the specification's parameters


def _statement(kernel: Kernel) -> Statement:
    if not kernel.statement:
        raise InputError(f"{kernel.name} is limbsmith's own: name a kernel that you wrote")
    return kernel.statement


def bind(kernel: Kernel, arguments: Sequence[object], named: Mapping[str, object]) -> Values:
    names = (name for name, _ in _statement(kernel).arguments)
    signature = Signature([Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in names])
    try:
        return signature.bind(*arguments, **named).arguments
    except TypeError as error:
        raise InputError(f"{kernel.name}{signature}: {error}") from None


def _counts(kernel: Kernel, values: Values) -> dict[str, int]:
    """Each is given, or is the length of a buffer."""
    found = dict(values)
    for x in kernel.parameters:
        if isinstance(x, Input) and isinstance(x.shape, Varying):
            if not isinstance(values[x.name], Sized):
                raise Misshapen(f"{x.name} must be bytes or a list")
            if found.setdefault(x.shape.length, length := len(values[x.name])) != length:
                raise Misshapen(f"{x.name} must be as long as the rest that share its length")
    counts = [x for x in kernel.parameters if isinstance(x, Count)]
    for x in counts:
        if not (isinstance(found[x.name], int) and x.min <= found[x.name] <= x.max):
            raise Misshapen(f"{x.name} must be an int from {x.min} to {x.max}")
    return {x.name: int(found[x.name]) for x in counts}


def _numbers(buffer: Input, reading: Reading, value: object) -> list[int]:
    cells, numbers = buffer.shape.cells, []
    for cell, x in zip(cells, wanted_numbers(buffer.name, reading, cells, value), strict=True):
        assert isinstance(x.value, int)
        numbers.append(x.value % x.modulus if x.modulus else x.value)
        if not 0 <= numbers[-1] <= cell.max:
            raise Misshapen(f"{x.name} must be from 0 to {cell.max:#x}")
    return numbers


def _require_room(build: BuiltLibrary, kernel: Kernel, counts: Mapping[str, int]) -> None:
    library = build.library
    shapes = [x.shape for x in kernel.parameters if not isinstance(x, Count)]
    sizes = (x.entry.size * counts[x.length] if isinstance(x, Varying) else x.size for x in shapes)
    need, room = sum(size + _SLACK for size in sizes), MAX_ON_HOST
    if isinstance(library, Library):
        room = library.target.ram.size - library.functions[kernel.name].stack - _SLACK
    if need > room:
        raise Misshapen(f"its buffers need {need:,} B of RAM, and there is room for {room:,} B")


def call(build: BuiltLibrary, name: str, values: Values) -> tuple[Any, Run]:
    """Gives the one result, or a tuple of them all, in which those that it updates come last."""
    statement = _statement(kernel := build.kernel(name))
    readings, given = dict(statement.arguments), list[Argument]()
    try:
        _require_room(build, kernel, counts := _counts(kernel, values))
        kernel = kernel.sized(counts)
        for x in kernel.parameters:
            if isinstance(x, Count):
                given.append(counts[x.name])
            elif isinstance(x, Input):
                given.append(_numbers(x, readings[x.name], values[x.name]))
    except Misshapen as error:
        raise InputError(f"{name}: {error}") from None
    numbers, run = build.run_kernel(name, *given)
    cells = {x.name: x.shape.cells for x in kernel.parameters if isinstance(x, Output)}
    rest = iter(numbers)
    written = {x: [*islice(rest, len(own))] for x, own in cells.items()}
    results = tuple(plain_value(reading, cells[x], written[x]) for x, reading in statement.results)
    return results if len(results) > 1 else results[0], run
