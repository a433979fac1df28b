"""The two sides of a contract: what a description is given, and what a call must pass."""

from collections.abc import Mapping, Sequence

from .memory import Ref, Span
from .numbers import Number
from .program import ENDLESS, Access, Address, Limbs, Region
from .recorder import Recorder
from .signature import (
    MAX_PARAMETERS,
    MAX_UNSIGNED,
    Array,
    ByValue,
    Count,
    Input,
    Kernel,
    Length,
    Output,
    Parameter,
    Shape,
    Varying,
)

Argument = Ref | Number | int


def _length_of(shape: Shape) -> str | None:
    return shape.length if isinstance(shape, Varying) else None


def _fault_in(x: Parameter, parameters: Sequence[Parameter]) -> str | None:
    if sum(other.name == x.name for other in parameters) > 1:
        return f"two parameters are named {x.name}: rename one"
    if isinstance(x, Count):
        fits = 0 <= x.min <= x.max and (isinstance(x, Length) or x.max <= MAX_UNSIGNED)
        return None if fits else f"keep the count {x.name} from 0 to {MAX_UNSIGNED}, or use Length"
    if isinstance(x, ByValue) and x.shape.cells[0].max >> 32:
        return f"{x.name} is passed by value: keep it below 2^32, or pass a buffer"
    length = _length_of(x.shape)
    if length and not any(isinstance(y, Length) and y.name == length for y in parameters):
        return f"the length of {x.name} must be a Length among the parameters"
    inputs = (y for y in parameters if isinstance(y, Input) and not isinstance(y, Output | ByValue))
    alike = {y.name for y in inputs if _length_of(y.shape) == length}
    if isinstance(x, Output) and (isinstance(x.may_alias, str) or {*x.may_alias} - alike):
        return f"{x.name}'s may_alias must be a tuple of the names of inputs with its length"
    return None


def check_parameters(b: Recorder, kernel: Kernel) -> None:
    if (count := len(kernel.parameters)) > MAX_PARAMETERS:
        limit = f"a kernel takes at most {MAX_PARAMETERS} arguments, and this takes {count}"
        b.fail(f"{limit}: gather some in a struct", b.definition)
    for parameter in kernel.parameters:
        if fault := _fault_in(parameter, kernel.parameters):
            b.fail(fault, b.definition)


def receive_arguments(b: Recorder, kernel: Kernel) -> list[Ref | Number]:
    counts = {}
    for x in kernel.parameters:
        if isinstance(x, Count):
            counts[x.name] = count = Number.computed(b, x.max, ())
            b.minima[count.limbs] = x.min

    def view(x: Parameter) -> Ref | Number:
        if isinstance(x, Count):
            return counts[x.name]
        if isinstance(x, ByValue):
            return Number.computed(b, x.shape.cells[0].max, (), x.secret)
        shape, varies = x.shape, isinstance(x.shape, Varying)
        size = shape.entry.size if isinstance(shape, Varying) else shape.size
        if isinstance(x, Output):
            region = Region(x.name, "argument", size, may_alias=x.may_alias, varies=varies)
        else:
            region = Region(x.name, "argument", size, x.secret, writable=False, varies=varies)
        if isinstance(shape, Varying):
            return Span(b, Address(region), shape, length=counts[shape.length])
        return Ref(b, Address(region), shape)

    return list(map(view, kernel.parameters))


def _keeps_bounds(ours: Shape, parameter: Input | Output, theirs: Shape) -> bool:
    reads, writes = isinstance(parameter, Input), isinstance(parameter, Output)
    return len(ours.cells) == len(theirs.cells) and all(
        x.size == y.size and not (reads and x.max > y.max) and not (writes and y.max > x.max)
        for x, y in zip(ours.cells, theirs.cells, strict=True)
    )


class _Call:
    def __init__(self, b: Recorder, callee: Kernel, arguments: Mapping[str, Argument]) -> None:
        self._b, self._callee, self._arguments = b, callee, arguments

    def _misfit(self, parameter: Parameter) -> str:
        return f"the argument does not keep the contract of {self._callee.name}'s {parameter.name}"

    def _require_public(self, parameter: Parameter, is_secret: bool) -> None:
        if is_secret and not (isinstance(parameter, Input) and parameter.secret):
            whose = f"{self._callee.name}'s {parameter.name}"
            self._b.fail(f"{whose} is public, and the argument is secret")

    def number(self, parameter: Count | ByValue) -> Limbs:
        b, given = self._b, self._arguments[parameter.name]
        if isinstance(given, Ref):
            b.fail(self._misfit(parameter))
        number = Number.of(b, given)
        self._require_public(parameter, number.secret)
        if isinstance(parameter, Count):
            least, most = parameter.min, parameter.max
        else:
            least, most = 0, parameter.shape.cells[0].max
        if number.least < least or number.max > most:
            b.fail(self._misfit(parameter))
        return number.limbs

    def _has_length(self, given: Ref, parameter: Input | Output, length: Number) -> bool:
        """An array of fixed length may be longer than it need be, unless it is only written."""
        if isinstance(given, Span):
            return given.length.limbs == length.limbs
        is_whole = isinstance(parameter, Input) or length.least == len(given)
        return is_whole and length.max <= len(given)

    def buffer(self, parameter: Input | Output) -> Access:
        """An output is declared later, once all the inputs have been read."""
        b, given, theirs = self._b, self._arguments[parameter.name], parameter.shape
        if not isinstance(given, Ref):
            b.fail(self._misfit(parameter))
        if isinstance(theirs, Varying) and isinstance(given.shape, Array):
            fits = self._has_length(given, parameter, Number.of(b, self._arguments[theirs.length]))
            fits &= _keeps_bounds(given.shape.entry, parameter, theirs.entry)
        else:
            fits = _keeps_bounds(given.shape, parameter, theirs)
        if not fits or (theirs.aligned and not given.shape.aligned):
            b.fail(self._misfit(parameter))
        if given.address.region.kind == "constant" and b.traits.separate_flash:
            b.fail("a constant must be copied to RAM before it is passed")
        if isinstance(parameter, Input):
            self._require_public(parameter, given.address.region.secret)
            read = given.access(writes=False)
            if not isinstance(parameter, Output):
                return read
        if not given.address.region.writable:
            b.fail(f"{given.address.region.name} is read-only")
        return Access(given.address, ENDLESS if isinstance(given, Span) else given.shape.size, True)


def pass_arguments(
    b: Recorder, callee: Kernel, arguments: Sequence[Argument]
) -> tuple[Access | Limbs, ...]:
    """Refuses a call that does not keep the callee's contract."""
    names = (parameter.name for parameter in callee.parameters)
    call = _Call(b, callee, dict(zip(names, arguments, strict=True)))
    passed = {
        x: call.number(x) if isinstance(x, Count | ByValue) else call.buffer(x)
        for x in callee.parameters
    }
    for parameter, x in passed.items():
        if isinstance(parameter, Output) and isinstance(x, Access):
            b.touch(x)
            for other, y in passed.items():
                if other is not parameter and isinstance(y, Access) and x.conflicts(y):
                    is_same = x.address.offset == y.address.offset
                    if other.name not in parameter.may_alias or not is_same:
                        b.fail(f"{callee.name}'s {parameter.name} may not overlap {other.name}")
    return tuple(passed.values())
