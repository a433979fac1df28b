"""Refuses to reserve a register in which the library's C must pass an argument.

A compiler does so whatever -ffixed says, and then neither saves nor restores the register.
"""

import re
from collections.abc import Iterable, Iterator

from limbsmith.generator import resources
from limbsmith.generator.component import Component
from limbsmith.generator.errors import InputError
from limbsmith.generator.isa.machine import Isa

# A function's definition or prototype starts its line.
_FUNCTION = re.compile(r"^(?:__attribute__\S+ )?\w[\w *]*[ *]\w+\(([^()]*)\)", re.MULTILINE)
_WIDE = {8: re.compile(r"\blong long\b|int64_t"), 4: re.compile(r"\blong\b|int32_t")}


def _size(parameter: str, pointer: int) -> int:
    """Nothing narrower than a pointer takes less room."""
    is_pointer = "*" in parameter or "[" in parameter
    sizes = (size for size, words in _WIDE.items() if words.search(parameter) and not is_pointer)
    return max(sizes, default=pointer)


def _argument_sizes(text: str, pointer: int) -> Iterator[int]:
    """The bytes that each function of a file takes, and each of the compiler's own helpers."""
    for parameters in _FUNCTION.findall(text):
        sizes = [_size(parameter, pointer) for parameter in parameters.split(",")]
        yield sum(sizes)
        yield 2 * max(sizes)  # a helper may compare or add two of them


def check_reserved(isa: Isa, components: Iterable[Component]) -> None:
    at_risk = isa.platform.argument_bytes
    if set(at_risk).isdisjoint(isa.reserved):
        return
    pointer = isa.word * isa.argument_words
    texts = (
        resources.RUNTIME_FILES[x].read_text("utf-8")
        for component in components
        for x in component.sources
    )
    size = max(size for text in texts for size in _argument_sizes(text, pointer))
    if taken := [register for register in isa.reserved if register in at_risk[:size]]:
        free = [register for register in isa.reservable if register not in at_risk[:size]]
        raise InputError(
            f"reserved_registers: the C of these features passes arguments in {', '.join(taken)}; "
            f"choose from {free[0]} to {free[-1]}"
        )
