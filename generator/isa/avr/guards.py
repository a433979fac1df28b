"""The AVR builds that the kernels would be wrong in. Compilers sort the chips by `__AVR_ARCH__`."""

from limbsmith.generator.isa.refusal import Refusal, generate_for, other_isa
from limbsmith.generator.targets import Target

# The architectures that each target's code is right on, and what sets them apart. Of the others,
# those below 5 lack MUL or CALL, and 100 to 103 lack ELPM. On 105 and 107 RAMPZ, which the kernels
# set to read flash, also extends their pointers into RAM.
ARCHITECTURES = {
    "atmega328p": ((5,), "this chip is an ATmega with up to 64 KiB of flash"),
    "atmega2560": ((51, 6), "this chip is an ATmega with more than 64 KiB of flash"),
    "atxmega256a3": ((104, 106), "this chip sets its stack pointer as an XMEGA does"),
}
# Older Clangs, such as 14, name only the part. These are the common parts of those architectures.
_PARTS = {
    "atmega328p": ("ATmega", "168 168P 32 32U4 324P 328 328P 328PB 64 640 644 644P"),
    "atmega2560": ("ATmega", "128 1280 1281 1284 1284P 2560 2561"),
    "atxmega256a3": ("ATxmega", "128A3 128A3U 192A3 192A3U 256A3 256A3B 256A3BU 256A3U"),
}
_SORTED = "defined(__AVR_ARCH__)"
_NARROW_STACK = "defined(__AVR_HAVE_8BIT_SP__)"


def _named(target: str) -> list[str]:
    family, ends = _PARTS[target]
    return [f"defined(__AVR_{family}{end}__)" for end in ends.split()]


def refusals(target: Target, secret_addresses: bool) -> list[Refusal]:
    found = [other_isa("__AVR__")]
    for name, (numbers, reason) in ARCHITECTURES.items():
        if name != target.name:
            signs = (f"{_SORTED} && __AVR_ARCH__ == {number}" for number in numbers)
            found.append(Refusal((*signs, *_named(name)), reason, generate_for(name)))
    unknown = " && ".join(f"!{sign}" for sign in (_SORTED, *_named(target.name)))
    unnamed = "this compiler does not say which kind of AVR it builds for"
    others = (f"__AVR_ARCH__ != {number}" for number in ARCHITECTURES[target.name][0])
    unsuited = "-mmcu is missing, or names a chip that no AVR target suits"
    return [
        *found,
        Refusal((unknown,), unnamed, "use avr-gcc or a later Clang"),
        Refusal((" && ".join((_SORTED, *others)),), unsuited, generate_for("portable")),
        Refusal((_NARROW_STACK,), "its frames need a 16-bit stack pointer", "drop -mtiny-stack"),
    ]
