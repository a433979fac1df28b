"""A user's specification, run on unknowns: the term that each number of its results must be."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from limbsmith.generator.dsl.signature import Count, Kernel, Varying
from limbsmith.generator.statement import AsBytes, AsInteger, AsList, Reading
from .flow import Fold, Raised, Requirement
from .integers import Inputs, cells_of, expected, plain_arguments, results_in, sized, statement_of
from .interpreter import Interpreter
from .operations import natively
from .readings import Misshapen, Wanted, plain_value, wanted_numbers
from .sequences import Octets, Stream, pieces_of
from .source import at_line, first_line
from .terms import Number, Term, Terms, Unfollowed, within


def varying_of(kernel: Kernel) -> dict[str, Varying]:
    buffers = (x for x in kernel.parameters if not isinstance(x, Count))
    return {x.name: x.shape for x in buffers if isinstance(x.shape, Varying)}


def _entry_reading(reading: Reading) -> Reading:
    return reading.entry if isinstance(reading, AsList) else AsInteger()


@dataclass(frozen=True)
class Trace:
    kernel: Kernel
    results: dict[str, list[Wanted]]
    streams: dict[str, Stream]  # the results of run-time length
    folds: Sequence[Fold]
    requirements: Sequence[Requirement]

    def entry(self, name: str, index: Number) -> list[Wanted]:
        """What one entry of a result of run-time length must be."""
        reading = _entry_reading(dict(statement_of(self.kernel).results)[name])
        cells = varying_of(self.kernel)[name].entry.cells
        try:
            return wanted_numbers(
                f"an entry of {name}", reading, cells, self.streams[name].at(index)
            )
        except (Unfollowed, Misshapen, Raised) as error:
            line = first_line(statement_of(self.kernel).function)
            raise Unfollowed(at_line(*line, str(error))) from None


def _stream(terms: Terms, name: str, reading: Reading, shape: Varying, length: Term) -> Stream:
    def at(index: Number) -> Any:
        cells = shape.entry.cells
        numbers = [terms.entry(name, n, index, cell.max) for n, cell in enumerate(cells)]
        return plain_value(_entry_reading(reading), cells, numbers)

    return Stream(length, at, Octets if isinstance(reading, AsBytes) else list)


class _Body(Interpreter):
    """What it gives is only a hint, so it need not be what the DSL means."""

    def call(self, function: Any, *given: Any, **named: Any) -> Any:
        return super().call(getattr(function, "spec", function), *given, **named)

    def method(self, x: Any, name: str) -> Callable[..., Any] | None:
        return partial(self._from_bytes, x) if name == "to_int" else super().method(x, name)


def trace(kernel: Kernel, terms: Terms, inputs: Inputs, of_body: bool = False) -> Trace:
    """A buffer whose length is a term has no numbers among the inputs: its entries are unknowns.

    With `of_body`, it is the kernel's own function that is run, if that uses only integers.
    Raises `Unfollowed`, naming the line, or `OtherBlocks`.
    """
    statement, interpreter = statement_of(kernel), Interpreter(terms)
    if of_body:
        assert statement.body
        statement, interpreter = replace(statement, function=statement.body), _Body(terms)
    lengths = {name: inputs[x.length][0] for name, x in varying_of(kernel).items()}
    lengths = {name: n for name, n in lengths.items() if isinstance(n, Term)}
    given = plain_arguments(kernel, {**inputs, **dict.fromkeys(lengths, ())})
    for name, reading in statement.arguments:
        if name in lengths:
            given[name] = _stream(terms, name, reading, varying_of(kernel)[name], lengths[name])
    for piece in pieces_of(tuple(given.values())):
        if type(piece) is list:
            interpreter.own(piece)
    interpreter.line = first_line(statement.function)
    try:
        values = results_in(kernel, natively(interpreter.call, statement.function, *given.values()))
        streams = {name: values[name] for name in values if name in lengths}
        for name, x in streams.items():
            if not isinstance(x, Stream) or x.length is not lengths[name]:
                raise Unfollowed(f"its {name} is not seen to have the buffer's length")
        results = {
            name: wanted_numbers(name, reading, cells_of(sized(kernel, inputs), name), values[name])
            for name, reading in statement.results
            if name not in lengths
        }
    except (Unfollowed, Misshapen, Raised) as error:
        problem = f"on unknowns it raises {error}" if isinstance(error, Raised) else str(error)
        raise Unfollowed(at_line(*interpreter.line, problem)) from None
    return Trace(kernel, results, streams, interpreter.folds, interpreter.requirements)


def check_trace(traced: Trace, terms: Terms, inputs: Inputs) -> None:
    """A second line of defence: on one drawn input, its terms must be what Python itself gives."""
    kernel, source, known = traced.kernel, random.Random(0), dict[Term, int]()
    lengths = [inputs[x.name][0] for x in kernel.parameters if isinstance(x, Count)]
    for x in (x for x in within(y for ys in inputs.values() for y in ys) if not x.operands):
        assert x.interval
        known[x] = x.interval[0] + 1 if x in within(lengths) else source.randint(*x.interval)
    drawn = {name: terms.replaced(numbers, known) for name, numbers in inputs.items()}
    for name in varying_of(kernel):
        drawn[name] = drawn[name] or [
            source.randint(0, x.max) for x in cells_of(sized(kernel, drawn), name)
        ]

    def value(x: Number, known: dict[Term, int]) -> int:
        def entry(y: Term) -> int:
            name, cell, _ = y.data
            width = len(varying_of(kernel)[name].entry.cells)
            return int(drawn[name][value(y.operands[0], known) * width + cell])

        return terms.evaluated(x, entry, known)

    wanted = expected(kernel, drawn)
    for fold in traced.folds:
        state = [value(x, known) for x in fold.start]
        for n in range(value(fold.passes, known)):
            inside = (
                known | {terms.index(fold.passes): n} | dict(zip(fold.state, state, strict=True))
            )
            state = [value(x, inside) for x in fold.following]
        known |= zip(fold.final, state, strict=True)
    for name, found in traced.results.items():
        if [value(x.value, known) for x in found] != [x.value for x in wanted[name]]:
            problem = (
                "it gives other values on unknowns than on integers: keep no state between calls"
            )
            raise Unfollowed(at_line(*first_line(statement_of(kernel).function), problem))
