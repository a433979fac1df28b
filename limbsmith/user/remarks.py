"""The comments of limbsmith.h on a user's kernels and types, in the terms that the user wrote."""

from collections.abc import Iterator, Mapping, Sequence

from limbsmith.generator.dsl.numbers import show_bound
from limbsmith.generator.dsl.signature import (
    Array,
    Count,
    InOut,
    Input,
    Kernel,
    Output,
    Parameter,
    Shape,
    Struct,
    Varying,
)
from limbsmith.generator.fields.expression import write_number
from limbsmith.generator.statement import AsBytes, AsList, AsResidue, AsStruct, Reading


def _words(reading: Reading, shape: Shape) -> str:
    """What a buffer of this shape holds."""
    count = shape.length if isinstance(shape, Varying) else None
    match reading:
        case AsResidue(p):
            return f"an element modulo {write_number(p)}"
        case AsBytes(size):
            return f"{count or size} bytes" + (", at any address" if not shape.aligned else "")
        case AsList(entry, fixed):
            assert isinstance(shape, Array)
            return f"{count or fixed} entries, each {_words(entry, shape.entry)}"
        case AsStruct(name):
            return f"a struct {name}"
    (cell,) = shape.cells
    words = f", in {cell.size // 4} words" if cell.size > 4 else ""
    return f"a number {show_bound(cell.max)}{words}"


def _types(reading: Reading, shape: Shape) -> Iterator[tuple[str, list[str]]]:
    match reading:
        case AsResidue(p):
            name, modulus = shape.c_type, write_number(p)
            usage = f"Make one with {name}_from_bytes, and read it with {name}_to_bytes."
            yield name, [f"An element modulo {modulus}. It has several forms.", usage]
        case AsList(entry):
            assert isinstance(shape, Array)
            yield from _types(entry, shape.entry)
        case AsStruct(_, members):
            assert isinstance(shape, Struct)
            pairs = [(name, inner, dict(shape.members)[name]) for name, inner in members]
            yield shape.c_type, [f"{name}: {_words(inner, part)}" for name, inner, part in pairs]
            for _, inner, part in pairs:
                yield from _types(inner, part)


def _line(x: Parameter, readings: Mapping[str, Reading]) -> str:
    if isinstance(x, Count):
        return f"in      {x.name}: public, so the time may depend on it"
    way = "in, out" if isinstance(x, InOut) else "in" if isinstance(x, Input) else "out"
    text = f"{way:8}{x.name}: {_words(readings[x.name], x.shape)}"
    if isinstance(x, Output) and x.may_alias:
        text += f"; may be the same object as {' or '.join(x.may_alias)}"
    return text


def remarks_on(kernels: Sequence[Kernel], docstrings: Mapping[str, str]) -> dict[str, list[str]]:
    """By the symbol of each kernel, and of each type that they take."""
    remarks: dict[str, list[str]] = {}
    for kernel in kernels:
        assert kernel.statement
        readings = dict(kernel.statement.arguments + kernel.statement.results)
        text = docstrings.get(kernel.name) or kernel.summary  # which by default is its name
        lines = [] if text == kernel.name else [*text.split("\n"), ""]
        remarks[f"ls_{kernel.name}"] = lines + [_line(x, readings) for x in kernel.parameters]
        for x in kernel.parameters:
            if not isinstance(x, Count):
                remarks.update(_types(readings[x.name], x.shape))
    return remarks
