"""FourQlib's interface, through a program that knows only FourQ_api.h."""

import re
from functools import cache
from hashlib import sha512

import pytest

from limbsmith.verify.harness.machine import Buffer, boot
from limbsmith.verify.harness.toolchain import Objects
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq import schnorrq_reference as schnorrq
from tests.support.fourqlib import PROGRAM, STATUSES, caller, check_vectors
from tests.support.known_answers import AGREED, PEER, SECRET
from tests.support.libraries import FR5969, M4, MEGA, library, needs_shared


@cache
def objects(target, *flags):
    # Only a small build leaves the FR5969 room for all the functions and the record.
    settings = {"profile": "small"} if target == FR5969 else {}
    made = library(target, features="fourqlib-api", **settings)
    return Objects(made.target, made.files | {"main.c": PROGRAM}, "clang", ("-Isrc", *flags))


@cache
def program(target, *flags):
    return caller(boot(objects(target, *flags).link(["run"])))


@pytest.mark.parametrize("target", [M4, MEGA, FR5969])
def test_known_answers(target):
    call = program(target)
    g = call("eccset")["point"]
    assert g == fourq.encode64(fourq.G)
    total = call("ecc_mul_double", k=b"\xff" * 32, point=g, l=SECRET)["point"]
    k = 2**256 - 1 + int.from_bytes(SECRET, "little")
    assert total == fourq.encode64(fourq.multiply(k, fourq.G))
    assert call("CompressedSecretAgreement", secret=SECRET, pk=PEER)["out"][:32] == AGREED
    keys = call("SchnorrQ_FullKeyGeneration")
    assert keys["secret"] == bytes(range(1, 33))
    signature = call("SchnorrQ_Sign", secret=keys["secret"], pk=keys["pk"], message=b"a")["out"]
    assert signature == schnorrq.sign(keys["secret"], b"a")
    for message, valid in (b"a", b"\1"), (b"b", b"\0"):
        got = call("SchnorrQ_Verify", pk=keys["pk"], message=message, out=signature)
        assert (got["status"], got["valid"]) == (1, valid)
    assert call("crypto_sha512", message=b"abc")["out"] == sha512(b"abc").digest()


@pytest.mark.parametrize(
    ("drawing", "deriving", "size"),
    [
        ("CompressedKeyGeneration", "CompressedPublicKeyGeneration", 32),
        ("KeyGeneration", "PublicKeyGeneration", 64),
        ("SchnorrQ_FullKeyGeneration", "SchnorrQ_KeyGeneration", 32),
    ],
)
def test_key_generation_needs_the_programs_random_bytes(drawing, deriving, size):
    drawn = program(M4)(drawing)
    assert drawn == program(M4)(deriving, secret=bytes(range(1, 33)))
    failed = program(M4, "-DNO_RANDOM_BYTES")(drawing)
    assert (failed["status"], failed["secret"], failed["pk"][:size]) == (0, bytes(32), bytes(size))


@pytest.mark.slow
@pytest.mark.parametrize("drawn", ["0x55", "old", "(i%4)"], ids=["byte", "silent", "word"])
def test_key_generation_refuses_a_stuck_source(drawn):
    call = program(M4, f"-DDRAWN(i,old)={drawn}")
    for function in "CompressedKeyGeneration", "KeyGeneration", "SchnorrQ_FullKeyGeneration":
        got = call(function, secret=SECRET)
        assert (got["status"], got["secret"], got["pk"][:32]) == (0, bytes(32), bytes(32))


def test_a_new_secret_key_is_not_lost_under_its_public_key():
    functions = "CompressedKeyGeneration", "KeyGeneration", "SchnorrQ_FullKeyGeneration"
    machine, keys = boot(objects(M4).link(functions)), Buffer(SECRET + PEER, True)
    for function in functions:
        status = machine.call(function, keys, keys).value
        assert (STATUSES[status], keys.data) == ("ERROR_INVALID_PARAMETER", SECRET + PEER)


def test_signing_needs_the_secrets_own_public_key():
    own = schnorrq.public_key(SECRET)
    flipped = (own[:at] + bytes([own[at] ^ 0x80]) + own[at + 1 :] for at in (0, 15, 16, 31))
    for pk in PEER, bytes(32), *flipped:
        got = program(M4)("SchnorrQ_Sign", secret=SECRET, pk=pk, message=b"a")
        assert (got["status"], got["out"]) == (0, bytes(64))


def test_a_point_outside_the_subgroup_is_refused_unless_the_cofactor_is_cleared():
    call, k = program(M4), int.from_bytes(SECRET, "little")
    mixed = fourq.encode64(fourq.add(fourq.G, (fourq.ZERO, -fourq.ONE)))
    for function in "ecc_mul", "ecc_mul_double":
        got = call(function, k=SECRET, l=SECRET, point=mixed, flag=b"\0")
        assert (got["status"], got["point"]) == (0, bytes(64))
    got = call("ecc_mul", k=SECRET, point=mixed, flag=b"\1")
    assert (got["status"], got["point"]) == (1, fourq.encode64(fourq.multiply(392 * k, fourq.G)))


def test_a_key_of_small_order_is_an_error():
    got = program(M4)("SchnorrQ_Verify", pk=bytes(32), message=b"a", out=bytes(64))
    assert (STATUSES[got["status"]], got["valid"]) == ("ERROR_INVALID_PARAMETER", b"\0")


def test_the_names_of_the_statuses():
    machine = boot(objects(M4).link(["FourQ_get_error_message"]))
    names = {number: f"ECCRYPTO_{name}" for number, name in STATUSES.items()}
    names[8] = "ECCRYPTO_ERROR_SIGNATURE_VERIFICATION"
    for number in *names, 9, 1000, 2**32 - 1:
        at = machine.call("FourQ_get_error_message", number).value
        text = machine.image.flash[at - machine.image.target.flash.start :].partition(b"\0")[0]
        assert text.decode() == names.get(number, "not an ECCRYPTO_STATUS")


def test_the_headers_give_the_curve_and_only_the_functions_that_the_library_has():
    files = library(M4, features="fourqlib-api").files
    words = re.findall(r"0x(\w{16})u", files["src/FourQ_params.h"])
    expected = fourq.D.to_bytes() + fourq.encode64(fourq.G) + fourq.N.to_bytes(32, "little")
    assert b"".join(bytes.fromhex(word)[::-1] for word in words) == expected
    assert "_SCA_secure" not in files["src/FourQ_api.h"]


@needs_shared
@pytest.mark.parametrize("file", ["fourq-ecdh", "fourq-scalarmul", "schnorrq"])
def test_the_outside_vectors_with_their_statuses(file):
    check_vectors(program(M4), file)
