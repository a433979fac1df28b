"""Calls that draw their own secret from the caller's source, and give out its public key."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from limbsmith.verify.lab.core import Bytes
from limbsmith.verify.lab.faults.case import Misbehaves
from limbsmith.verify.lab.faults.engine import Snapshots
from limbsmith.verify.lab.faults.injector import Injector
from limbsmith.verify.lab.faults.keyed import WORD, CallResult, Judge, KeyedCase, flipped, windows
from limbsmith.verify.lab.faults.model import AT, Faults, Verdict


@dataclass(frozen=True)
class KeyGenerationCase(KeyedCase):
    """The secret and `right` are whatever each call makes them."""

    def judge(self, injector: Injector, faults: Faults) -> list[Verdict]:
        return _Judge(self, injector).verdicts(faults)


class _Judge(Judge):
    def right_for(self, result: CallResult) -> bytes:
        if not result.succeeded:
            return b""
        return self.call.keys.public_key(result.buffers["secret"], self.call.size)

    def secrets_of(self, result: CallResult) -> set[bytes]:
        return windows(self.call.keys.material(result.buffers["secret"]))

    def of_call(self, result: CallResult) -> Verdict | None:
        if result.succeeded and not windows([result.buffers["secret"]], WORD) <= self.noise:
            return Verdict.NOT_RANDOM
        return super().of_call(result)

    @cached_property
    def _drawn(self) -> tuple[int, int, Bytes]:
        """When the secret has just been drawn, where it then is, and the state."""
        core = self.injector.core
        core.restore(self.start)
        for time in np.flatnonzero(core.path() == core.global_source).tolist():
            core.run_to(time + 1)
            offset = core.peek(core.ram.start, core.ram.size).find(self.clean.buffers["secret"])
            if offset >= 0:
                return time + 1, core.ram.start + offset, core.snapshot()
        raise Misbehaves(f"the secret of {self.call.symbol} is not what the source gave")

    def starts_without(self, bits: Sequence[int]) -> Snapshots:
        _, address, state = self._drawn
        starts, secret = np.tile(state, (len(bits), 1)), self.clean.buffers["secret"]
        place = self.injector.watch(range(address, address + len(secret)))
        starts[:, place] = [[*flipped(secret, x)] for x in bits]
        return starts

    def dependences(self, faults: Faults, outputs: Sequence[bytes]) -> list[Verdict]:
        """No bit can be flipped before it is drawn, so an earlier fault cannot pass the test."""
        early = int(np.searchsorted(faults[:, AT], self._drawn[0])) if len(faults) else 0
        return [Verdict.UNREPEATABLE] * early + super().dependences(faults[early:], outputs[early:])
