"""The hardened signature checks give the verdicts of the plain ones, in all 32 bits."""

from functools import cache

import pytest

from limbsmith.verify.harness.machine import Buffer, boot
from limbsmith.verify.harness.toolchain import Objects
from limbsmith.verify.specs.curve25519 import ed25519
from limbsmith.verify.specs.fourq import schnorrq
from limbsmith.verify.specs.function import BAD_KEY, BAD_SIGNATURE, FAULT, VERIFIED
from tests.support.libraries import M4, library

SCHEMES = {x.stem: x for x in (schnorrq.SCHEME, ed25519.SCHEME)}
SEED, MESSAGE = bytes(range(32)), b"an image"
CALLER = """
#include "src/limbsmith.h"
void whole(uint32_t *result, const uint8_t *given, size_t length)
{
    *result = ls_SCHEME_verify_hardened(given, given + 64, given + 96, length);
}
void feed(ls_verifier *verifier, const uint8_t *given, size_t length)
{
    ls_SCHEME_verify_init(verifier, given, given + 64);
    ls_SCHEME_verify_update(verifier, given + 96, length);
}
void both(uint32_t *result, ls_verifier *first, ls_verifier *second)
{
    *result = ls_SCHEME_verify_final_hardened(first, second);
}
"""


@cache
def objects(target, stem):
    made = library(
        target, features={"ed25519": "x25519,ed25519"}.get(stem, stem)
    )  # as other tests do
    return Objects(made.target, made.files | {"caller.c": CALLER.replace("SCHEME", stem)})


def verdict(machine, function, *arguments):
    machine.call(function, result := Buffer.output(4), *arguments)
    return int.from_bytes(result.data, "little")


@pytest.mark.parametrize("stem", SCHEMES)
@pytest.mark.parametrize("target", [M4, "atmega328p"])
def test_verdicts(target, stem):
    """The emulator stops a call whose stack runs into its buffers, so these fit in 2 KB of RAM."""
    machine = boot(objects(target, stem).link(["whole", "feed", "both"]))
    signature, pk = SCHEMES[stem].sign(SEED, MESSAGE), SCHEMES[stem].public_key(SEED)
    good, cut = ((Buffer(signature + pk + MESSAGE), n) for n in (len(MESSAGE), 2))
    assert verdict(machine, "whole", *good) == VERIFIED
    assert verdict(machine, "whole", *cut) == BAD_SIGNATURE
    assert verdict(machine, "whole", Buffer(signature + b"\xff" * 32), 0) == BAD_KEY

    def fed(claim):
        machine.call("feed", verifier := Buffer.output(328), *claim)
        return verifier

    assert verdict(machine, "both", fed(good), fed(good)) == VERIFIED
    if target == M4:
        assert verdict(machine, "both", fed(good), fed(cut)) == BAD_SIGNATURE
        assert verdict(machine, "both", fed(cut), spent := fed(good)) == BAD_SIGNATURE
        assert verdict(machine, "both", fed(good), spent) == FAULT
        other = SCHEMES[stem].sign(bytes(32), MESSAGE) + SCHEMES[stem].public_key(bytes(32))
        forged = Buffer(other + MESSAGE), len(MESSAGE)
        assert verdict(machine, "both", fed(forged), fed(forged)) == VERIFIED
        assert verdict(machine, "both", fed(good), fed(forged)) == FAULT
        assert verdict(machine, "both", one := fed(good), one) == FAULT


@pytest.mark.parametrize("stem", SCHEMES)
def test_unused_they_cost_nothing(stem):
    plain = objects(M4, stem).link([f"ls_{stem}_verify", f"ls_{stem}_verify_final"])
    assert not [name for name in plain.symbols if "hardened" in name]
    assert f"ls_{stem}_verify_hardened" in objects(M4, stem).link(["whole"]).symbols
