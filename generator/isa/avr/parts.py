"""The chips, and this ISA's own keys and conditions of a schedule."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from limbsmith.generator.dsl.choices import Choices, Tried, Whole
from ..target import KIB, Memory, Target


class AvrChoices(Choices):
    allocator: Literal["sweep", "pairs"] = "sweep"
    slack: Annotated[Whole, Tried((0, 1, 2))] = Field(1, ge=0, le=4)


@dataclass(frozen=True)
class AvrTarget(Target):
    """Its core is "mega" or "xmega"."""

    isa = "avr"

    schedule: str = "atmega2560"
    lookup: str = "direct"
    order_code: str = "-[0-9]{0,2}[a-z]{2,4}"

    @property
    def small_flash(self) -> bool:
        """Whether the protected functions take nearly all of it."""
        return self.flash.size <= 32 * KIB

    @property
    def far_flash(self) -> bool:
        """Whether some of the flash lies beyond a 16-bit address."""
        return self.flash.size > 64 * KIB


def _is_cramped(target: AvrTarget, settings: Mapping[str, Any]) -> bool:
    protected = any(name.endswith("-protected") for name in settings["features"])
    return protected and target.small_flash and settings["profile"] == "small"


CONDITIONS = {"cramped": _is_cramped}
PARTS = (
    AvrTarget(
        "atmega2560",
        core="mega",
        flash=Memory(0, 256 * KIB),
        ram=Memory(0x200, 8 * KIB),
        relatives="atmega(128[014]?|256[01])[apv]?",
    ),
    AvrTarget(
        "atmega328p",
        core="mega",
        flash=Memory(0, 32 * KIB),
        ram=Memory(0x100, 2 * KIB),
        profile="small",
        relatives="atmega(16|32|64)([04589]|[59]0|[mc]1|u[46])?(a|p|pa|pb|v)?",
    ),
    AvrTarget(
        "atxmega256a3",
        core="xmega",
        flash=Memory(0, 256 * KIB),
        ram=Memory(0x2000, 16 * KIB),
        relatives="atxmega(64|128|192|256|384)[acd]3b?u?",
    ),
)
