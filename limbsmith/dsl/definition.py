"""One kernel of a user's: its signature, its trace, calls of it, and its contract."""

from __future__ import annotations

import inspect
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import FrozenInstanceError
from functools import cached_property
from types import FunctionType
from typing import Any, get_args, get_origin

from limbsmith.generator.dsl import signature
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.fitting import fit_kernel
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import MAX_PARAMETERS, Kernel, Output
from limbsmith.generator.statement import Statement
from .annotations import evaluated, fixed_type, meaning_of
from .errors import (
    KernelError,
    Line,
    blaming,
    describe,
    fail,
    failing_line,
    in_users_words,
    running_line,
    users_frame,
)
from .memory import Place, in_place, store
from .names import identifier, parameter_name
from .parameters import ByPointer, Parameter, parameter, pass_arguments
from .source import def_line, parameter_line, return_line
from .trace import ACTIVE, Step, Trace, current, record, replay
from .types import Type

_EXAMPLE = "@kernel(spec=lambda a, b: a + b)"


class Definition:
    """`inner` has the local names that its annotations may use."""

    def __init__(
        self, function: FunctionType, spec: Callable[..., Any], name: str, inner: Mapping[str, Any]
    ) -> None:
        self.function, self.spec, self.name = function, spec, name
        self.doc = inspect.getdoc(function) or ""
        self.line = def_line(Line(function.__code__.co_filename, function.__code__.co_firstlineno))
        self.signature, self._inner = inspect.signature(function), dict(inner)
        self._taken: list[str] = []
        self._shared: dict[str, str] = {}  # the name in C of each length that arrays share
        self._given: dict[str, Step] = {}  # for each parameter of the contract, in order
        self._kernels: dict[Traits, Kernel] = {}
        self._is_tracing = False
        with blaming(self.line):
            identifier(name, "a kernel's name")
            self.results = self._read_results()
            self.parameters = {x: self._read(y) for x, y in self.signature.parameters.items()}
            if not self.results and not any(x.is_written for x in self.parameters.values()):
                fail("this kernel gives nothing: return a value, or make a parameter InOut[...]")
            if len(self._taken) > MAX_PARAMETERS:
                fail(f"its C function would have over {MAX_PARAMETERS} parameters: use a Struct")

    @property
    def private(self) -> bool:
        return self.name.startswith("_")

    def _evaluated(self, annotation: object) -> object:
        return evaluated(annotation, self.function.__globals__, self._inner)

    def _new_name(self, name: str, shared: bool = False) -> str:
        if shared and name in self._shared:
            return self._shared[name]
        self._taken.append(new := parameter_name(name, self._taken))
        return self._shared.setdefault(name, new) if shared else new

    @cached_property
    def _contracts(self) -> list[signature.Parameter]:
        """The results come first. A length comes after the last array that has it."""
        outputs = [Output(name, x.shape, self._sharing(x)) for name, x in self.results.items()]
        given = [x for each in self.parameters.values() for x in each.contract()]
        return [*outputs, *(x for n, x in enumerate(given) if x not in given[n + 1 :])]

    def _read_results(self) -> dict[str, Type]:
        if self.signature.return_annotation is self.signature.empty:
            fail("the result has no type: write `-> F`, `-> tuple[F, F]` or `-> None` before the :")
        written = self._evaluated(self.signature.return_annotation)
        self._gives_tuple = get_origin(written) is tuple
        if isinstance(written, tuple):
            fail("several results are annotated as `-> tuple[F, F]`")
        if not self._gives_tuple:
            named = {} if written is None else {"result": written}
        else:
            named = {f"result{n}": self._evaluated(x) for n, x in enumerate(get_args(written))}
            if len(named) < 2:
                fail("a tuple has two results or more: write the one result's type alone")
        return {self._new_name(x): fixed_type(y, "the type of a result") for x, y in named.items()}

    def _read(self, given: inspect.Parameter) -> Parameter:
        with blaming(parameter_line(self.line, name := given.name)):
            if given.kind not in (given.POSITIONAL_ONLY, given.POSITIONAL_OR_KEYWORD):
                fail("a kernel has a plain list of parameters, as in C: remove the * or **")
            if given.default is not given.empty:
                fail(f"{name} has a default, which C cannot have: remove it")
            if given.annotation is given.empty:
                fail(f"{name} has no type: annotate it, as in `{name}: F` or `{name}: UInt[32]`")
            meaning = meaning_of(self._evaluated(given.annotation), f"the type of {name}")
            return parameter(identifier(name, "a parameter's name"), meaning, self._new_name)

    @cached_property
    def trace(self) -> Trace:
        """It is made when it is first wanted, so a kernel may use what is defined below it."""
        if self._is_tracing:
            fail(f"{self.name} would call itself, and its stack must have a bound: write a loop")
        token, self._is_tracing = ACTIVE.set(trace := Trace(self.line)), True
        try:
            with blaming(self.line):
                self._describe(trace)
        finally:
            ACTIVE.reset(token)
            self._is_tracing = False
        return trace

    def _describe(self, trace: Trace) -> None:
        self._given = {x.name: trace.parameter() for x in self._contracts}
        received = {name: x.receive(self._given) for name, x in self.parameters.items()}
        answer = self._run([value for value, _ in received.values()])
        trace.require_open(trace.scopes[0])
        for name, (_, buffer) in received.items():
            given = self.parameters[name]
            if buffer and given.is_written and not buffer.written:
                cure = f"assign `{name}.value = ...` or a part of it, or else remove the InOut"
                fail(f"{name} is never written: {cure}", parameter_line(self.line, name))
            if buffer and any(given.name in self._sharing(x) for x in self.results.values()):
                buffer.forget()
        with blaming(return_line(self.line)):
            self._give(answer, [self._given[name] for name in self.results])

    def _run(self, arguments: Sequence[object]) -> object:
        try:
            with blaming(None):
                return self.function(*arguments)
        except KernelError:
            raise
        except FrozenInstanceError as error:
            problem = (
                "an input or a value cannot be written: annotate the parameter as InOut[...], or "
                "make a new struct"
            )
            fail(problem, failing_line(error, self.line))
        except Exception as error:
            fail(in_users_words(error), failing_line(error, self.line))

    def _give(self, answer: object, outputs: Sequence[Step]) -> None:
        """The results are written last, so each may share a buffer with an input."""
        types = [*self.results.values()]
        if not types and answer is not None:
            fail(f"it returns {describe(answer)}: write the result's type in place of `-> None`")
        if types and answer is None:
            fail("it returns nothing: end it with `return` and its result")
        answers = answer if self._gives_tuple else (answer,)[: len(types)]
        if not isinstance(answers, tuple) or len(answers) != len(types):
            fail(f"it returns {describe(answer)}: return a tuple of its {len(types)} results")
        names = (f"result {n}" if self._gives_tuple else "the result" for n in range(len(types)))
        leaves = [x.steps(*y) for x, *y in zip(types, answers, names, strict=True)]

        def run(b: Builder, *given: Any) -> None:
            rest = iter(given[len(types) :])
            values = [[next(rest) for _ in x.leaves] for x in types]
            _write_results(b, [*zip(types, given, values, strict=False)])

        record(run, *outputs, *(x for steps in leaves for x in steps), effect=True)

    def _sharing(self, result: Type) -> tuple[str, ...]:
        inputs = (x for x in self.parameters.values() if isinstance(x, ByPointer))
        return tuple(x.name for x in inputs if x.may_share(result))

    def call(self, positional: Sequence[object], named: Mapping[str, object]) -> Any:
        if not ACTIVE.get():
            fail(f"only a kernel can call {self.name}: in a spec, write {self.name}.spec(...)")
        try:
            values = self.signature.bind(*positional, **named).arguments
        except TypeError as error:
            fail(f"{error}: write {self.name}({', '.join(self.parameters)})")
        _ = self.trace  # it is described now, so that a circle of calls is found
        current().needs[self] = None
        passed = pass_arguments(self.parameters, values)
        places = [Place.scratch(x) for x in self.results.values()]
        passed |= {name: x.ref() for name, x in zip(self.results, places, strict=True)}
        steps = (passed[name] for name in self._given)
        record(lambda b, *given: b.call(self.kernel(b.traits), *given), *steps, effect=True)
        results = tuple(x.read() for x in places)
        return results if self._gives_tuple else results[0] if results else None

    def kernel(self, traits: Traits) -> Kernel:
        """The generator's kernel, fitted to one machine."""
        if traits not in self._kernels:
            self._kernels[traits] = fit_kernel(self._contract(traits), traits)
        return self._kernels[traits]

    def _contract(self, traits: Traits) -> Kernel:
        trace, given = self.trace, self.parameters.values()

        def described(b: Builder, *arguments: Ref | Number) -> None:
            replay(b, trace.scopes[0], dict(zip(self._given.values(), arguments, strict=True)))

        results = [(name, x.reading(traits)) for name, x in self.results.items()]
        results += ((x.name, x.reading(traits)) for x in given if x.is_written)
        arguments = tuple((x.name, x.reading(traits)) for x in given)
        return Kernel(
            self.name,
            " ".join(self.doc.partition("\n\n")[0].split()) or self.name,
            tuple(self._contracts),
            described,
            private=self.private,
            scrub="nothing" if self.private else "all",  # which wipes for its callees too
            statement=Statement(self.spec, arguments, tuple(results), self.function),
        )


