"""How a kernel gets its arguments: by the platform's convention, or by one of its own.

A private kernel may take a buffer's words in registers, or give them there. An image does not say
which convention a kernel has, so run.py tries those that the generator offers.
The one that is found is used both to prove the kernel and at each call of it. So a wrong
guess proves nothing false: the kernel, or its callers, are then left unproved.

A contract speaks of buffers. So the words are copied between the registers and a region that
stands for the buffer, and to which the code has no pointer. So is a number that C passes by value.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from limbsmith.generator.dsl.signature import ByValue, Count, Input, Kernel, Output, is_long
from limbsmith.generator.isa.machine import Places
from limbsmith.generator.isa.passing import Passing
from .cpu import Cpu
from .memory import STACK, Region
from .values import SECRET, Place, Secret, Value, as_data


def _to_registers(cpu: Cpu, region: Region, registers: Sequence[str], start: int = 0) -> None:
    for index, register in enumerate(registers):
        word = region.get(start + index * cpu.word, cpu.word)
        cpu.r[register] = Secret() if word is SECRET else word


def _from_registers(cpu: Cpu, region: Region, registers: Sequence[str], start: int = 0) -> None:
    for index, register in enumerate(registers):
        region.put(start + index * cpu.word, cpu.word, as_data(cpu.r[register]))
        region.writers[start + index * cpu.word] = cpu.at


def _places(cpu: Cpu, kernel: Kernel) -> Iterator[tuple[int, int, tuple[str, ...] | int]]:
    """For each word of a call by C: its argument's index, its offset in that, and its place."""
    words = cpu.abi.words(map(is_long, kernel.parameters))
    pairs = zip(words, cpu.argument_places(len(words)), strict=True)
    return ((*word, place) for word, place in pairs if word)


def places_by_argument(cpu: Cpu, kernel: Kernel) -> list[Places]:
    """The registers of each, and its offsets among the arguments on the stack, lowest first."""
    found: list[Places] = [() for _ in kernel.parameters]
    for index, _, at in sorted(_places(cpu, kernel), key=lambda x: x[1]):
        found[index] += (at - cpu.return_bytes,) if isinstance(at, int) else at
    return found


def stacked_bytes(cpu: Cpu, kernel: Kernel) -> int:
    """Of the arguments that C passes on the stack."""
    return cpu.abi.pointer_bytes * sum(isinstance(at, int) for *_, at in _places(cpu, kernel))


def enter(
    cpu: Cpu, entry: int, kernel: Kernel, passing: Passing | None, arguments: Sequence[Value]
) -> None:
    """Call the kernel that is being run."""
    cpu.enter(entry, Place.of(STACK), ())
    if passing:
        return _give_arguments(cpu, kernel, passing, arguments)
    size = cpu.abi.pointer_bytes
    for index, offset, place in _places(cpu, kernel):
        parameter, value = kernel.parameters[index], arguments[index]
        if not isinstance(parameter, ByValue):
            if isinstance(place, int):
                cpu.store(cpu.sp + place, size, divmod(value, cpu.space)[1])
            else:
                cpu.scatter(place, value)
        elif isinstance(place, int):
            for at in range(0, size, cpu.word):
                word = cpu.memory.regions[parameter.name].get(offset + at, cpu.word)
                cpu.store(cpu.sp + (place + at), cpu.word, word)
        else:
            _to_registers(cpu, cpu.memory.regions[parameter.name], place, offset)
    return None


def _give_arguments(cpu: Cpu, kernel: Kernel, passing: Passing, arguments: Sequence[Value]) -> None:
    for parameter, argument in zip(kernel.parameters, arguments, strict=True):
        registers = passing.registers[parameter.name]
        if parameter.name not in passing.by_value:
            cpu.scatter(registers, argument)
        elif isinstance(parameter, Input):
            _to_registers(cpu, cpu.memory.regions[parameter.name], registers)


def take_results(cpu: Cpu, kernel: Kernel, passing: Passing) -> None:
    """At its return."""
    for x in kernel.parameters:
        if isinstance(x, Output) and x.name in passing.by_value:
            _from_registers(cpu, cpu.memory.regions[x.name], passing.registers[x.name])


def _by_platform(cpu: Cpu, callee: Kernel, held: dict[str, Region]) -> dict[str, Value]:
    arguments: dict[str, Value] = {}
    size = cpu.abi.pointer_bytes
    for index, offset, place in _places(cpu, callee):
        x = callee.parameters[index]
        if not isinstance(x, ByValue):
            word = cpu.load(cpu.sp + place, size) if isinstance(place, int) else cpu.gather(place)
            arguments[x.name] = word
            continue
        if (name := f"the value of {callee.name}'s {x.name}") not in held:
            held[name], arguments[x.name] = Region(0, x.shape.size), Place.of(name)
            held[name].put(0, x.shape.size, 0)  # an `unsigned` may be shorter
        if isinstance(place, int):
            for at in range(0, size, cpu.word):
                word = as_data(cpu.load(cpu.sp + (place + at), cpu.word))
                held[name].put(offset + at, cpu.word, word)
        else:
            _from_registers(cpu, held[name], place, offset)
    return arguments


@contextmanager
def arguments_of(cpu: Cpu, callee: Kernel, passing: Passing | None) -> Iterator[dict[str, Value]]:
    """At a callee's entry: its pointers and counts, for a run that may use its contract."""
    held: dict[str, Region] = {}
    results: list[tuple[Region, tuple[str, ...]]] = []
    if passing:
        arguments = _by_passing(cpu, callee, passing, held, results)
    else:
        arguments = _by_platform(cpu, callee, held)
    entry = cpu.pc
    cpu.memory.regions.update(held)
    yield arguments
    for name in held:
        del cpu.memory.regions[name]
    if cpu.pc == entry:
        return
    for region, registers in results:
        _to_registers(cpu, region, registers)
    if not passing:  # the callee may have changed its arguments on the stack
        name, offset = cpu.memory.locate(cpu.sp)
        cpu.memory.regions[name].forget(offset, offset + stacked_bytes(cpu, callee))


def _by_passing(
    cpu: Cpu,
    callee: Kernel,
    passing: Passing,
    held: dict[str, Region],
    results: list[tuple[Region, tuple[str, ...]]],
) -> dict[str, Value]:
    arguments: dict[str, Value] = {}
    for x in callee.parameters:
        registers = passing.registers[x.name]
        if isinstance(x, Count) or x.name not in passing.by_value:
            arguments[x.name] = cpu.gather(registers)
            continue
        name = f"the registers of {callee.name}'s {x.name}"
        held[name], arguments[x.name] = Region(0, x.shape.size), Place.of(name)
        if isinstance(x, Output):
            results.append((held[name], registers))
        else:
            _from_registers(cpu, held[name], registers)
    return arguments
