"""Random kernels, and the file that holds them."""

import random
from dataclasses import dataclass, field, replace
from itertools import count

from limbsmith.generator.dsl.signature import MAX_PARAMETERS
from .expressions import Scope, Value, made
from .kinds import Element, Int, Record, Row, draw_kind, draw_leaf, draw_prime, draw_record, octets

HEAD = """\
from dataclasses import replace
from operator import xor

from limbsmith.dsl import *

N = Count("n")


def put(row, index, x):
    return type(row)([*row[:index], x, *row[index + 1 :]])

"""
COUNT = Int(64)


@dataclass
class Parameter:
    name: str
    kind: object
    written: bool = False

    @property
    def varies(self):
        return isinstance(self.kind, Row) and not self.kind.count

    def __str__(self):
        kind = "Count" if self.kind is COUNT else self.kind
        return f"{self.name}: InOut[{kind}]" if self.written else f"{self.name}: {kind}"


@dataclass
class Function:
    name: str
    parameters: list
    results: list
    loops: bool = False  # then it is not called within a loop
    lines: list = field(default_factory=list)  # each in the kernel, and in its spec

    def __str__(self):
        names = ", ".join(x.name for x in self.parameters)
        results = ", ".join(map(str, self.results)) or "None"
        results = f"tuple[{results}]" if len(self.results) > 1 else results
        own = f"def {self.name}({', '.join(map(str, self.parameters))}) -> {results}:"
        plain = [f"def spec_{self.name}({names}):", *(x for _, x in self.lines if x)]
        kernel = [f"@kernel(spec=spec_{self.name})", own, *(x for x, _ in self.lines if x)]
        return "\n".join([*plain, "", "", *kernel, "", ""])


