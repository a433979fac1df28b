"""This ISA's own keys of a schedule."""

from limbsmith.generator.dsl.choices import Choices, Switch


class Msp430Choices(Choices):
    result_pointer: Switch = False
