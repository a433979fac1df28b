"""Calls that draw their own secret from FourQlib's source, and give it out with its public key."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from limbsmith.verify.isa.armv7em.swarm import Calls
from limbsmith.verify.lab.cores.core import Bytes
from limbsmith.verify.lab.faults.keyed import WORD, Judge, Keyed, Result, flipped, windows
from limbsmith.verify.lab.faults.keys import public_key_of
from limbsmith.verify.lab.faults.model import AT, Faults, Verdict
from limbsmith.verify.lab.faults.rig import Rig
from limbsmith.verify.lab.faults.scene import Misbehaves
from limbsmith.verify.specs.fourq.fourqlib import RANDOM_BYTES


@dataclass(frozen=True)
class Drawing(Keyed):
    """The secret and `right` are whatever each call makes them."""

    def judge(self, rig: Rig, faults: Faults) -> list[Verdict]:
        return _Judge(self, rig).verdicts(faults)


class _Judge(Judge):
    def right_for(self, result: Result) -> bytes:
        if not result.succeeded:
            return b""
        return public_key_of(self.call.keys, result.buffers["sk"], self.call.size)

    def secrets_of(self, result: Result) -> set[bytes]:
        return windows(self.call.keys.material(result.buffers["sk"]))

    def of_call(self, result: Result) -> Verdict | None:
        if result.succeeded and not windows([result.buffers["sk"]], WORD) <= self.noise:
            return Verdict.NOT_RANDOM
        return super().of_call(result)

    @cached_property
    def _drawn(self) -> tuple[int, int, Bytes]:
        """When the secret has just been drawn, where it then is, and the state."""
        core = self.rig.core
        core.restore(self.start)
        for time in np.flatnonzero(core.path() == core.image.symbols[RANDOM_BYTES]).tolist():
            core.run_to(time + 1)
            offset = core.peek(core.ram.start, core.ram.size).find(self.clean.buffers["sk"])
            if offset >= 0:
                return time + 1, core.ram.start + offset, core.snapshot()
        raise Misbehaves(f"the secret of {self.call.symbol} is not what {RANDOM_BYTES} gave")

    def starts_without(self, bits: Sequence[int]) -> Calls:
        _, address, state = self._drawn
        starts, secret = np.tile(state, (len(bits), 1)), self.clean.buffers["sk"]
        starts[:, self.rig.watch((address, len(secret)))] = [[*flipped(secret, x)] for x in bits]
        return starts

    def dependences(self, faults: Faults, outputs: Sequence[bytes]) -> list[Verdict]:
        """No bit can be flipped before it is drawn, so an earlier fault cannot pass the test."""
        early = int(np.searchsorted(faults[:, AT], self._drawn[0])) if len(faults) else 0
        return [Verdict.UNREPEATABLE] * early + super().dependences(faults[early:], outputs[early:])