class Writer:
    """Draws the body of one kernel."""

    def __init__(self, source, function, fields, records, callees):
        self._source, self._function, self._callees = source, function, callees
        self._fields, self._records, self._numbers = fields, records, count()
        self._level, self._scope = 1, Scope(source, fields)
        self._variables, self._streams = [], []
        for x in function.parameters:
            if x.varies:
                self._streams.append(x)
                self._scope.values.append(Value(COUNT, f"{x.name}.length", f"len({x.name})"))
            elif x.written:
                self._hold(x.name, x.kind)
            else:
                self._scope.values.append(Value(x.kind, x.name, x.name))

    def _line(self, text, plain=None):
        texts = text, text if plain is None else plain
        self._function.lines.append([x and "    " * self._level + x for x in texts])

    def _new(self, stem):
        return f"{stem}{next(self._numbers)}"

    def _hold(self, name, kind):
        self._variables.append(Parameter(name, kind))
        self._scope.values.append(Value(kind, f"{name}.value", name))

    def _value(self, kind):
        return self._scope.value(kind, self._source.choice((0, 1, 1, 2, 2, 3)))

    def _let(self):
        kind = draw_kind(self._source, self._fields, self._records)
        x = self._scope.integer(2) if isinstance(kind, Int) else self._value(kind)
        name = self._new("t")
        self._line(f"{name} = {x.text}", f"{name} = {x.plain}")
        self._scope.values.append(Value(x.kind, name, name, x.signed))

    def _declare(self, kind=None):
        kind = kind or draw_kind(self._source, self._fields, self._records)
        x, name = self._value(kind), self._new("v")
        self._line(f"{name} = Variable({kind}, {x.text})", f"{name} = {x.plain}")
        self._hold(name, kind)
        return self._variables[-1]

    def _assign(self, variable=None):
        variable = variable or self._source.choice(self._variables or [self._declare()])
        name, kind, in_part = variable.name, variable.kind, self._source.random() < 0.7
        if in_part and isinstance(kind, Record):
            n = self._source.randrange(len(kind.members))
            x = self._value(kind.members[n])
            self._line(f"{name}.m{n} = {x.text}", f"{name} = replace({name}, m{n}={x.plain})")
        elif in_part and isinstance(kind, Row):
            at = made(None, "{}", self._scope.index(kind.count, public=True))
            x = self._value(kind.entry)
            self._line(
                f"{name}[{at.text}] = {x.text}", f"{name} = put({name}, {at.plain}, {x.plain})"
            )
        else:
            x = self._value(kind)
            self._line(f"{name}.value = {x.text}", f"{name} = {x.plain}")

    def _body(self, begin=lambda: None, end=lambda: None):
        """Each pass changes a variable from before the loop."""
        outer = self._scope, self._variables, self._streams
        kept = self._source.choice(self._variables)
        self._scope, self._variables, self._streams = self._scope.inner(), [*self._variables], []
        self._level, self._function.loops = self._level + 1, True
        begin()
        self.statements(self._source.randrange(3))
        self._assign(kept)
        end()
        self._level -= 1
        self._scope, self._variables, self._streams = outer

    def _repeat(self):
        source, i = self._source, self._new("i")
        if not self._variables:
            self._declare()
        counts = [x.name for x in self._function.parameters if x.kind is COUNT]
        counts += (f"{x.text} % 3" for x in self._scope.public)
        many = (257,) if self._level == 1 and not self._fields else ()
        passes = source.choice([0, 1, 2, 3, 4, 5, *many, *counts, *counts, *counts])
        self._line(f"for {i} in repeat({passes}):", f"for {i} in range({passes}):")

        def begin():
            self._scope.public.append(index := Value(COUNT, i, i))
            self._scope.values.append(index)

        self._body(begin)

    def _walk(self, stream):
        source, x, at, name = self._source, self._new("x"), self._new("at"), stream.name
        if not self._variables:
            self._declare()
        kind, size, end = stream.kind.entry, 1, b""
        if stream.kind.is_bytes and source.random() < 0.7:
            size = source.choice((1, 2, 3, 4, 7, 8, 16))
            end = b"" if stream.written else source.choice((b"", b"\x01", b"ab"))
            kind, items = octets(size + len(end)), f"{name}.blocks({size}, end={end})"
            read = f"({name}[{at} : {at} + {size}] + {end}).ljust({kind.count}, bytes(1))"
            back = f"({name}[:{at}] + {x} + {name}[{at} + {size} :])[: len({name})]"
        else:
            items, read, back = name, f"{name}[{at}]", f"put({name}, {at}, {x})"
        self._line(f"for {x} in {items}:", f"for {at} in range(0, len({name}), {size}):")

        def begin():
            self._line("", f"{x} = {read}")
            if stream.written:
                self._hold(x, kind)
            else:
                self._scope.values.append(Value(kind, x, x))

        def finish():
            if stream.written:
                self._assign(Parameter(x, kind))
                self._line("", f"{name} = {back}")

        self._body(begin, finish)

    def _walk_together(self, streams):
        i, first = self._new("i"), streams[0].name
        if not self._variables:
            self._declare()
        self._line(f"for {i} in repeat({first}.length):", f"for {i} in range(len({first})):")

        def begin():
            for x in streams:
                entry = f"{x.name}[{i}]"
                self._scope.values.append(Value(x.kind.entry, entry, entry))

        def finish():
            for x in (x for x in streams if x.written):
                y = self._value(x.kind.entry)
                self._line(f"{x.name}[{i}] = {y.text}", f"{x.name} = put({x.name}, {i}, {y.plain})")

        self._body(begin, finish)

    def _argument(self, x, taken):
        """For a parameter that is written, a variable that no other has."""
        if x.kind is COUNT:
            counts = [y.name for y in self._function.parameters if y.kind is COUNT]
            return made(COUNT, "{}", self._source.choice([0, 1, 3, *counts]))
        alike = [y for y in self._streams if y.kind == x.kind and y.written >= x.written]
        if given := next((y.name for y in alike if y.name not in taken), None):
            return Value(x.kind, given, given)
        kind = (
            Row(x.kind.entry, self._source.randint(1, 5), x.kind.is_bytes) if x.varies else x.kind
        )
        if not x.written:
            return self._value(kind)
        free = [y for y in self._variables if y.kind == kind and y.name not in taken]
        name = (self._source.choice(free) if free else self._declare(kind)).name
        return Value(kind, name, name)

    def _call(self, callee):
        arguments = []
        for x in callee.parameters:
            arguments.append(self._argument(x, [y.text for y in arguments]))
        results = [Value(kind, name := self._new("t"), name) for kind in callee.results]
        changed = [y for x, y in zip(callee.parameters, arguments, strict=True) if x.written]
        texts, plains = (
            ", ".join(getattr(x, side) for x in arguments) for side in ("text", "plain")
        )
        taken = "".join(f"{x.text}, " for x in results).removesuffix(", ")
        self._line(
            f"{taken}{' = ' if taken else ''}{callee.name}({texts})",
            f"{', '.join(x.plain for x in (*results, *changed))} = spec_{callee.name}({plains})",
        )
        self._scope.values += results
        self._function.loops |= callee.loops

    def statements(self, number):
        source = self._source
        for _ in range(number):
            callees = [x for x in self._callees if self._level == 1 or not x.loops]
            match source.choice(("let", "let", "declare", "assign", "repeat", "call", "call")):
                case "declare":
                    self._declare()
                case "assign":
                    self._assign()
                case "repeat" if self._level < 3:
                    self._repeat()
                case "call" if callees:
                    self._call(source.choice(callees))
                case _:
                    self._let()

    def whole(self):
        function = self._function
        self.statements(self._source.randrange(3))
        for stream in [x for x in self._streams if not x.kind.shared]:
            self._walk(stream)
        if shared := [x for x in self._streams if x.kind.shared]:
            self._walk_together(shared)
        self.statements(self._source.randrange(3))
        for x in function.parameters:
            if x.written and not x.varies:
                self._assign(x)
        results = [self._mixed(kind) for kind in function.results]
        changed = [x.name for x in function.parameters if x.written]
        text = ", ".join(x.text for x in results)
        self._line(f"return {text}", f"return {', '.join([*(x.plain for x in results), *changed])}")

    def _mixed(self, kind):
        """An integer result takes in several values, so that little of the kernel is dead."""
        if not isinstance(kind, Int):
            return self._value(kind)
        terms = [
            self._scope.integer(0) for _ in range(self._source.randrange(len(self._scope.values)))
        ]
        total = " + ".join(["{}"] * (1 + len(terms)))
        return made(kind, f"({total}) % 2**{kind.bits}", self._value(kind), *terms)


