"""The functions that `p256` adds to `p256-verify`: keys, exchange, signing, and writing them."""

import random
from collections.abc import Iterator
from functools import partial
from hashlib import sha256
from itertools import count

from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.chip import Answer, Case, Chip
from limbsmith.verify.harness.prototype import Parameter
from ..function import BAD_KEY, BAD_SIGNATURE, OK, RNG, Check, Function, out, public, secret
from . import reference
from .checking import BAD_KEYS, DIGEST, X_IS_ZERO, der_signatures, secret_of, signed
from .reference import ORDER, P, ecdh, halves, lift, octets, public_key, sign

PEER = public_key(bytes(range(32)))
BAD_SECRETS = octets(0), octets(ORDER), b"\xff" * 32
SIGNING = out("sig", 64), secret("sk"), public("digest", 32)
# The first candidate for this signature's nonce is not below the order, which is so once in 2^32.
RETRIED = (
    octets(0xC9AFA9D845BA75166B5C215767B1D6934E50C3DB36E89B127B8A622B120F6721),
    sha256(b"wv[vnX").digest(),
)


def _refusals(size: int, *rest: bytes) -> Iterator[Case]:
    return (Case((sk, *rest), (bytes(size),), BAD_KEY) for sk in BAD_SECRETS)


def _deriving(_: Chip, k: bytes) -> Iterator[Case]:
    yield Case((sk := secret_of(k),), (public_key(sk),))
    yield from _refusals(64)


def _drawing(chip: Chip, _: bytes) -> list[Case]:
    def judge(answer: Answer) -> None:
        pk, sk = answer.outputs
        if sk != chip.drawn(answer.rng, 32) or pk != public_key(sk):
            raise Fault("the secret is not the source's bytes, or the public key is not its own")

    return [Case((), (None, None), OK, judge)]


def _exchange(sk: bytes, peer: bytes) -> Case:
    return Case((sk, peer), (ecdh(sk, peer),))


def _agreeing(_: Chip, k: bytes) -> Iterator[Case]:
    yield _exchange(sk := secret_of(k), PEER)
    yield from (Case((sk, peer), (bytes(32),), BAD_KEY) for peer in BAD_KEYS)
    yield from _refusals(32, PEER)
    yield _exchange(sk, X_IS_ZERO)


def _check_last_addition(chip: Chip, _: random.Random) -> None:
    """For a digit d, the secret 2d makes the two points of the last addition equal."""
    for k in 2, ORDER - 2, 6, ORDER - 6:
        chip.expect("p256_ecdh", _exchange(octets(k), PEER))


def _signing(_: Chip, k: bytes) -> Iterator[Case]:
    yield Case((sk := secret_of(k), DIGEST), (sign(sk, DIGEST),))
    yield from _refusals(64, DIGEST)
    yield Case((sk, b"\xff" * 32), (sign(sk, b"\xff" * 32),))


def _check_retry(chip: Chip, _: random.Random) -> None:
    chip.expect("p256_sign", Case(RETRIED, (sign(*RETRIED),)))


def _judge_noisy(chip: Chip, sk: bytes, answer: Answer) -> None:
    if answer.output != sign(sk, DIGEST, chip.drawn(answer.rng, 32)):
        raise Fault("it is not the signature whose nonce is made from the source's bytes")


def _signing_randomly(chip: Chip, k: bytes) -> Iterator[Case]:
    yield Case((sk := secret_of(k), DIGEST), (None,), OK, partial(_judge_noisy, chip, sk))
    yield from _refusals(64, DIGEST)


def compressed(pk: bytes) -> bytes:
    return bytes([2 + pk[63] % 2]) + pk[:32]


def _decompressing(_: Chip, k: bytes) -> Iterator[Case]:
    pk, no_x = signed(k).pk, next(x for x in count() if not lift(x))
    x, y = halves(pk)
    yield Case((compressed(pk),), (pk,))
    for bad in b"\x02" + octets(no_x), b"\x03" + octets(P), b"\x04" + pk[:32], b"\x01" + pk[:32]:
        yield Case((bad,), (bytes(64),), BAD_KEY)
    yield from (Case((compressed(key),), (key,)) for key in (octets(x, P - y), X_IS_ZERO))


def _compressing(_: Chip, k: bytes) -> Iterator[Case]:
    yield Case((pk := signed(k).pk,), (compressed(pk),))
    yield from (Case((bad,), (bytes(33),), BAD_KEY) for bad in BAD_KEYS)
    x, y = halves(pk)
    yield Case((other := octets(x, P - y),), (compressed(other),))


def _formatting(_: Chip, k: bytes) -> Iterator[Case]:
    first, *others = (
        Case((x,), (reference.to_der(x).ljust(72, b"\0"),)) for x in der_signatures(k)
    )
    yield first
    for bad in octets(0, 1), octets(1, 0), octets(ORDER, 1), octets(1, ORDER):
        yield Case((bad,), (bytes(72),), BAD_SIGNATURE)
    yield from others


FUNCTIONS = [
    Function("p256_public_key", (out("pk", 64), secret("sk")), _deriving, benched=True),
    Function(
        "p256_keypair", (out("pk", 64), Parameter("sk", "out", 32, secret=True), RNG), _drawing
    ),
    Function(
        "p256_ecdh",
        (out("shared", 32), secret("sk"), public("peer", 64)),
        _agreeing,
        checks=[Check("secrets whose last addition is a doubling", _check_last_addition)],
        benched=True,
    ),
    Function(
        "p256_sign",
        SIGNING,
        _signing,
        checks=[Check("a first nonce that is out of range", _check_retry)],
        benched=True,
    ),
    Function("p256_sign_random", (*SIGNING, RNG), _signing_randomly, benched=True),
    Function("p256_compress", (out("compressed", 33), public("pk", 64)), _compressing, varies=True),
    Function(
        "p256_decompress", (out("pk", 64), public("compressed", 33)), _decompressing, varies=True
    ),
    Function(
        "p256_signature_to_der", (out("der", 72), public("sig", 64)), _formatting, varies=True
    ),
]
