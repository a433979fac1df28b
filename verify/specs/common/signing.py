"""The whole declarations of hashing, signing and verifying in one call, and the forgeries."""

from __future__ import annotations

import random
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from hashlib import sha512
from typing import TYPE_CHECKING, NamedTuple

from limbsmith.verify.specs.common import signatures
from limbsmith.verify.specs.common.exchanges import creation, damaged, making_a_key, with_key_object
from limbsmith.verify.specs.common.signatures import Scheme
from limbsmith.verify.specs.curve25519 import functions as curve25519
from limbsmith.verify.specs.curve25519 import reference as ed25519
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq import schnorrq, schnorrq_protected
from limbsmith.verify.specs.function import BAD_KEY, BAD_SIGNATURE, OK, Case, Operation, Protocol

if TYPE_CHECKING:
    from limbsmith.verify.harness.chip import Chip

SCHEMES = (schnorrq.SCHEME, curve25519.SCHEME)
TEXT = random.Random(0).randbytes(150)  # more than a block of SHA-512


def long_message(chip: Chip, k: bytes) -> bytes:
    """Past 64 KiB where the RAM allows, as a firmware image is."""
    return random.Random(k).randbytes(66_000 if chip.machine.ram.size > 100_000 else 260)


class Claim(NamedTuple):
    signature: bytes
    pk: bytes
    message: bytes
    status: int = OK


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _flipped(data: bytes, position: int) -> bytes:
    changed = bytearray(data)
    changed[position] ^= 1
    return bytes(changed)


def _reworked(scheme: Scheme, seed: bytes, good: Claim, r: bytes, orders: int = 0) -> Claim:
    """The signer's own s for another R, under which the check's sum is still the true R."""
    secret, s = sha512(seed).digest()[:32], _number(good.signature[32:])
    old, new = (sha512(x + good.pk + good.message).digest() for x in (good.signature[:32], r))
    if scheme is curve25519.SCHEME:
        order, change = ed25519.ORDER, (_number(new) - _number(old)) * ed25519.clamp(secret)
    else:
        order, change = fourq.N, (_number(old[:32]) - _number(new[:32])) * _number(secret)
    s = (s + change) % order + orders * order
    return good._replace(signature=r + s.to_bytes(32, "little"), status=BAD_SIGNATURE)


@lru_cache
def claims(scheme: Scheme, seed: bytes, message: bytes) -> list[Claim]:
    """A good signature, and then what must be refused: a wrong s, R, key or message."""
    good = Claim(scheme.sign(seed, message), scheme.public_key(seed), message)
    forged, r = good._replace(status=BAD_SIGNATURE), good.signature[:32]
    ends = (0, -1) if message else ()
    return [
        good,
        forged._replace(signature=_flipped(good.signature, 32)),
        _reworked(scheme, seed, good, r, orders=1),
        *(_reworked(scheme, seed, good, _flipped(r, position)) for position in (0, 31)),
        forged._replace(pk=scheme.public_key(sha512(seed).digest()[:32])),
        *(good._replace(pk=pk, status=BAD_KEY) for pk in (b"\xff" * 32, bytes(32))),
        Claim(scheme.small_keys[0] + bytes(32), scheme.small_keys[0], message, BAD_KEY),
        *(forged._replace(message=_flipped(message, position)) for position in ends),
    ]


def all_claims(scheme: Scheme, chip: Chip, seed: bytes) -> Iterator[Claim]:
    """With an empty message and a long one too."""
    yield from claims(scheme, seed, TEXT)
    yield from (claims(scheme, seed, message)[0] for message in (b"", long_message(chip, seed)))


def hashing(_: Chip, k: bytes) -> list[Case]:
    messages = k * 9, b"", (k * 4)[:111], (k * 4)[:112], k * 4
    return [Case((data,), (sha512(data).digest(),)) for data in messages]


def _scheme(scheme: Scheme) -> dict[str, Operation]:
    def signing(chip: Chip, seed: bytes) -> Iterator[Case]:
        key = scheme.key(seed)
        yield Case((key, TEXT), (scheme.sign(seed, TEXT),))
        yield Case((damaged(key), TEXT), (bytes(64),), BAD_KEY)
        yield Case((key, b""), (scheme.sign(seed, b""),))

    def verifying(chip: Chip, seed: bytes) -> list[Case]:
        return [Case(claim[:3], (), claim.status) for claim in all_claims(scheme, chip, seed)]

    keypair, sign, verify = (f"{scheme.stem}_{step}" for step in ("keypair", "sign", "verify"))
    operations = scheme.operations
    return {
        keypair: making_a_key(operations[keypair], "key pk seed"),
        sign: replace(operations[sign].named("sig key msg"), samples=signing),
        verify: replace(operations[verify].named("sig pk msg"), samples=verifying),
    }


def _protected_signing(_: Chip, seed: bytes) -> Iterator[Case]:
    require = schnorrq_protected.require_signing_key
    yield with_key_object(good := schnorrq_protected.signing_case(seed, TEXT), 1, require, seed)
    yield Case((key := damaged(good.inputs[0]), TEXT), (None, key), BAD_KEY)
    yield with_key_object(schnorrq_protected.signing_case(seed), 1, require, seed)


_PROTECTED = schnorrq_protected.PROTOCOLS[0].operations
_FUNCTIONS = {
    **{name: function for scheme in SCHEMES for name, function in _scheme(scheme).items()},
    "sha512": replace(
        signatures.PROTOCOLS[0].operations["sha512"].named("digest data"), samples=hashing
    ),
    schnorrq_protected.KEYPAIR: creation(
        _PROTECTED[schnorrq_protected.KEYPAIR],
        schnorrq_protected.require_signing_key,
        "key pk seed rng",
    ),
    schnorrq_protected.SIGN: replace(
        _PROTECTED[schnorrq_protected.SIGN].named("sig key msg rng"), samples=_protected_signing
    ),
}
PROTOCOLS = [Protocol(functions=_FUNCTIONS)]
