"""The builder that a description is given: buffers, loops and calls."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial

from . import program
from .arguments import check_parameters, pass_arguments, receive_arguments
from .choices import Choices
from .fitting import fit, fit_kernel
from .footprint import check_footprint
from .forwarding import forward
from .loop import Countdown, Loop
from .memory import Ref
from .numbers import Number
from .program import Address, Call, Limb, Program, Region, Traits
from .recorder import Recorder, Scope
from .signature import MAX_UNSIGNED, Kernel, Output, Shape
from .source import Line, first_line, run_description, running_line
from .symbolic import Symbolic


class Builder(Recorder):
    def __init__(self, kernel: Kernel, traits: Traits, choices: Choices) -> None:
        super().__init__(kernel, traits, choices)
        self.constants: dict[str, Region] = {}
        self.steps = 0
        self.unfinished: list[Line] = []  # loops that have been asked for, and have not ended
        self._temporaries: dict[Region, Scope] = {}
        self._fitted = cache(partial(fit_kernel, traits=traits))

    @staticmethod
    def of(value: Symbolic) -> Builder:
        """The builder of the kernel that a number or a buffer belongs to."""
        b = value._recorder()
        assert isinstance(b, Builder)
        return b

    def is_building(self, kernel: Kernel) -> bool:
        return self.kernel.describe is kernel.describe

    def number(self, value: int) -> Number:
        return Number.constant(self, value)

    def scratch(self, shape: Shape, masks: bool = False) -> Ref:
        """A buffer in the stack frame. Buffers that are never in use together share space."""
        shape = fit(shape, self.traits)
        region = Region(f"t{len(self._temporaries) + 1}", "scratch", shape.size, masks=masks)
        self._temporaries[region] = self.scopes[-1]
        return Ref(self, Address(region), shape)

    def constant(self, name: str, shape: Shape, *values: int) -> Ref:
        """Read-only data, shared by all the kernels that use this name."""
        shape = fit(shape, self.traits)
        if len(values) != len(shape.cells):
            self.fail(f"the constant {name} has {len(shape.cells)} cells: give a value for each")
        cells = list(zip(shape.cells, values, strict=True))
        if any(not 0 <= value <= cell.max for cell, value in cells):
            self.fail(f"the constant {name} is beyond its bound")
        data = b"".join(value.to_bytes(cell.size, "little") for cell, value in cells)
        region = Region(name, "constant", shape.size, secret=False, writable=False, data=data)
        if self.constants.setdefault(name, region).data != data:
            self.fail(f"the constant {name} has other values already: give this one another name")
        return Ref(self, Address(self.constants[name]), shape)

    def redirect(self, temporary: Ref, output: Ref) -> bool:
        """Have a temporary made in the output from the start. Says whether that was safe."""
        cells = zip(temporary.shape.cells, output.shape.cells, strict=True)
        fits = output.shape.aligned and all(ours.max <= theirs.max for ours, theirs in cells)
        if not fits or self._temporaries.get(temporary.address.region) is not self.scopes[-1]:
            return False
        body = forward(self.body, temporary.address, temporary.shape.size, output.address)
        if body is not None:
            self.body[:] = body
            output.access(writes=True)
            self.redirected[temporary.address.region] = output.address.region.name
        return body is not None

    def loop(self, count: Number | int, step: int = 1) -> AbstractContextManager[Loop]:
        """Run the enclosed operations `count // step` times. The count is public."""
        count = Number.of(self, count)
        if count.secret:
            self.fail("a loop's count depends on a secret")
        if not 1 <= step <= MAX_UNSIGNED:
            self.fail(f"a loop's step is from 1 to {MAX_UNSIGNED}")
        self.unfinished.append(line := running_line())
        return self._loop(count, step, line)

    @contextmanager
    def _loop(self, count: Number, step: int, line: Line) -> Iterator[Loop]:
        fits = count.max <= min(self.ones, 2**self.traits.size_bits - 1)
        is_simple = fits and step == 1 and count.least > 0
        countdown = None if is_simple else Countdown(count, step)
        self.scopes.append(scope := Scope())
        loop = Loop(self, count, step)
        if countdown:
            countdown.enter(loop)
        yield loop
        if countdown:
            countdown.end_pass()
        pointers, limbs = loop.close()
        for check in scope.closing:
            check()
        self.scopes.pop()
        if countdown:
            passes = Limb(loop.passes, constant=all(limb.constant for limb in count.limbs))
            carried = limbs[0], *pointers, *limbs[1:]
            self.record(program.While(passes, carried, tuple(scope.body), step))
            loop.left = countdown.left()
        else:
            self.record(program.Loop(count.limb(0), (*pointers, *limbs), tuple(scope.body)))
        self.unfinished.remove(line)

    def apply(self, callee: Kernel, *arguments: Ref | Number | int) -> Ref:
        """Call a kernel whose first parameter is its output, and give that in a new buffer."""
        if not callee.parameters or not isinstance(output := callee.parameters[0], Output):
            self.fail(f"the first parameter of {callee.name} is no output: use `call`")
        self.call(callee, result := self.scratch(output.shape), *arguments)
        return result

    def call(self, callee: Kernel, *arguments: Ref | Number | int) -> None:
        """Call another kernel. Its contract must hold for these arguments."""
        if not isinstance(callee, Kernel):
            self.fail(f"only a kernel can be called, and this is of type {type(callee).__name__}")
        callee, name = self._fitted(callee), callee.name
        if len(arguments) != len(callee.parameters):
            self.fail(f"{name} takes {', '.join(x.name for x in callee.parameters) or 'nothing'}")
        if callee.returns:
            self.fail(f"the result of {name} would be lost: have it store its bit in an output")
        self.record(Call(callee, pass_arguments(self, callee, arguments)))


def _result(b: Builder, kernel: Kernel, answer: object) -> Limb | None:
    if not kernel.returns:
        if answer is not None:
            b.fail("what it returns is lost: store it, or set the kernel's `returns`", b.definition)
        return None
    if answer is None:
        b.fail(f"it returns nothing: return a bit that is 1 if {kernel.returns}", b.definition)
    if not isinstance(answer, Number) or answer.max > 1 or answer.secret:
        problem = "the result must be one public bit; `reveal` it if it is meant to be known"
        b.fail(problem, b.definition)
    if not b.is_within(answer.limb(0), b.scopes):
        b.fail("it returns a value made inside a loop: keep it in a `loop.carry`", b.definition)
    return answer.limb(0)


def build(kernel: Kernel, traits: Traits, choices: Choices) -> Program:
    """Run a kernel's description."""
    b = Builder(kernel := fit_kernel(kernel, traits), traits, choices)
    b.definition = first_line(kernel.describe)
    check_parameters(b, kernel)
    views = receive_arguments(b, kernel)
    arguments = [x.address.region if isinstance(x, Ref) else x.limbs for x in views]
    answer = run_description(kernel.describe, b, *views)
    for line in b.unfinished:
        b.fail("a loop encloses nothing: write `with b.loop(count) as loop:`", line)
    result = _result(b, kernel, answer)
    check_footprint(b, arguments)
    body, methods, constants = tuple(b.body), tuple(b.methods), tuple(b.constants.values())
    return Program(
        kernel, traits, tuple(arguments), body, result, methods, constants, choices, b.steps
    )
