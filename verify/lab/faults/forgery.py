"""A check of a bad signature, whose caller has left the worst on the stack and in the registers."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from limbsmith.verify.errors import Fault
from limbsmith.verify.specs.function import VERIFIED
from ..core import Bytes, Stop
from .case import FaultCase, Misbehaves, crash, leave_stack, stack_left, time_limit
from .injector import Injector
from .model import AT, Faults, FaultVerdict

PIECE, LENGTH = 64, 150  # the first piece of a message fills a block of the hash
_CLAIM = 4  # words: the signature, the key, the message and its length


@dataclass(frozen=True)
class SignatureCheck:
    """A function, and a signature that it must accept: that of the message's first piece.

    If it takes a digest, that is the start of the message, and the signature is of another.
    """

    symbol: str
    returns: str  # as its prototype has it
    success: int
    pk: bytes
    message: bytes
    genuine: bytes
    streams: bool  # It takes the addresses of two claims, in place of the words of one.
    genuine_digest: bytes = b""


@dataclass(frozen=True)
class ForgeryCase(FaultCase):
    check: SignatureCheck
    signature: bytes
    # What the caller's registers and the stack are full of: a number, or the message's address.
    # Otherwise the registers hold LS_VERIFIED, and the stack what the genuine signature left.
    stale: int | Literal["message"] | None = None
    # The R that the check expects. Each fault in the hash is tried again, with the R it led to.
    expected: bytes = b""
    pk: bytes = b""  # in place of the signer's
    odd: bool = False  # every buffer is at an odd address

    @property
    def arguments(self) -> int:
        return 2 if self.check.streams else _CLAIM - bool(self.check.genuine_digest)

    def _start(
        self, injector: Injector, signature: bytes, pk: bytes, length: int, message: bytes = b""
    ) -> list[int]:
        """Returns the addresses of the signature, the key and the message, and the buffers' end."""
        message += self.check.message[len(message) :]
        buffers = (bytes(self.odd) + x for x in (signature, pk, message))
        core, size = injector.core, injector.core.abi.pointer_bytes
        *words, claims = core.start(self.check.symbol, *buffers, bytes(2 * _CLAIM * size))
        addresses = [word + self.odd for word in words]
        arguments = [*addresses, length]
        if self.check.streams:
            core.write(claims, 2 * b"".join(word.to_bytes(size, "little") for word in arguments))
            arguments[:2] = claims, claims + _CLAIM * size
        core.pass_arguments(arguments)
        return [*addresses, claims + 2 * _CLAIM * size]

    def _results(self, injector: Injector, registers: Bytes) -> NDArray[np.uint32]:
        return injector.core.results(registers, self.check.returns)

    def _result(self, injector: Injector) -> int:
        return int(self._results(injector, injector.core.snapshot()[None])[0])

    def _accept_genuine(self, injector: Injector) -> tuple[int, bytes]:
        """Returns the stack that it leaves."""
        check = self.check
        end = self._start(injector, check.genuine, check.pk, PIECE, check.genuine_digest)[-1]
        injector.core.finish()
        stack = stack_left(injector.core, end)
        if self._result(injector) != self.check.success:
            raise Misbehaves(f"{self.check.symbol} refuses a good signature with no fault")
        return stack

    def enter(self, injector: Injector) -> Bytes:
        core = injector.core
        (bottom, stack), stale = self._accept_genuine(injector), VERIFIED
        addresses = self._start(injector, self.signature, self.pk or self.check.pk, LENGTH)
        if self.stale is not None:
            stale = self.stale if isinstance(self.stale, int) else addresses[2]
            size = core.abi.pointer_bytes
            stack = stale.to_bytes(size, "little") * (len(stack) // size)
        leave_stack(core, bottom, stack)
        core.fill_spare_registers(stale, self.arguments)
        return core.snapshot()

    def judge(self, injector: Injector, faults: Faults) -> list[FaultVerdict]:
        core = injector.core
        self._accept_genuine(injector)
        limit, start = time_limit(core.executed), self.enter(injector)
        if core.run(limit) is not Stop.RETURNED or self._result(injector) == self.check.success:
            raise Misbehaves(f"{self.check.symbol} does not refuse {self.name}, with no fault")
        known = {
            self.check.success: FaultVerdict.ACCEPTED,
            self._result(injector): FaultVerdict.RIGHT,
        }
        ends = injector.inject(start, faults, limit, injector.watch())
        pairs = zip(
            ends.stops.tolist(), self._results(injector, ends.registers).tolist(), strict=True
        )
        verdicts = [crash(stop) or known.get(value, FaultVerdict.ERROR) for stop, value in pairs][
            :-1
        ]
        for index in self._fit(injector, start, faults, limit) if self.expected else ():
            verdicts[index] = FaultVerdict.ACCEPTED
        return verdicts

    def _fit(self, injector: Injector, start: Bytes, faults: Faults, limit: int) -> list[int]:
        """If a fault keeps R out of the hash, then the R that the check expects is a forgery.

        Returns those that do. They are among the faults that come before the path depends on R.
        """
        signature = self._start(injector, self.signature, self.check.pk, LENGTH)[0]
        place = injector.watch(range(signature, signature + len(self.expected)))
        injector.core.restore(start)
        usual = injector.core.path()

        def signed(r: Bytes) -> Bytes:
            state = start.copy()
            state[place] = r
            return state

        injector.core.restore(signed(np.frombuffer(self.expected, np.uint8)))
        other = injector.core.path()
        shared = min(len(usual), len(other))
        early = faults[faults[:, AT] < np.argmax(usual[:shared] != other[:shared])]
        # Calls halt at an instruction that runs once, while the R that is expected is in RAM.
        injector.core.restore(start)
        _, firsts, counts = np.unique(usual, return_index=True, return_counts=True)
        if not (address := injector.first_holding(self.expected, np.sort(firsts[counts == 1]))):
            raise Fault(
                f"{self.check.symbol} never stores the R that it expects: none can be fitted"
            )
        watched = injector.watch(range(address, address + len(self.expected)))
        ends = injector.halting_at(injector.core.pc).inject(start, early, limit, watched)
        changed = (ends.seen != ends.seen[-1]).any(axis=1) & (ends.stops == Stop.BAD_INSTRUCTION)
        tried = np.flatnonzero(changed)
        again = injector.pair(map(signed, ends.seen[tried]), faults[tried], limit, injector.watch())
        results = self._results(injector, again.registers)
        accepted = (again.stops == Stop.RETURNED) & (results == self.check.success)
        return list(tried[accepted])
