"""A user's specification, run on unknowns: the term that each number of its results must be."""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping, Sequence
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
from .sequences import Octets, Stream, kind_of, pieces_of
from .source import at_line, first_line
from .terms import Number, Term, Terms, Unfollowed, parts_of, within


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
    interpreter.line = first_line(statement.function)
    try:
        given = plain_arguments(kernel, {**inputs, **dict.fromkeys(lengths, ())})
        for name, reading in statement.arguments:
            if name in lengths:
                given[name] = _stream(terms, name, reading, varying_of(kernel)[name], lengths[name])
        for piece in pieces_of(tuple(given.values())):
            if kind_of(piece) is list:
                interpreter.own(piece)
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


class Evaluation:
    """The values of a run's terms on one input. `entry` takes a buffer, an index and a cell."""

    def __init__(
        self,
        terms: Terms,
        folds: Sequence[Fold],
        variables: Mapping[Term, int],
        entry: Callable[[str, int, int], int],
    ) -> None:
        self._terms, self._entry, self._known = terms, entry, dict(variables)
        self._passes: dict[Term, list[dict[Term, int]]] = {}  # by the index: each pass's variables
        for fold in folds:
            index, state = terms.index(fold.passes), [self.of(x) for x in fold.start]
            fresh = [{index: n} for n in range(self.of(fold.passes))]
            for inside in self._passes.setdefault(index, fresh):
                inside |= zip(fold.state, state, strict=True)
                known = self._known | inside
                state = [self._value(x, known) for x in fold.following]
            self._known |= zip(fold.final, state, strict=True)

    def _value(self, x: Number, known: dict[Term, int]) -> int:
        def leaf(y: Term) -> int:
            if y.operation == "variable":
                raise Unfollowed("it reads what a loop has built, outside that loop: use one loop")
            return self._entry(y.data[0], self._value(y.operands[0], known), y.data[1])

        return self._terms.evaluated(x, leaf, known)

    def of(self, x: Number) -> int:
        return self._value(x, self._known)

    def in_pass(self, values: Sequence[Number], index: Term, n: int) -> list[int]:
        known = self._known | (self._passes[index][n] if index in self._passes else {index: n})
        return [self._value(x, known) for x in values]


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

    def entry(name: str, index: int, cell: int) -> int:
        return int(drawn[name][index * len(varying_of(kernel)[name].entry.cells) + cell])

    wanted, run = expected(kernel, drawn), Evaluation(terms, traced.folds, known, entry)
    found = {name: [run.of(x.value) for x in numbers] for name, numbers in traced.results.items()}
    for name, stream in traced.streams.items():
        left, parts = parts_of(stream.length)
        ((blocks, size),) = parts.items()
        index = terms.index(blocks)
        with terms.inside(blocks):
            block = [x.value for n in range(size) for x in traced.entry(name, index * size + n)]
        last = [x.value for n in range(left) for x in traced.entry(name, blocks * size + n)]
        found[name] = [x for n in range(known[blocks]) for x in run.in_pass(block, index, n)]
        found[name] += map(run.of, last)
    if any(numbers != [x.value for x in wanted[name]] for name, numbers in found.items()):
        problem = "it gives other values on unknowns than on integers: keep no state between calls"
        raise Unfollowed(at_line(*first_line(statement_of(kernel).function), problem))
