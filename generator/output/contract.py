"""A kernel's contract as text: the heading above its assembly or its C, and its prototype."""

import re
from collections.abc import Sequence

from ..dsl.numbers import show_bound
from ..dsl.program import Add, Program, Relabel, walk
from ..dsl.signature import (
    ByValue,
    Count,
    InOut,
    Kernel,
    Length,
    Output,
    Parameter,
    Varying,
    shares_in,
)
from ..isa.machine import Places
from ..isa.passing import Passing


def comment(text: str) -> str:
    """Printable text that cannot end, begin or continue a comment, and that holds no trigraph."""
    line = " ".join(text.splitlines())
    line = "".join(x if x.isprintable() else ascii(x)[1:-1] for x in line)
    line = re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)", r"\g<0> ", line)
    return re.sub(r"\\$", r"\\x5c", line)


def _where(places: Places) -> str:
    """The highest word first. The stack's words count from the first argument there."""
    stacked = [f"stack+{x}" for x in places if isinstance(x, int)][:1]
    return ":".join([*stacked, *(x for x in reversed(places) if isinstance(x, str))])


def _describe(parameter: Parameter, registers: Places, by_value: bool) -> str:
    places = _where(registers)
    if by_value:
        places = f"its words in {', '.join(map(str, registers))}"
    name = f"{parameter.name} ({places})" if places else parameter.name
    if isinstance(parameter, Count):
        is_whole = isinstance(parameter, Length) and parameter.max.bit_count() in (16, 32, 64)
        values = "any size_t" if is_whole else f"from {parameter.min} to {parameter.max}"
        return f"in      {name}: public, {values}"
    shape, size = parameter.shape, f"{parameter.shape.size} B,"
    if isinstance(shape, Varying):
        size = f"{shape.length} entries of {shape.entry.size} B, each"
        shape = shape.entry
    elif isinstance(parameter, ByValue):
        size = "by value,"
    cells = shape.cells
    bounds = " or ".join(dict.fromkeys(show_bound(cell.max) for cell in cells))
    content = f"{len(cells)} numbers {bounds}" if len(cells) > 1 else f"a number {bounds}"
    text = f"{name}: {size} {content}"
    text += "" if parameter.shape.aligned else ", at any address"
    if sizes := {size for _, size in shares_in(parameter.shape)}:
        text += f", in pairs of shares of {max(sizes)} B"
    if not isinstance(parameter, Output):
        return f"in      {text}{', random' if parameter.random else ''}"
    if parameter.may_alias and not by_value:
        text += f"; may be {' or '.join(parameter.may_alias)}"
    return f"{'in, out' if isinstance(parameter, InOut) else 'out    '} {text}"


def contract(
    program: Program, given: Sequence[Places] | None = None, passing: Passing | None = None
) -> list[str]:
    """The heading of a kernel whose arguments are in the places `given`, or that is in C, or else
    that goes by a convention of its own."""
    kernel = program.kernel
    heading = [f"ls_{kernel.name}: {kernel.summary}"]
    for index, x in enumerate(kernel.parameters):
        registers = passing.registers[x.name] if passing else given[index] if given else ()
        heading.append(_describe(x, registers, passing is not None and x.name in passing.by_value))
    if kernel.returns:
        heading.append(f"returns 1 if {kernel.returns}, and otherwise 0")
    if kernel.private and given is not None:
        reason = "only kernels call it, and they know which it uses"
        heading.append(f"private it saves no registers: {reason}")
    if program.methods:
        heading.append(f"method  {', '.join(program.methods)}")
    named = (x.lemmas for x in walk(program.body) if isinstance(x, Add | Relabel))
    lemmas = dict.fromkeys(lemma for lemmas in named for lemma in lemmas)
    heading += (f"lemma   {lemma.title}: {lemma.value}" for lemma in lemmas)
    return heading


def value_type(parameter: Count | ByValue) -> str:
    if isinstance(parameter, ByValue):
        return parameter.shape.c_type
    return "size_t" if isinstance(parameter, Length) else "unsigned"


def prototype(kernel: Kernel) -> str:
    """limbsmith.h declares the kernels that wipe everything, with each byte string's length and
    with `int` for a result."""

    def declare(x: Parameter) -> str:
        if isinstance(x, Count | ByValue):
            return f"{value_type(x)} {x.name}"
        const = "" if isinstance(x, Output) else "const "
        if kernel.scrub == "all" and x.shape.c_type == "uint8_t" and x.shape.size:
            return f"{const}uint8_t {x.name}[{x.shape.size}]"
        return f"{const}{x.shape.c_type} *{x.name}"

    parameters = ", ".join(map(declare, kernel.parameters)) or "void"
    result = "int" if kernel.scrub == "all" else "unsigned"
    return f"{result if kernel.returns else 'void'} ls_{kernel.name}({parameters});"