def _signature(source, name, fields, records):
    results = [draw_kind(source, fields, records) for _ in range(source.choice((0, 1, 1, 1, 2)))]
    room = source.choice((2, 3, 4, 5, 6, 10, MAX_PARAMETERS - len(results)))
    parameters, shares = [], source.random() < 0.3
    while room > 0:
        kind, written = draw_kind(source, fields, records), source.random() < 0.2
        match source.randrange(14):
            case 0 | 1 if room > 1:
                kind = source.choice((octets(None), Row(draw_leaf(source, fields), None)))
                kind, room = replace(kind, shared=shares), room - 1
            case 2 if parameters:
                kind, written = COUNT, False
            case 3 | 4 | 5 if results:  # so that it may be the same buffer as a result
                kind = source.choice(results)
        parameters.append(Parameter(f"a{len(parameters)}", kind, written))
        room -= 1
    parameters[0].written |= not results
    return Function(name, parameters, results)


def draw_file(seed, kernels):
    """The text of a file of so many kernels. Each may call those before it."""
    source = random.Random(seed)
    names = "FG"[: source.choice((0, 1, 1, 1, 2))]
    fields = [Element(name, draw_prime(source)) for name in names]
    records = [draw_record(source, f"S{n}", fields) for n in range(2)]
    parts = [HEAD, *(f'{x} = Field({x.p:#x}, name="{x.name.lower()}")' for x in fields)]
    for record in records:
        members = (f"    m{n}: {kind}" for n, kind in enumerate(record.members))
        parts += "", "", f"class {record}(Struct):", *members
    parts += "", ""
    functions = []
    for n in range(kernels):
        private = "_" if n < kernels - 1 and source.random() < 0.3 else ""
        function = _signature(source, f"{private}k{n}", fields, records)
        callees = [
            x for x in functions if not any(y.varies and y.kind.shared for y in x.parameters)
        ]
        Writer(source, function, fields, records, callees).whole()
        functions.append(function)
    return "\n".join([*parts, *map(str, functions)])
