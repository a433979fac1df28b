"""The registry of instruction sets. Nothing else outside their folders names one."""

from typing import Any

from limbsmith.generator.isa.architecture import Architecture
from limbsmith.generator.isa.armv7em.backend import ARMV7EM
from limbsmith.generator.isa.avr.backend import AVR
from limbsmith.generator.isa.msp430.backend import MSP430

ARCHITECTURES: tuple[Architecture[Any], ...] = (ARMV7EM, AVR, MSP430)
