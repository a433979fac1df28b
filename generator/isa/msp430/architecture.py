"""All that this folder brings."""

from typing import Annotated, Literal

from limbsmith.generator.isa.architecture import Architecture, Builds
from limbsmith.generator.isa.msp430.backend import Msp430Backend
from limbsmith.generator.isa.msp430.choices import Msp430Choices
from limbsmith.generator.isa.msp430.guards import refusals
from limbsmith.generator.isa.msp430.parts import PARTS
from limbsmith.generator.user_input import Integer
from pydantic import BaseModel


class Msp430Options(BaseModel):
    multiplier: Annotated[Literal[16, 32] | None, Integer] = None


MSP430 = Architecture(
    "MSP430",
    PARTS,
    Msp430Backend,
    # Arduino and PlatformIO both build with mspgcc, which the kernels do not suit.
    Builds(refusals, arduino="none", platformio="none", frame_pointer="r4"),
    options=Msp430Options,
    choices=Msp430Choices,
    conditions={
        "multiplier16": lambda _, settings: settings["multiplier"] == 16,
        "multiplier32": lambda _, settings: settings["multiplier"] == 32,
    },
)
