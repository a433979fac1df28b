"""Bad signatures, each crafted to be good under some fault, and a caller who leaves the worst."""

from __future__ import annotations

import random
import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import sha512
from itertools import count
from typing import Literal

import numpy as np
from limbsmith.verify.errors import Fault
from limbsmith.verify.lab.cores import Stop
from limbsmith.verify.lab.cores.core import Bytes, Path
from limbsmith.verify.lab.faults.model import AT, Faults, Verdict
from limbsmith.verify.lab.faults.rig import Rig
from limbsmith.verify.lab.faults.scene import STACK, Misbehaves, Scene, crash, time_limit
from limbsmith.verify.specs.common.hardened import VERIFIED
from limbsmith.verify.specs.common.signatures import Scheme
from limbsmith.verify.specs.curve25519.reference import number, octets

PIECE, LENGTH = 64, 150  # the first piece of a message fills a block of the hash
_CLAIM = struct.Struct("<4I")

# The streaming form's caller. It loads each verifier's arguments anew, as a boot loader reads its
# header. Its own instructions are faulted too.
STREAM = """\
#include "src/limbsmith.h"

typedef struct {
    const uint8_t *sig, *pk, *msg;
    size_t length;
} claim;

static __attribute__((noinline)) void feed(ls_verifier *verifier, const volatile claim *c)
{
    ls_SCHEME_verify_init(verifier, c->sig, c->pk);
    ls_SCHEME_verify_update(verifier, c->msg, PIECE);
    ls_SCHEME_verify_update(verifier, c->msg + PIECE, c->length - PIECE);
}

uint32_t ls_SCHEME_in_pieces(const volatile claim *first, const volatile claim *second)
{
    ls_verifier verifiers[2];

    feed(&verifiers[0], first);
    feed(&verifiers[1], second);
    return ls_SCHEME_verify_final_hardened(&verifiers[0], &verifiers[1]);
}
""".replace("PIECE", str(PIECE))


@dataclass(frozen=True)
class Check:
    """A function, and a signature that it must accept: that of the message's first piece."""

    symbol: str
    success: int
    pk: bytes
    message: bytes
    genuine: bytes
    streams: bool  # the function is the caller above


