"""The chips, and this ISA's own keys of a schedule."""

from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from limbsmith.generator.dsl.choices import Choices, Tried, Whole
from ..target import KIB, Memory, Target


class Armv7emChoices(Choices):
    lookahead: Annotated[Whole, Tried((0, 1, 2, 3, 4, 8))] = Field(4, ge=0, le=16)
    fpu_registers: Annotated[Whole, Tried((0, 8, 16, 20, 24, 28, 32))] = Field(16, ge=0, le=32)


@dataclass(frozen=True)
class Armv7emTarget(Target):
    isa = "armv7em"

    fpu: bool = False  # whether kernels may use its registers


# The memories are an STM32F407's. The code does not depend on them.
_M4 = Armv7emTarget(
    "cortex-m4",
    core="cortex-m4",
    flash=Memory(0x0800_0000, 1024 * KIB),
    ram=Memory(0x2000_0000, 128 * KIB),
    schedule="cortex-m4",
)
PARTS = (
    replace(_M4, relatives="(cortex)?m[47]f?"),
    replace(_M4, name="cortex-m4f", fpu=True),
)