def _write_results(b: Builder, results: Sequence[tuple[Type, Ref, list[Ref | Number]]]) -> None:
    """A temporary that nothing else is taken from is made in its output, where that is safe."""
    lying = (x for _, _, leaves in results for x in leaves if isinstance(x, Ref))
    uses = Counter(x.address.region for x in lying)

    def moves(type_: Type, output: Ref, leaves: Sequence[Ref | Number]) -> bool:
        source = in_place(type_, leaves)
        is_alone = source is not None and uses[source.address.region] == len(leaves)
        return source is not None and is_alone and b.redirect(source, output)

    copies = []
    for type_, output, leaves in results:
        if not moves(type_, output, leaves):
            each = zip(type_.leaves, type_.refs(output), ([x] for x in leaves), strict=True)
            copies += [x for x in each if not moves(*x)]
    for copy in copies:
        store(*copy)


class UserKernel:
    """What @kernel makes of a function. Another kernel can call it, and a spec its `spec`."""

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self.name, self.spec = definition.name, definition.spec
        self.doc = self.__doc__ = definition.doc

    def __repr__(self) -> str:
        return f"the kernel {self.name}"

    def __call__(self, /, *positional: object, **named: object) -> Any:
        return self._definition.call(positional, named)


def definition_of(kernel: UserKernel) -> Definition:
    return kernel._definition


