"""X25519, protected against side channels and faults."""

from __future__ import annotations

import random
from functools import cache
from typing import TYPE_CHECKING

from limbsmith.verify.errors import Fault
from limbsmith.verify.specs.common import protected as guard
from limbsmith.verify.specs.common.signature_tests import seal
from limbsmith.verify.specs.curve25519.functions import OF_ORDER_8, PEER
from limbsmith.verify.specs.curve25519.protected_tests import (
    BASE,
    KERNEL_TESTS,
    KEY_SIZE,
    Contents,
    add,
    is_on_twist,
    key_object,
    multiply,
)
from limbsmith.verify.specs.curve25519.reference import BASE_U, P, octets, x25519
from limbsmith.verify.specs.function import (
    BAD_KEY,
    OK,
    PUBLIC,
    RNG,
    SECRET,
    UPDATED,
    Case,
    Check,
    Operation,
    Protocol,
    out,
)

if TYPE_CHECKING:
    from limbsmith.verify.harness.chip import Chip

EPHEMERAL, STATIC = "x25519_ephemeral", "x25519_static"
PUBLIC_KEY, INIT = f"{EPHEMERAL}_public_key", f"{STATIC}_init"
ON_TWIST = octets(2**255 + 2)


@cache
def sample_key(sk: bytes) -> bytes:
    source = random.Random(sk)
    return key_object(sk, source.getrandbits(64) | 1, multiply(source.getrandbits(24) + 1, BASE))


def ephemeral_case(sk: bytes, peer: bytes = PEER) -> Case:
    shared = x25519(sk, peer)
    return Case((sk, peer), (shared,)) if any(shared) else Case((sk, peer), (None,), BAD_KEY)


def static_case(sk: bytes, peer: bytes = PEER, key: bytes = b"") -> Case:
    shared = None if is_on_twist(peer) else ephemeral_case(sk, peer).outputs[0]
    return Case((key or sample_key(sk), peer), (shared, None), OK if shared else BAD_KEY)


def init_case(sk: bytes) -> Case:
    return Case((sk,), (None, x25519(sk)))


def require_key(key: bytes, sk: bytes, when: str) -> Contents:
    found = Contents.of(key)
    if found.factor < 2 or key != key_object(sk, found.factor, found.r):
        raise Fault(f"{when}, the key object of {sk.hex()} is wrong: {key.hex()}")
    return found


def _require_random(chip: Chip, name: str, case: Case) -> None:
    outputs = chip.expect(name, case).outputs
    if case.status != OK and len(set(outputs[0])) < 16:
        raise Fault(f"{name} fails, and leaves {outputs[0].hex()}, which is not random")


def check_odd_keys(chip: Chip, source: random.Random) -> None:
    for peer in octets(OF_ORDER_8), octets(P + 1), ON_TWIST:
        _require_random(chip, EPHEMERAL, ephemeral_case(source.randbytes(32), peer))


def check_refreshing(chip: Chip, source: random.Random) -> None:
    """A new key object works, and an exchange gives it another factor and 2 to 255 times R."""
    sk = source.randbytes(32)
    key = chip.expect(INIT, init_case(sk)).output
    old = require_key(key, sk, "when it is made")
    renewed = chip.expect(STATIC, static_case(sk, key=key)).outputs[1]
    new, multiples = require_key(renewed, sk, "after an exchange"), [old.r]
    while len(multiples) < 255:
        multiples.append(add(multiples[-1], old.r))
    if new.factor == old.factor or new.r not in multiples[1:]:
        raise Fault(f"an exchange does not renew the masks of the key object {key.hex()}")


def check_rejections(chip: Chip, source: random.Random) -> None:
    """Each leaves random bytes, and the key object as it was."""
    sk = source.randbytes(32)
    damaged = bytearray(key := sample_key(sk))
    damaged[source.randrange(KEY_SIZE)] ^= 1 << source.randrange(8)
    bad_keys = bytes(damaged), key[:80].ljust(KEY_SIZE, b"\xff"), seal(3, key[2:-4])
    for inputs in (key, ON_TWIST), (key, octets(OF_ORDER_8)), *((x, PEER) for x in bad_keys):
        _require_random(chip, STATIC, Case(inputs, (None, inputs[0]), BAD_KEY))


def check_ephemeral_sources(chip: Chip, source: random.Random) -> None:
    guard.check_bad_sources(chip, EPHEMERAL, ephemeral_case(source.randbytes(32)), [0, 1, 2, 9])


def check_static_sources(chip: Chip, source: random.Random) -> None:
    sk = source.randbytes(32)
    for answer in guard.check_bad_sources(chip, STATIC, static_case(sk), [0, 1, 2, 3, 4, 70]):
        require_key(answer.outputs[1], sk, "after a failure of the source")


def check_init_sources(chip: Chip, source: random.Random) -> None:
    sk = source.randbytes(32)
    for answer in guard.check_bad_sources(chip, INIT, init_case(sk), [0, 1, 2]):
        if answer.status == OK or any(answer.output):
            require_key(answer.output, sk, "with a bad source")


PROTOCOLS = [
    Protocol(
        {
            PUBLIC_KEY: Operation((out(32), SECRET, RNG), lambda _, k: Case((k,), (x25519(k),))),
            EPHEMERAL: Operation((out(32), SECRET, PUBLIC, RNG), lambda _, k: ephemeral_case(k)),
            INIT: Operation((out(KEY_SIZE), out(32), SECRET, RNG), lambda _, k: init_case(k)),
            STATIC: Operation((out(32), UPDATED, PUBLIC, RNG), lambda _, k: static_case(k)),
        },
        [
            Check(
                (EPHEMERAL,), "keys of small order, not reduced, or on the twist", check_odd_keys
            ),
            Check((EPHEMERAL,), "a source that goes wrong", check_ephemeral_sources),
            Check((INIT,), "a source that goes wrong", check_init_sources),
            Check((STATIC,), "a source that goes wrong", check_static_sources),
            Check((STATIC,), "rejected keys", check_rejections),
            Check((STATIC, INIT), "the key object is renewed", check_refreshing),
        ],
        lambda _: KERNEL_TESTS,
        P,
        benched=("x25519_swap", "x25519_advance"),
        self_tests={"x25519_protected_self_test": lambda k: x25519(k, x25519(k, BASE_U))},
    )
]
