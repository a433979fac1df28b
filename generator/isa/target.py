"""A chip that libraries are generated for. Each is a row of data in its ISA's parts.py."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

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
    """What every chip has. Each ISA has a subclass, with whatever else sets its chips apart."""

    isa: ClassVar[str]  # the name of its folder here, and in verify/isa/

    name: str
    core: str
    flash: Memory
    ram: Memory
    schedule: str  # the name of its file in schedules/
    profile: str = "fast"
    lookup: str = "scan"
    # A pattern for the names, without punctuation, of other chips that its code is right on.
    relatives: str = ""

    @property
    def offered(self) -> Mapping[str, tuple[Any, ...]]:
        """What this chip allows for each of its ISA's own settings, the default first."""
        return {}

    @classmethod
    def of(cls, target: "Target") -> Self:
        """For an ISA's own code, which is handed any target and needs the fields of its own."""
        assert isinstance(target, cls)
        return target
