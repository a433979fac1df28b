"""The AVR builds that the kernels would be wrong in. Compilers sort the chips by `__AVR_ARCH__`."""

from dataclasses import dataclass

from ..architecture import Builds, Refusal, generate_for, other_isa
from .parts import PARTS, AvrTarget


@dataclass(frozen=True)
class _Kind:
    """Chips that one library is right on."""

    architectures: tuple[int, ...]
    reason: str  # what sets them apart
    # Older Clangs, such as 14, name only the part. These are the common parts of this kind.
    family: str
    endings: str

    @property
    def named(self) -> list[str]:
        return [f"defined(__AVR_{self.family}{end}__)" for end in self.endings.split()]


# By the core, and whether it has far flash. Of the other architectures, those below 5 lack MUL or
# CALL, and 100 to 103 lack ELPM. On 105 and 107 RAMPZ, which the kernels set to read flash, also
# extends their pointers into RAM.
_KINDS = {
    ("mega", False): _Kind(
        (5,),
        "this chip is an ATmega with up to 64 KiB of flash",
        "ATmega",
        "168 168P 32 32U4 324P 328 328P 328PB 64 640 644 644P",
    ),
    ("mega", True): _Kind(
        (51, 6),
        "this chip is an ATmega with more than 64 KiB of flash",
        "ATmega",
        "128 1280 1281 1284 1284P 2560 2561",
    ),
    ("xmega", True): _Kind(
        (104, 106),
        "this chip sets its stack pointer as an XMEGA does",
        "ATxmega",
        "128A3 128A3U 192A3 192A3U 256A3 256A3B 256A3BU 256A3U",
    ),
}
_SORTED = "defined(__AVR_ARCH__)"
_NARROW_STACK = "defined(__AVR_HAVE_8BIT_SP__)"


def _kind_of(target: AvrTarget) -> _Kind:
    return _KINDS[target.core, target.far_flash]


def refusals(target: AvrTarget, secret_addresses: bool) -> list[Refusal]:
    own, found = _kind_of(target), [other_isa("__AVR__")]
    for kind in _KINDS.values():
        if kind is not own:
            signs = (f"{_SORTED} && __AVR_ARCH__ == {number}" for number in kind.architectures)
            suited = next(part.name for part in PARTS if _kind_of(part) is kind)
            found.append(Refusal((*signs, *kind.named), kind.reason, generate_for(suited)))
    unknown = " && ".join(f"!{sign}" for sign in (_SORTED, *own.named))
    unnamed = "this compiler does not say which kind of AVR it builds for"
    others = (f"__AVR_ARCH__ != {number}" for number in own.architectures)
    unsuited = "-mmcu is missing, or names a chip that no AVR target suits"
    return [
        *found,
        Refusal((unknown,), unnamed, "use avr-gcc or a later Clang"),
        Refusal((" && ".join((_SORTED, *others)),), unsuited, generate_for("portable")),
        Refusal((_NARROW_STACK,), "its frames need a 16-bit stack pointer", "drop -mtiny-stack"),
    ]


BUILDS = Builds(refusals, arduino="avr", platformio="atmelavr")
