"""The calling convention of one private kernel: which of its buffers travel in registers.

A schedule's `in_registers` asks for them. The words of the inputs take the first of the ISA's
`private_arguments`, and the pointers and counts take the next. The words of the result start from
the first again, so one kernel leaves its result where the next takes its first input.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from ..dsl import program as ir
from ..dsl.leakage import Leakage
from ..dsl.program import Limb, Program
from ..dsl.signature import ByValue, Count, InOut, Input, Kernel, Length, Output, Parameter
from .machine import Isa

Placed = tuple[tuple[Limb, tuple[str, ...]], ...]  # limbs, each with its registers
_INPUTS = ("first", "second")


@dataclass(frozen=True)
class Passing:
    registers: Mapping[str, tuple[str, ...]]  # of each parameter, by its name
    by_value: tuple[str, ...]  # the buffers whose registers hold their words, and not a pointer

    def without_values(self, kernel: Kernel) -> Kernel:
        """The contract of what is still passed through memory."""

        def alone(parameter: Parameter) -> Parameter:
            if not isinstance(parameter, Output):
                return parameter
            aliases = tuple(name for name in parameter.may_alias if name not in self.by_value)
            return replace(parameter, may_alias=aliases)

        left = (alone(x) for x in kernel.parameters if x.name not in self.by_value)
        return replace(kernel, parameters=tuple(left))


def passing_for(kernel: Kernel, isa: Isa, wanted: Collection[str]) -> Passing | None:
    """None stands for the platform's own convention.

    What cannot be had is left in memory: a string of bytes, a buffer that is too long, and a
    second input without the first. A convention that needs a reserved register is not used at all,
    and neither is any in a kernel that declares needs against leakage, or that takes more
    than counts and plain inputs and outputs.
    """
    if not wanted or not kernel.private or kernel.leakage != Leakage():
        return None
    if any(isinstance(x, InOut | ByValue | Length) for x in kernel.parameters):
        return None

    def words(parameter: Parameter) -> int:
        if isinstance(parameter, Count) or not parameter.shape.aligned:
            return isa.value_words + 1
        return parameter.shape.size // isa.word

    registers: dict[str, tuple[str, ...]] = {}
    free = isa.private_arguments
    inputs = (x for x in kernel.parameters if isinstance(x, Input))
    room = isa.value_words
    for role, given in zip(_INPUTS, inputs, strict=False):
        if role not in wanted or (count := words(given)) > room:
            break
        registers[given.name], free, room = free[:count], free[count:], room - count
    for result in kernel.parameters[:1] if "result" in wanted and not kernel.returns else ():
        if isinstance(result, Output) and words(result) <= isa.value_words:
            registers[result.name] = isa.private_arguments[: words(result)]
    by_value = tuple(registers)
    for parameter in kernel.parameters:
        if parameter.name not in by_value:
            registers[parameter.name], free = free[: isa.argument_words], free[isa.argument_words :]
    usable = all(taken and set(taken).isdisjoint(isa.reserved) for taken in registers.values())
    return Passing(registers, by_value) if by_value and usable else None


def passing_of(program: Program, isa: Isa) -> Passing | None:
    return passing_for(program.kernel, isa, program.choices.in_registers)


def possible_passings(kernel: Kernel, isa: Isa) -> list[Passing]:
    """All that a schedule can ask for. One with more buffers in registers comes first."""
    asked = ((*result, *_INPUTS[:n]) for n in (2, 1, 0) for result in (("result",), ()))
    found = (passing_for(kernel, isa, wanted) for wanted in asked)
    return list({x.by_value: x for x in found if x}.values())


@dataclass(frozen=True)
class Values:
    """The limbs that a kernel is given in registers and gives back, and where everything goes."""

    pointers: tuple[str, ...]  # the registers of the arguments that are left
    given: Placed
    results: Placed


@dataclass(frozen=True)
class CallWithValues(ir.Call):
    values: Values


@dataclass(frozen=True)
class ProgramWithValues(Program):
    values: Values
