"""A call to be faulted, and the judge of its ends."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from limbsmith.verify.errors import Fault
from limbsmith.verify.lab.cores import Stop
from limbsmith.verify.lab.cores.core import Bytes
from limbsmith.verify.lab.faults.model import Faults, Verdict
from limbsmith.verify.lab.faults.rig import Rig

STACK = 12 * 1024  # bytes at the top of the RAM. The buffers lie below them.


class Misbehaves(Fault):
    """A function is wrong with no fault at all."""


def time_limit(instructions: int) -> int:
    """For a call whose longest run without a fault has that many."""
    return instructions * 3 // 2


def crash(stop: int) -> Verdict | None:
    if stop == Stop.RETURNED:
        return None
    return Verdict.TIME_OUT if stop == Stop.PAUSED else Verdict.EXCEPTION


@dataclass(frozen=True)
class Scene(ABC):
    """It is pickled for the workers, and its `repr` is part of a checkpoint's name."""

    name: str
    weight: int  # its share of the faults that are drawn at random
    # Whether it has a whole control list. If not, that has only what no other scene's has.
    whole: bool = field(default=True, kw_only=True)

    @abstractmethod
    def enter(self, rig: Rig) -> Bytes:
        """The state at the function's first instruction. The rig's core is left in it."""

    @abstractmethod
    def judge(self, rig: Rig, faults: Faults) -> list[Verdict]:
        """They are in order of time. Raises Misbehaves if the call is wrong without any."""
