"""The hardened signature checks. Their result is no ls_status, so they are not operations."""

from __future__ import annotations

import random
from functools import partial
from typing import TYPE_CHECKING

from verify.emulators import Buffer
from verify.errors import Fault
from verify.protocol import Check, Protocol
from verify.protocols import curve25519, schnorrq
from verify.protocols.signatures import Scheme

if TYPE_CHECKING:
    from verify.chip import Chip

VERIFIED = 0xC9C9_C9C9


def check_verdicts(scheme: Scheme, chip: Chip, source: random.Random) -> None:
    """An emulator gives an unsigned int, which on a 16-bit chip is half of the result."""
    name, seed, message = f"{scheme.stem}_verify_hardened", source.randbytes(32), b"image"
    signature, pk = Buffer(scheme.sign(seed, message)), Buffer(scheme.public_key(seed))
    for given in message, message + b"!":
        result = chip.call(name, signature, pk, Buffer(given), len(given)).value
        if (result in (VERIFIED, VERIFIED >> 16)) != (given == message):
            raise Fault(f"{name} gives {result:#x} for {given!r}, under the seed {seed.hex()}")


_CHECKS = [
    Check((f"{x.stem}_verify_hardened",), "a signature, and a forgery", partial(check_verdicts, x))
    for x in (schnorrq.SCHEME, curve25519.SCHEME)
]
PROTOCOLS = [Protocol(checks=_CHECKS)]
