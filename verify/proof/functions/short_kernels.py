"""Runs a short kernel for the C, so that what it copies, counts or clears stays known."""

from collections.abc import Mapping

from limbsmith.generator.dsl.signature import Kernel
from limbsmith.verify.specs.kernel import COPY
from ..execution.cpu import Cpu
from ..execution.image import Footprint, LinkedCode, counts_of, is_bounded
from ..execution.memory import RAM, Byte
from ..execution.run import Execution, buffers_of, come_back, inputs_of, named_counts, outputs_of
from ..execution.values import SECRET, Secret

SHORT = 100  # instructions
SHORT_IF_PUBLIC = 250  # for a kernel that has no secret, such as one that makes a verdict
Known = tuple[tuple[int | None, ...], ...]  # each byte of each input, or None if it is unknown


def is_short(kernel: Kernel, found: Footprint) -> bool:
    if found.steps > (SHORT if kernel.sees_secrets else SHORT_IF_PUBLIC):
        return False
    bounded = any(is_bounded(cell) for x in buffers_of(kernel) for cell in x.shape.cells)
    return not (found.callees or bounded or kernel.returns)


def run_short(
    code: LinkedCode, cpu: Cpu, kernel: Kernel, arguments: Mapping[str, int], found: Footprint
) -> None:
    """Runs the kernel from its entry to its return."""
    ram, outputs = cpu.memory.regions[RAM], outputs_of(kernel)
    starts = [arguments[buffer.name] for buffer in inputs_of(kernel)]
    in_ram = not any(map(cpu.in_flash, starts))
    if in_ram and code.specifications.get(kernel.name) is COPY:
        ram.move(arguments[outputs[0].name], starts[0], outputs[0].shape.size)
    elif in_ram and (known := _known(cpu, kernel, arguments)) is not None:
        # Most calls are like an earlier one, whose result is kept.
        counts = tuple(arguments[count.name] for count in counts_of(kernel))
        if (key := (kernel.name, counts, known)) not in code.short_results:
            code.short_results[key] = _results(code, kernel, counts, known)
        for output, result in zip(outputs, code.short_results[key], strict=True):
            ram.put(address := arguments[output.name], 1, SECRET)  # This tells the RAM's watcher.
            ram.bytes.update(enumerate(result, address))
    else:
        for _ in range(found.steps):  # Its path is always the same.
            cpu.step()
        return
    come_back(cpu, found)


def _known(cpu: Cpu, kernel: Kernel, arguments: Mapping[str, int]) -> Known | None:
    """The inputs' bytes, or None if a bound or a formula is known that bytes cannot express."""
    ram, known = cpu.memory.regions[RAM], []
    for buffer in inputs_of(kernel):
        address = arguments[buffer.name]
        values = [ram.get(address + n, 1) for n in range(buffer.shape.size)]
        unknown = (x for x in values if type(x) is not int)
        if not all(type(x) is Secret and x.bound in (None, 255) for x in unknown):
            return None
        known.append(tuple(x if type(x) is int else None for x in values))
    return tuple(known)


def _results(
    code: LinkedCode, kernel: Kernel, counts: tuple[int, ...], known: Known
) -> list[list[Byte]]:
    run = Execution(code, kernel, named_counts(kernel, counts))
    for buffer, values in zip(inputs_of(kernel), known, strict=True):
        for offset, value in enumerate(values):
            run.regions[buffer.name].put(offset, 1, SECRET if value is None else value)
    run.run()
    written = (sorted(run.regions[output.name].bytes.items()) for output in outputs_of(kernel))
    return [[x if type(x[0]) is int else (SECRET, 0, 1) for _, x in found] for found in written]
