"""Refuses to reserve a register in which the library's C must pass an argument.

A compiler does so whatever -ffixed says, and then neither saves nor restores the register.
"""

from collections.abc import Iterable

from limbsmith.generator.component import Component
from limbsmith.generator.errors import InputError
from limbsmith.generator.isa.machine import Isa


def check_reserved(isa: Isa, components: Iterable[Component]) -> None:
    at_risk = isa.platform.argument_bytes
    size = isa.word * isa.argument_words * max(component.widest_call for component in components)
    if taken := [register for register in isa.reserved if register in at_risk[:size]]:
        free = [register for register in isa.reservable if register not in at_risk[:size]]
        raise InputError(
            f"reserved_registers: the C of these features passes arguments in {', '.join(taken)}; "
            f"choose from {free[0]} to {free[-1]}"
        )
