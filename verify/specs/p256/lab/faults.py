"""The bad ECDSA signatures that `limbsmith fault` tries. Each is good under some fault."""

import random

from limbsmith.verify.lab.faults.forgery import ForgeryCase, SignatureCheck
from limbsmith.verify.lab.faults.targets import FaultTarget, Setup
from limbsmith.verify.specs.functions import FUNCTIONS
from ..checking import fitted, secret_of
from ..reference import ORDER, decode, halves, number, octets, public_key, sign


def _forgeries(setup: Setup) -> list[ForgeryCase]:
    source, function = random.Random(setup.seed), FUNCTIONS[setup.name]
    signer, forger, k = (secret_of(source.randbytes(32)) for _ in range(3))
    # The digest is the start of the forger's key, so a stale pointer to it gives that key.
    pk, message, other = public_key(signer), public_key(forger), source.randbytes(32)
    digest, genuine = message[:32], sign(signer, other)
    symbol = function.symbol(setup.prefix)
    check = SignatureCheck(
        symbol, function.returns, function.success, pk, message, genuine, False, other
    )
    r = number(public_key(k)[:32]) % ORDER
    keyless = octets(r, number(digest) * pow(number(k), -1, ORDER) % ORDER)
    signatures = {
        "a signature of another digest, just after it was accepted": genuine,
        "r = x of kG and s = digest/k, as if the key's multiple were lost": keyless,
        "a signature of the digest 0, which anyone can make": fitted(0, r, decode(pk)).signature,
        "all zeros": bytes(64),
        "a good r, and s = n": octets(halves(sign(signer, digest))[0], ORDER),
    }
    own = sign(forger, digest)
    return [
        *(ForgeryCase(name, 2, check, signature) for name, signature in signatures.items()),
        ForgeryCase("a signature by the key at the digest's address", 2, check, own, "message"),
        ForgeryCase("a blank key slot", 1, check, keyless, pk=bytes(64)),
        ForgeryCase(
            "a spent signature, at odd addresses", 1, check, genuine, odd=True, whole=False
        ),
    ]


TARGETS = [
    FaultTarget("p256_verify", "p256-verify", _forgeries),
    FaultTarget("p256_verify_hardened", "p256-verify", _forgeries, "p256_verify"),
]
