"""All that this folder brings."""

from limbsmith.generator.isa.architecture import Architecture, Builds
from limbsmith.generator.isa.avr.backend import AvrBackend
from limbsmith.generator.isa.avr.guards import refusals
from limbsmith.generator.isa.avr.parts import PARTS

AVR = Architecture("AVR", PARTS, AvrBackend, Builds(refusals, arduino="avr", platformio="atmelavr"))
