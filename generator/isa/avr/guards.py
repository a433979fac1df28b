"""The AVR builds that the kernels would be wrong in. Compilers sort the chips by `__AVR_ARCH__`."""

from generator.isa.refusal import Refusal, generate_for, other_isa
from generator.targets import Target

# The architectures that each target's code is right on, and what sets them apart. Of the others,
# those below 5 lack MUL or CALL, and 100 to 103 lack ELPM. On 105 and 107 RAMPZ, which the kernels
# set to read flash, also extends their pointers into RAM.
_ARCHITECTURES = {
    "atmega328p": ((5,), "this chip is an ATmega with up to 64 KiB of flash"),
    "atmega2560": ((51, 6), "this chip is an ATmega with more than 64 KiB of flash"),
    "atxmega256a3": ((104, 106), "this chip sets its stack pointer as an XMEGA does"),
}
_NARROW_STACK = "defined(__AVR_HAVE_8BIT_SP__)"


def refusals(target: Target, secret_addresses: bool) -> list[Refusal]:
    unnamed = "this compiler does not say which AVR it builds for"
    found = [
        other_isa("__AVR__"),
        Refusal(("!defined(__AVR_ARCH__)",), unnamed, "use avr-gcc or a later Clang"),
    ]
    for name, (numbers, reason) in _ARCHITECTURES.items():
        if name != target.name:
            signs = tuple(f"__AVR_ARCH__ == {number}" for number in numbers)
            found.append(Refusal(signs, reason, generate_for(name)))
    none = " && ".join(f"__AVR_ARCH__ != {number}" for number in _ARCHITECTURES[target.name][0])
    unsuited = "-mmcu is missing, or names a chip that no AVR target suits"
    return [
        *found,
        Refusal((none,), unsuited, generate_for("portable")),
        Refusal((_NARROW_STACK,), "its frames need a 16-bit stack pointer", "drop -mtiny-stack"),
    ]
