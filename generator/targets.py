"""The chips. Each is a row of data, not a code path."""

import difflib
import re
from dataclasses import dataclass, replace
from typing import Literal

from limbsmith.generator.errors import InputError
from limbsmith.generator.spelling import respell

KIB = 1024


@dataclass(frozen=True)
class Memory:
    start: int
    size: int

    @property
    def end(self) -> int:
        return self.start + self.size


@dataclass(frozen=True)
class Target:
    name: str
    isa: Literal["armv7em", "avr", "msp430", "portable"]
    core: str
    flash: Memory
    ram: Memory
    schedule: str  # the chip whose schedule file it uses
    profile: str = "fast"
    lookup: str = "scan"
    multipliers: tuple[int, ...] = ()  # the widths of a multiplier in memory, the default first
    multiplier_address: int = 0
    fpu: bool = False  # whether kernels may use its registers


# The memories are an STM32F407's. The code does not depend on them.
_M4 = Target(
    "cortex-m4",
    "armv7em",
    "cortex-m4",
    Memory(0x0800_0000, 1024 * KIB),
    Memory(0x2000_0000, 128 * KIB),
    "cortex-m4",
)
_MEGA = Target(
    "atmega2560",
    "avr",
    "mega",
    Memory(0, 256 * KIB),
    Memory(0x200, 8 * KIB),
    "atmega2560",
    lookup="direct",
)
# Of its FRAM, only what 16-bit addresses reach, up to the interrupt vectors.
_FR5969 = Target(
    "msp430fr5969",
    "msp430",
    "cpux",
    Memory(0x4400, 0xFF80 - 0x4400),
    Memory(0x1C00, 2 * KIB),
    "msp430fr5969",
    multipliers=(32, 16),
    multiplier_address=0x04C0,
)
_ROWS = (
    _M4,
    replace(_M4, name="cortex-m4f", fpu=True),
    _MEGA,
    replace(
        _MEGA,
        name="atmega328p",
        flash=Memory(0, 32 * KIB),
        ram=Memory(0x100, 2 * KIB),
        profile="small",
    ),
    replace(_MEGA, name="atxmega256a3", core="xmega", ram=Memory(0x2000, 16 * KIB)),
    _FR5969,
    replace(
        _FR5969,
        name="msp430f1611",
        core="classic",
        flash=Memory(0x4000, 0xFFE0 - 0x4000),
        ram=Memory(0x1100, 10 * KIB),
        multipliers=(16,),
        multiplier_address=0x0130,
    ),
)
TARGETS = {target.name: target for target in _ROWS}
# It is no chip, so it is not among them: its kernels are C. Nothing is fitted to its memories, and
# its RAM says only that the runtime may trade stack for speed as the profile allows.
PORTABLE = Target("portable", "portable", "", Memory(0, 0), Memory(0, 16 * KIB), "portable")
MAIN_TARGETS = ("cortex-m4", "atmega2560", "msp430fr5969")

# Names of other chips that a target's code is right on, without their punctuation.
_RELATIVES = {
    "cortex-m4": "(cortex)?m[47]f?",
    "atmega328p": "atmega(16|32|64)([04589]|[59]0|[mc]1|u[46])?(a|p|pa|pb|v)?",
    "atmega2560": "atmega(128[014]?|256[01])[apv]?",
    "atxmega256a3": "atxmega(64|128|192|256|384)[acd]3b?u?",
    "msp430fr5969": "(msp|cc)430fr?[56][0-9]{3,4}a?",
    "msp430f1611": "msp430f(14[789]1?|16[789]|161[02]|2[46]1[6-9]|24[789]1?)",
}


def find_target(name: str) -> Target:
    known = TARGETS | {PORTABLE.name: PORTABLE}
    if (word := respell(name, known)) in known:
        return known[word]
    advice = _advice(_bare(name[:60].lower()), list(known))
    raise InputError(f"unknown target {name[:60]!r} ({advice}); choose from {', '.join(known)}")


def _bare(name: str) -> str:
    return re.sub("[^a-z0-9+]", "", name)


def _advice(name: str, known: list[str]) -> str:
    """Another digit is no misspelling: it names another chip, with other instructions."""
    alike = {_bare(x): x for x in known if re.findall("[0-9]", x) == re.findall("[0-9]", name)}
    if name not in alike:
        for target, pattern in _RELATIVES.items():
            if re.fullmatch(pattern, name):
                return f"the code of {target} suits that chip, if it fits in its memory"
    if close := difflib.get_close_matches(name, alike, n=1, cutoff=0.8):
        return f"did you mean {alike[close[0]]}?"
    return "portable runs on any chip"
