"""Outputs that lie partly over inputs: the result is right, and no key object is lost."""

from functools import cache

import pytest

from limbsmith.verify.harness.machine import Buffer, boot
from limbsmith.verify.harness.toolchain import Objects
from limbsmith.verify.specs.common.signatures import KEY_SIZE
from limbsmith.verify.specs.curve25519 import ed25519
from limbsmith.verify.specs.fourq import schnorrq
from limbsmith.verify.specs.function import BAD_KEY, FAULT, OK
from tests.support.libraries import M4, library

SEED, MESSAGE = bytes(range(32)), bytes(range(50, 150))
KEY_AT, MESSAGE_AT, OWN_PK_AT = 64, 240, 64 + 66
SCHEMES = {"schnorrq": schnorrq.SCHEME, "x25519,ed25519": ed25519.SCHEME}
CALLER = f"""
#include "src/limbsmith.h"
int sign(uint8_t *memory, unsigned at)
{{
    return ls_STEM_sign(memory + at, (void *)(memory + {KEY_AT}), memory + {MESSAGE_AT}, 100);
}}
int keypair(uint8_t *memory, unsigned at)
{{
    return ls_STEM_keypair((void *)(memory + {KEY_AT}), memory + at, memory + {KEY_AT});
}}
int hash(uint8_t *memory, unsigned at)
{{
    ls_sha512_init((void *)memory);
    return ls_sha512_final((void *)memory, memory + at);
}}
"""


@cache
def machine(features):
    made, caller = library(M4, features=features), CALLER.replace("STEM", SCHEMES[features].stem)
    objects = Objects(made.target, made.files | {"caller.c": caller})
    return boot(objects.link(["sign", "keypair", "hash"]))


def written(memory, at, data):
    return memory[:at] + data + memory[at + len(data) :]


def outcome(features, function, memory, at):
    return machine(features).call(function, buffer := Buffer(memory, True), at).value, buffer.data


@pytest.mark.parametrize("features", SCHEMES)
def test_a_signature_may_overlap_its_message_but_not_its_key(features):
    scheme = SCHEMES[features]
    memory = written(written(bytes(420), KEY_AT, scheme.key(SEED)), MESSAGE_AT, MESSAGE)
    for at in KEY_AT - 64, KEY_AT + KEY_SIZE, MESSAGE_AT - 1, MESSAGE_AT, MESSAGE_AT + 77:
        signed = written(memory, at, scheme.sign(SEED, MESSAGE))
        assert outcome(features, "sign", memory, at) == (OK, signed)
    for at in KEY_AT - 63, KEY_AT, KEY_AT + KEY_SIZE - 1:
        assert outcome(features, "sign", memory, at) == (BAD_KEY, memory)


@pytest.mark.parametrize("features", SCHEMES)
def test_a_public_key_may_not_spoil_the_new_key_object(features):
    scheme, memory = SCHEMES[features], written(bytes(420), KEY_AT, SEED)
    for at in KEY_AT - 32, OWN_PK_AT, KEY_AT + KEY_SIZE:
        made = written(written(memory, KEY_AT, scheme.key(SEED)), at, scheme.public_key(SEED))
        assert outcome(features, "keypair", memory, at) == (OK, made)
    for at in KEY_AT - 31, KEY_AT, OWN_PK_AT + 1, KEY_AT + KEY_SIZE - 1:
        assert outcome(features, "keypair", memory, at) == (BAD_KEY, memory)


def test_a_digest_may_not_overlap_its_state():
    statuses = [outcome("schnorrq", "hash", bytes(420), at)[0] for at in (0, 223, 224)]
    assert statuses == [FAULT, FAULT, OK]
