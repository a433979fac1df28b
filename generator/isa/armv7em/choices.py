"""This ISA's own keys of a schedule."""

from typing import Annotated

from limbsmith.generator.dsl.choices import Choices, Tried, Whole
from pydantic import Field


class Armv7emChoices(Choices):
    lookahead: Annotated[Whole, Tried((0, 1, 2, 3, 4, 8))] = Field(4, ge=0, le=16)
    fpu_registers: Annotated[Whole, Tried((0, 8, 16, 20, 24, 28, 32))] = Field(16, ge=0, le=32)