@dataclass(frozen=True)
class Forgery(Scene):
    check: Check
    signature: bytes
    # What the caller's registers and the stack are full of: a number, or the message's address.
    # Otherwise the registers hold LS_VERIFIED, and the stack what the genuine signature left.
    stale: int | Literal["message"] | None = None
    # The R that the check expects. Each fault in the hash is tried again, with the R it led to.
    expected: bytes = b""
    pk: bytes = b""  # in place of the signer's
    odd: bool = False  # every buffer is at an odd address

    def _start(self, rig: Rig, signature: bytes, pk: bytes, length: int) -> list[int]:
        """Returns the addresses of the signature, the key and the message."""
        buffers = (bytes(self.odd) + x for x in (signature, pk, self.check.message))
        *words, claims = rig.core.start(self.check.symbol, *buffers, bytes(2 * _CLAIM.size))
        addresses = [word + self.odd for word in words]
        rig.core.registers[:4, 0] = *addresses, length
        if self.check.streams:
            rig.core.write(claims, 2 * _CLAIM.pack(*addresses, length))
            rig.core.registers[:2, 0] = claims, claims + _CLAIM.size
        return addresses

    def _accept_genuine(self, rig: Rig) -> None:
        self._start(rig, self.check.genuine, self.check.pk, PIECE)
        rig.core.finish()
        if rig.core.returned[0] != self.check.success:
            raise Misbehaves(f"{self.check.symbol} refuses a good signature with no fault")

    def enter(self, rig: Rig) -> Bytes:
        core = rig.core
        self._accept_genuine(rig)
        stack, stale = core.peek(core.ram.end - STACK, STACK), VERIFIED
        addresses = self._start(rig, self.signature, self.pk or self.check.pk, LENGTH)
        if self.stale is not None:
            stale = self.stale if isinstance(self.stale, int) else addresses[2]
            stack = stale.to_bytes(4, "little") * (STACK // 4)
        core.write(core.ram.end - STACK, stack)
        core.registers[4:13] = stale
        return core.snapshot()

    def judge(self, rig: Rig, faults: Faults) -> list[Verdict]:
        core = rig.core
        self._accept_genuine(rig)
        limit, start = time_limit(core.executed), self.enter(rig)
        if core.run(limit) is not Stop.RETURNED or core.returned[0] == self.check.success:
            raise Misbehaves(f"{self.check.symbol} does not refuse {self.name}, with no fault")
        known = {self.check.success: Verdict.ACCEPTED, int(core.returned[0]): Verdict.RIGHT}
        ends = rig.inject(start, faults, limit, rig.watch())
        pairs = zip(ends.stops.tolist(), ends.returned.tolist(), strict=True)
        verdicts = [crash(stop) or known.get(value, Verdict.ERROR) for stop, value in pairs][:-1]
        for index in self._fit(rig, start, faults, limit) if self.expected else ():
            verdicts[index] = Verdict.ACCEPTED
        return verdicts

    def _landmark(self, rig: Rig, start: Bytes, path: Path) -> tuple[int, int]:
        """An instruction that runs once, while the R that is expected is in RAM; and where R is."""
        core = rig.core
        core.restore(start)
        _, firsts, counts = np.unique(path, return_index=True, return_counts=True)
        for time in np.sort(firsts[counts == 1]).tolist():
            core.run_to(time)
            if (offset := core.peek(core.ram.start, core.ram.size).find(self.expected)) >= 0:
                return core.pc, core.ram.start + offset
        raise Fault(f"{self.check.symbol} never stores the R that it expects: none can be fitted")

    def _fit(self, rig: Rig, start: Bytes, faults: Faults, limit: int) -> list[int]:
        """If a fault keeps R out of the hash, then the R that the check expects is a forgery.

        Returns those that do. They are among the faults that come before the path depends on R.
        """
        place = rig.watch((self._start(rig, self.signature, self.check.pk, LENGTH)[0], 32))
        rig.core.restore(start)
        usual = rig.core.path()

        def signed(r: Bytes) -> Bytes:
            state = start.copy()
            state[place] = r
            return state

        rig.core.restore(signed(np.frombuffer(self.expected, np.uint8)))
        other = rig.core.path()
        shared = min(len(usual), len(other))
        early = faults[faults[:, AT] < np.argmax(usual[:shared] != other[:shared])]
        landmark, address = self._landmark(rig, start, usual)
        ends = rig.halting_at(landmark).inject(start, early, limit, rig.watch((address, 32)))
        changed = (ends.seen != ends.seen[-1]).any(axis=1) & (ends.stops == Stop.BAD_INSTRUCTION)
        tried = np.flatnonzero(changed)
        again = rig.pair(map(signed, ends.seen[tried]), faults[tried], limit, rig.watch())
        accepted = (again.stops == Stop.RETURNED) & (again.returned == self.check.success)
        return list(tried[accepted])


@dataclass(frozen=True)
class Curve:
    scheme: Scheme
    order: int
    hashed: int  # bytes of the digest that make the challenge
    plus: Callable[[bytes, int], bytes]  # an encoded point plus a multiple of the base point


def forgeries(curve: Curve, success: int, streams: bool, symbol: str, seed: int) -> list[Scene]:
    scheme, order, source = curve.scheme, curve.order, random.Random(seed)
    signer, forger, s = source.randbytes(32), source.randbytes(32), source.randrange(order)
    message = scheme.public_key(forger) + VERIFIED.to_bytes(4) * 16 + source.randbytes(LENGTH - 96)
    genuine, whole = (scheme.sign(signer, x) for x in (message[:PIECE], message))
    check = Check(symbol, success, scheme.public_key(signer), message, genuine, streams)
    neutral, blank = octets(1), bytes(32)

    def keyless(s: int) -> bytes:
        return curve.plus(neutral, s) + octets(s)

    def suits_blank_key(signature: bytes) -> bool:
        """That key is a point of order 4."""
        digest = sha512(signature[:32] + blank + message).digest()
        return number(digest[: curve.hashed]) % order % 4 == 0

    first = Forgery("the signature of the message's start", 2, check, genuine, PIECE)
    others = {
        "that signature, just after it was accepted": genuine,
        "R = sG, as if the key's multiple were lost": keyless(s),
        "the neutral R and s = 0": keyless(0),
        "all zeros": bytes(64),
        "a good signature with the order added to s": whole[:32]
        + octets(number(whole[32:]) + order),
    }
    own, for_blank = scheme.sign(forger, message), filter(suits_blank_key, map(keyless, count(s)))
    expected = curve.plus(whole[:32], (s - number(whole[32:])) % order)
    return [
        first,
        *(Forgery(name, 2, check, signature) for name, signature in others.items()),
        replace(
            first, name="a signature by the key in the message", signature=own, stale="message"
        ),
        Forgery("an R fitted to the fault", 1, check, whole[:32] + octets(s), expected=expected),
        Forgery("a blank key slot", 1, check, next(for_blank), pk=blank),
        Forgery("the neutral point as the key", 1, check, keyless(s), pk=neutral),
        Forgery("a spent signature, at odd addresses", 1, check, genuine, odd=True, whole=False),
    ]
