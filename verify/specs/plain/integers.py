"""Calls a user's specification on plain integers. This defines what it means."""

from __future__ import annotations

import traceback
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from limbsmith.generator.dsl.signature import Cell, Count, Kernel, Output
from limbsmith.generator.errors import InputError
from limbsmith.generator.statement import Statement
from .readings import Misshapen, Wanted, plain_value, shown, wanted_numbers
from .source import at_line, first_line
from .terms import Number

Inputs = Mapping[str, Sequence[Number]]  # by the name of each parameter. A count is a list of one.


class SpecificationError(InputError):
    """A user's specification has raised, or has given a value of the wrong shape."""


def statement_of(kernel: Kernel) -> Statement:
    assert kernel.statement
    return kernel.statement


def sized(kernel: Kernel, inputs: Inputs) -> Kernel:
    counts = {x.name: inputs[x.name][0] for x in kernel.parameters if isinstance(x, Count)}
    return kernel.sized({name: n if isinstance(n, int) else 0 for name, n in counts.items()})


def cells_of(kernel: Kernel, name: str) -> Sequence[Cell]:
    """Of a parameter, or else of the bit that the kernel returns."""
    for x in (x for x in kernel.parameters if x.name == name):
        return [Cell("", 8, x.max)] if isinstance(x, Count) else x.shape.cells
    return [Cell("", 2, 1)]


def plain_arguments(kernel: Kernel, inputs: Inputs) -> dict[str, Any]:
    kernel = sized(kernel, inputs)
    given = statement_of(kernel).arguments
    return {name: plain_value(x, cells_of(kernel, name), inputs[name]) for name, x in given}


def shown_inputs(kernel: Kernel, inputs: Inputs) -> str:
    """In the user's terms. A residue that is not stored in its least form shows its form too."""
    lines = []
    for name, reading in statement_of(kernel).arguments:
        cells = cells_of(sized(kernel, inputs), name)
        value = plain_value(reading, cells, inputs[name])
        wanted = wanted_numbers(name, reading, cells, value)
        pairs = zip(wanted, inputs[name], strict=True)
        forms = [f"{x.name} is stored as {y:#x}" for x, y in pairs if y >= x.modulus > 0]
        lines.append(f"{name} = {shown(value)}" + (f"  ({'; '.join(forms)})" if forms else ""))
    return "\n".join(lines) or "no input"


def results_in(kernel: Kernel, value: Any) -> dict[str, Any]:
    """What the specification has given for each result. Raises `Misshapen`."""
    names = [name for name, _ in statement_of(kernel).results]
    if len(names) == 1:
        return {names[0]: value}
    if names and (not isinstance(value, tuple | list) or len(value) != len(names)):
        raise Misshapen(f"it must be a tuple of {len(names)}: ({', '.join(names)})")
    return dict(zip(names, value or (), strict=False)) if names else {}


def expected(kernel: Kernel, inputs: Inputs) -> dict[str, list[Wanted]]:
    """For each result, what its numbers must be."""
    statement, kernel = statement_of(kernel), sized(kernel, inputs)
    file, line = first_line(statement.function)
    try:
        value = statement.function(*plain_arguments(kernel, inputs).values())
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((x.lineno or line for x in reversed(frames) if x.filename == file), line)
        problem = f"the specification of {kernel.name} raises {type(error).__name__}: {error}"
        if "not invertible" in problem:
            problem += "; write pow(x, p - 2, p), which takes 0 to 0"
        given = shown_inputs(kernel, inputs).replace("\n", "\n      ")
        raise SpecificationError(f"{at_line(file, line, problem)}\n  for {given}") from None
    try:
        values = results_in(kernel, value)
        return {
            name: wanted_numbers(name, reading, cells_of(kernel, name), values[name])
            for name, reading in statement.results
        }
    except Misshapen as error:
        problem = f"the specification of {kernel.name} returns the wrong shape: {error}"
        raise SpecificationError(at_line(file, line, problem)) from None


def result_names(kernel: Kernel) -> list[str]:
    """In the order in which a run gives their numbers."""
    outputs = [x.name for x in kernel.parameters if isinstance(x, Output)]
    return outputs + [name for name, _ in statement_of(kernel).results if name not in outputs]


def faults(kernel: Kernel, inputs: Inputs, results: Sequence[int]) -> Iterator[str]:
    """What is wrong with the numbers that a run has given, in the user's terms."""
    kernel, rest = sized(kernel, inputs), iter(results)
    readings, wanted = dict(statement_of(kernel).results), expected(kernel, inputs)
    for name in result_names(kernel):
        cells = cells_of(kernel, name)
        got = [next(rest) for _ in cells]
        for cell, x, y in zip(cells, got, wanted[name], strict=True):
            if (x - y.value) % y.modulus if y.modulus else x != y.value:
                yield _difference(name, readings[name], cells, got, wanted[name], y)
            elif x > cell.max:
                yield f"{y.name} is stored as {x:#x}, which is beyond its bound"


def _difference(
    name: str, reading: Any, cells: Sequence[Cell], got: list[int], wanted: list[Wanted], at: Wanted
) -> str:
    """The whole of both values, and if they have parts, the first that differs."""
    ours, theirs = (plain_value(reading, cells, x) for x in (got, [y.value for y in wanted]))
    where = "" if at.name == name else f"\nthey first differ at {at.name}"
    return f"{name} = {shown(ours)}\nexpected {shown(theirs)}{where}"