def _check_spec(spec: Callable[..., Any], names: Sequence[str]) -> None:
    wanted = f"write spec=lambda {', '.join(names)}: ..."
    if not isinstance(spec, FunctionType):
        fail(f"the spec is {describe(spec)}, and must be a plain Python function: {wanted}")
    theirs = inspect.signature(spec)
    try:
        bound = theirs.bind(*names).arguments
    except TypeError:
        fail(f"the spec takes ({', '.join(theirs.parameters)}), unlike its kernel: {wanted}")
    if {*bound} == {*names} and [*bound] != [*names]:
        fail(f"the spec has the kernel's parameters in another order: {wanted}")


def kernel(
    *_: object, spec: Callable[..., Any] | None = None, name: str | None = None
) -> Callable[[Callable[..., Any]], UserKernel]:
    """Marks a typed function as a kernel. `spec` computes the same, in plain Python."""
    if _ or spec is None:
        fail(f"a kernel needs a spec, which says in plain Python what it computes: {_EXAMPLE}")
    line = running_line()

    def mark(function: Callable[..., Any]) -> UserKernel:
        if not isinstance(function, FunctionType):
            fail(f"@kernel marks a plain function, and this is {describe(function)}: write a def")
        given = function.__name__ if name is None else name
        definition = Definition(function, spec, given, users_frame().f_locals)
        with blaming(line):
            _check_spec(spec, [*definition.parameters])
        return UserKernel(definition)

    return mark
