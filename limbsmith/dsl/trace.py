"""The steps that a kernel's Python leaves, and their replay on the builder of one machine."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NoReturn

from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.errors import GenerationError
from .errors import Line, fail, running_line

MAX_STEPS = 50_000


@dataclass(eq=False)
class Scope:
    """The body of a kernel or of a loop."""

    line: Line
    steps: list[Step] = field(default_factory=list)
    passes: int = 1  # that the generator's checks follow one by one


@dataclass(eq=False)
class Step:
    """`run` gets the builder and what its operands gave. That of a loop is a context manager."""

    run: Callable[..., Any]
    operands: tuple[Step, ...]
    line: Line
    scope: Scope
    effect: bool = False  # it is made even if nothing uses it
    body: Scope | None = None
    # A read gives only its place in memory, unless it must be made at once. memory.py has the rule.
    changeable: bool = False
    overwritten: bool = False
    at_once: bool = False


class Trace:
    def __init__(self, line: Line) -> None:
        self.scopes = [Scope(line)]  # those that are open, the innermost last
        self.needs: dict[object, None] = {}  # the kernels that it may call, in order
        self._count = 0

    def use(self, step: Step) -> None:
        if step.scope not in self.scopes:
            fail(
                f"this uses a value from line {step.line.number}, which is inside a loop that has "
                "ended or in another kernel: make `v = Variable(type, first)` before the loop and "
                "assign `v.value` in it, or pass the value as an argument"
            )
        step.at_once |= step.overwritten or (step.changeable and step.scope is not self.scopes[-1])

    def step(self, run: Callable[..., Any], operands: Sequence[Step], effect: bool = False) -> Step:
        """A step of the innermost scope that is not yet among its steps."""
        self._count += 1
        if self._count > MAX_STEPS:
            fail(f"a kernel has at most {MAX_STEPS:,} steps: roll a loop up with `repeat(count)`")
        for operand in operands:
            self.use(operand)
        return Step(run, tuple(operands), running_line(), self.scopes[-1], effect)

    def parameter(self) -> Step:
        """A step that is never run, since the replay is given what it stands for."""
        return self.step(NotImplementedError, ())

    def open_loop(self, run: Callable[..., Any], *operands: Step) -> Step:
        """The steps of its body may take it as an operand, to get the builder's loop."""
        loop = self.step(run, operands, effect=True)
        loop.body = Scope(loop.line)
        self.scopes.append(loop.body)
        return loop

    def close_loop(self, loop: Step) -> None:
        self.require_open(loop.body)
        self.scopes.pop()
        loop.scope.steps.append(loop)

    def require_open(self, scope: Scope | None) -> None:
        if self.scopes[-1] is not scope:
            fail(
                "`break` and `return` cannot leave this loop, which makes all its passes: "
                "keep the answer in a Variable, and update it with `select`",
                self.scopes[-1].line,
            )


ACTIVE: ContextVar[Trace | None] = ContextVar("trace", default=None)


def current() -> Trace:
    return ACTIVE.get() or fail(
        "this can be done only while a kernel is described: move it into a function marked @kernel"
    )


def record(run: Callable[..., Any], *operands: Step, effect: bool = False) -> Step:
    step = current().step(run, operands, effect)
    step.scope.steps.append(step)
    return step


def record_early(run: Callable[..., Any], *operands: Step) -> Step:
    """A step that is made before every open loop that its operands do not come from."""
    scopes, step = current().scopes, current().step(run, operands)
    step.scope = max((x.scope for x in operands), key=scopes.index, default=scopes[0])
    step.scope.steps.append(step)
    return step


def _backwards(scope: Scope) -> Iterator[Step]:
    for step in reversed(scope.steps):
        if step.body:
            yield from _backwards(step.body)
        yield step


def replay(b: Builder, scope: Scope, given: dict[Step, Any]) -> None:
    """Make the steps that matter. `given` has what the parameters give."""
    needed: set[Step] = set()
    for step in _backwards(scope):
        if step.effect or step in needed:
            needed.update((step, *step.operands))

    def run(scope: Scope) -> None:
        for step in scope.steps:
            if step not in needed:
                continue
            try:
                with b.quoting(step.line.text):
                    given[step] = step.run(b, *(given[x] for x in step.operands))
                    if step.body:
                        with given[step] as loop:
                            given[step] = loop
                            run(step.body)
            except GenerationError as error:  # a limit of this machine
                fail(str(error).splitlines()[0], step.line)

    run(scope)


class Symbolic:
    """Known only when the kernel runs. It refuses the questions that Python would answer itself."""

    __slots__ = ()

    def __bool__(self) -> NoReturn:
        fail(
            "`if`, `while`, `and`, `or`, `not`, `min` and `max` cannot test a value that is known "
            "only when the kernel runs: choose with select(bit, if_true=x, if_false=y), and join "
            "bits with &, | and ^ 1"
        )

    def __index__(self) -> NoReturn:
        fail(
            f"Python needs a number here, and {self!r} is known only when the kernel runs: loop "
            "with `for i in repeat(count)`, and make a table with `Array[type, length](list)`"
        )

    __int__ = __float__ = __index__

    def __hash__(self) -> NoReturn:
        fail(f"a set or a dict cannot look up {self!r}: compare with ==, and choose with `select`")


class Scalar(Symbolic):
    """An integer or an element. Its step gives a `Number`, or the `Ref` of where that lies."""

    __slots__ = ("_step",)
    _step: Step


def step_of(value: Scalar) -> Step:
    return value._step


class Bounded(Scalar):
    """What indexing needs to know of an integer."""

    __slots__ = ("_high", "_low", "_secret")
    _low: int
    _high: int
    _secret: bool


def range_of(value: Bounded | int) -> tuple[int, int]:
    """The least and the greatest that it may be."""
    return (value, value) if isinstance(value, int) else (value._low, value._high)


def is_secret(value: Bounded | int) -> bool:
    return not isinstance(value, int) and value._secret
