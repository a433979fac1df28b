"""All that this folder brings."""

from typing import Annotated

from limbsmith.generator.dsl.choices import Choices, Tried, Whole
from limbsmith.generator.isa.architecture import Architecture, Builds
from limbsmith.generator.isa.avr.backend import AvrBackend
from limbsmith.generator.isa.avr.guards import refusals
from limbsmith.generator.isa.avr.parts import PARTS


class AvrChoices(Choices):
    reach: Annotated[Whole, Tried(())] = 48  # Nothing stalls, so no order is faster than another.


AVR = Architecture(
    "AVR",
    PARTS,
    AvrBackend,
    Builds(refusals, arduino="avr", platformio="atmelavr"),
    choices=AvrChoices,
)
