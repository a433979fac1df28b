"""The functions of `p256-verify`: verification, and the reading of signatures."""

import random
from collections.abc import Iterator
from functools import lru_cache
from hashlib import sha256
from itertools import count, islice
from typing import NamedTuple

from limbsmith.verify.harness.chip import Case, Chip
from limbsmith.verify.harness.prototype import Parameter
from ..common.protected import flipped
from ..function import BAD_KEY, BAD_SIGNATURE, OK, VERIFIED, Check, Function, out, public
from . import reference
from .reference import ORDER, P, encode, halves, lift, multiply, octets

DIGEST = sha256(b"a message").digest()
CLAIM = public("sig", 64), public("pk", 64), public("digest", 32)
X_IS_ZERO = encode(lift(0))
_X, _Y = reference.BASE
# Zeros; off the curve; and an x that is not reduced, but is congruent to a point's.
BAD_KEYS = bytes(64), octets(_X, _Y + 1), octets(P) + X_IS_ZERO[32:], b"\xff" * 64


class Claim(NamedTuple):
    """What a verifier is given, and the status with which it must answer."""

    signature: bytes
    pk: bytes
    digest: bytes
    status: int = OK


def secret_of(k: bytes) -> bytes:
    """Any bytes as a secret. They are read as the tables of rare secrets have them, lowest byte
    first, and the order itself gives the greatest secret."""
    x = int.from_bytes(k, "little")
    return octets(ORDER - 1 if x == ORDER else (x - 1) % (ORDER - 1) + 1)


@lru_cache
def signed(k: bytes) -> Claim:
    sk = secret_of(k)
    return Claim(reference.sign(sk, DIGEST), reference.public_key(sk), DIGEST)


def fitted(u1: int, u2: int, key: reference.Point) -> Claim:
    """A signature whose check makes u1·G + u2·key. It is good unless that is infinity."""
    total = reference.add(multiply(u1), multiply(u2, key))
    r = total[0] % ORDER if total else 1
    s = r * pow(u2, -1, ORDER) % ORDER
    return Claim(octets(r, s), encode(key), octets(u1 * s % ORDER), OK if total else BAD_SIGNATURE)


def _with_long_x(k: int) -> Claim:
    """The sum's x lies between n and p, so r is x − n. The key is made to suit."""
    point = next(filter(None, map(lift, count(ORDER + 1))))
    return fitted(k, 1, reference.add(point, multiply(-k)))


def _claims(k: bytes) -> Iterator[Claim]:
    """A good signature, and then what must be refused, and its twin, which is good too."""
    yield (good := signed(k))
    forged, (r, s) = good._replace(status=BAD_SIGNATURE), halves(good.signature)
    for signature in flipped(good.signature, 63), octets(0, s), octets(r, 0), octets(r, ORDER):
        yield forged._replace(signature=signature)
    yield forged._replace(digest=flipped(DIGEST, 0))
    yield from (good._replace(pk=pk, status=BAD_KEY) for pk in BAD_KEYS)
    yield good._replace(signature=octets(r, ORDER - s))


def exceptional_claims(u: int) -> Iterator[Claim]:
    """With G or −G as the key, the sum meets equal points, opposite ones, and infinity."""
    yield from (fitted(u, u, multiply(sign)) for sign in (1, -1))
    yield from (fitted(2**200 + 1, 2**200 + 2, multiply(sign)) for sign in (1, -1))
    yield fitted(0, u, lift(0))
    yield (long := _with_long_x(u))
    r, s = halves(long.signature)
    yield long._replace(signature=octets(r + ORDER, s), status=BAD_SIGNATURE)


def _check_exceptions(chip: Chip, source: random.Random) -> None:
    for claim in exceptional_claims(source.randrange(1, ORDER)):
        chip.expect("p256_verify", Case(claim[:3], (), claim.status))


def _hardened(_: Chip, k: bytes) -> Iterator[Case]:
    return (Case(claim[:3], (), claim.status or VERIFIED) for claim in _claims(k))


def _check_verdicts(chip: Chip, source: random.Random) -> None:
    for case in islice(_hardened(chip, source.randbytes(32)), 2):
        chip.expect("p256_verify_hardened", case)


def der_signatures(k: bytes) -> list[bytes]:
    """With the longest numbers, the shortest, and those at which a zero must come first."""
    return [signed(k).signature, octets(ORDER - 1, 2**255), octets(1, 0x7F), octets(0x80, 2**248)]


def _misencodings(r: bytes, s: bytes) -> Iterator[bytes]:
    """Given the two INTEGERs of a good signature."""

    def sequence(body: bytes) -> bytes:
        return bytes([0x30, len(body)]) + body

    good = sequence(r + s)
    yield from (good + b"\0", good[:-1], b"", good[:1], b"\x31" + good[1:], sequence(r))
    yield from (sequence(r + s + b"\0"), sequence(r + s + s), b"\x30\x81" + good[1:], sequence(b""))
    wrong = "0200", "020100", "020180", "02020001", "02810101", "030101", "022101" + "00" * 32
    for integer in *map(bytes.fromhex, wrong), b"\x02\x21\0" + octets(ORDER), b"\x02\x7f\x01":
        yield from (sequence(integer + s), sequence(r + integer))


def _parsing(_: Chip, k: bytes) -> Iterator[Case]:
    first, *others = (Case((reference.to_der(x),), (x,)) for x in der_signatures(k))
    der = first.inputs[0]
    yield first
    for bad in _misencodings(der[2 : 4 + der[3]], der[4 + der[3] :]):
        yield Case((bad,), (bytes(64),), BAD_SIGNATURE)
    yield from others


FUNCTIONS = [
    Function(
        "p256_verify",
        CLAIM,
        lambda _, k: (Case(claim[:3], (), claim.status) for claim in _claims(k)),
        checks=[Check("sums that meet an exception, or whose x is above n", _check_exceptions)],
        benched=True,
        varies=True,
    ),
    Function(
        "p256_verify_hardened",
        CLAIM,
        _hardened,
        returns="uint32",
        success=VERIFIED,
        checks=[Check("a signature, and a forgery", _check_verdicts)],
        varies=True,
    ),
    Function(
        "p256_signature_from_der",
        (out("sig", 64), Parameter("der", "message")),
        _parsing,
        varies=True,
    ),
]
