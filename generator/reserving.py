"""Refuses to reserve a register in which the library's C must pass an argument.

A compiler does so whatever -ffixed says, and then neither saves nor restores the register.
"""

import re
from collections.abc import Iterable

from generator import resources
from generator.errors import InputError
from generator.features.part import Part
from generator.isa.machine import Isa

# A function's definition or prototype starts its line.
_FUNCTION = re.compile(r"^\w[\w *]*[ *]\w+\(([^()]*)\)", re.MULTILINE)


def _size(parameter: str, pointer: int) -> int:
    """Nothing narrower than a pointer takes less room."""
    wide = re.fullmatch(r"[\w\s]*int(32|64)_t[\w\s]*", parameter)
    return max(int(wide[1]) // 8, pointer) if wide else pointer


def check_reserved(isa: Isa, parts: Iterable[Part]) -> None:
    at_risk = isa.platform.argument_bytes
    if set(at_risk).isdisjoint(isa.reserved):
        return
    pointer = isa.word * isa.argument_words
    texts = ((resources.C_RUNTIME / x).read_text("utf-8") for part in parts for x in part.sources)
    size = max(
        sum(_size(parameter, pointer) for parameter in parameters.split(","))
        for text in texts
        for parameters in _FUNCTION.findall(text)
    )
    if taken := [register for register in isa.reserved if register in at_risk[:size]]:
        free = [register for register in isa.reservable if register not in at_risk[:size]]
        raise InputError(
            f"reserved_registers: the C of these features passes arguments in {', '.join(taken)}; "
            f"choose from {free[0]} to {free[-1]}"
        )
