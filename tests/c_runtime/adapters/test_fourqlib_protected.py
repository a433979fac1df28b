"""FourQlib's _SCA_secure functions, through a program that knows only FourQ_api.h."""

import re
from functools import cache

import pytest

from limbsmith.verify.harness.machine import Buffer, boot
from limbsmith.verify.harness.toolchain import Objects
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq import schnorrq_reference as schnorrq
from tests.support.fourqlib import outcome
from tests.support.known_answers import AGREED, PEER, SECRET
from tests.support.libraries import M4, ROOT, library, needs_shared, shared_json

PROGRAM = (ROOT / "tests/support/fourqlib_protected_program.c").read_text()
FUNCTIONS = re.findall(r"status = (\w+)_SCA_secure\(", PROGRAM)
FIELDS = {"k": 32, "point": 64, "blinding": 64, "secret": 32, "pk": 64, "out": 64, "length": 2}
FIELDS |= {"flag": 1, "message": 300}
ERROR, SUCCESS, INVALID_PARAMETER = 0, 1, 6
BLINDING = fourq.encode64(fourq.multiply(77, fourq.G))


@cache
def program(*flags):
    made = library(M4, features="fourq-protected,fourqlib-api")
    objects = Objects(made.target, made.files | {"main.c": PROGRAM}, "clang", ("-Isrc", *flags))
    machine = boot(objects.link(["run"]))

    def call(function, **given):
        given = {"blinding": BLINDING} | given
        given["length"] = len(given.get("message", b"")).to_bytes(2, "little")
        data = b"".join(given.get(name, b"").ljust(size, b"\xcc") for name, size in FIELDS.items())
        run = machine.call("run", record := Buffer(data, True), FUNCTIONS.index(function))
        result, rest = {"status": run.value, "residue": run.residue}, record.data
        for name, size in FIELDS.items():
            result[name], rest = rest[:size], rest[size:]
        return result

    return call


def public_key(function, secret):
    if function.startswith("SchnorrQ"):
        return schnorrq.public_key(secret)
    encode = fourq.encode if function.startswith("Compressed") else fourq.encode64
    return encode(fourq.multiply(int.from_bytes(secret, "little"), fourq.G))


@pytest.mark.parametrize("function", [name for name in FUNCTIONS if "Generation" in name])
def test_key_generation_writes_a_blinding_point_or_zeros(function):
    made = program()(function, secret=SECRET, blinding=b"")
    pk, draws = public_key(function, made["secret"]), re.search("Public|Q_Key", function) is None
    assert (made["status"], made["pk"][: len(pk)]) == (SUCCESS, pk)
    assert (made["secret"] != SECRET) == draws
    assert fourq.decode(made["blinding"]) not in (None, fourq.NEUTRAL)
    assert made["residue"] == program()(function, secret=bytes(32))["residue"]
    failed = program("-DFAILING_SIZE=8")(function, secret=SECRET)
    assert (failed["status"], failed["secret"]) == (ERROR, bytes(32) if draws else SECRET)
    assert not any(failed["pk"][: len(pk)] + failed["blinding"])


USES = {
    "CompressedSecretAgreement": ({"pk": PEER}, AGREED),
    "SchnorrQ_Sign": (
        {"pk": schnorrq.public_key(SECRET), "message": b"a"},
        schnorrq.sign(SECRET, b"a"),
    ),
}


@pytest.mark.parametrize("function", USES)
def test_any_point_of_the_curve_blinds_and_is_replaced(function):
    inputs, wanted = USES[function]
    mixed_order = fourq.add(fourq.G, (fourq.Gaussian(0, 1), fourq.ZERO))
    residues = set()
    for point in fourq.G, mixed_order, fourq.NEUTRAL:
        got = program()(function, secret=SECRET, blinding=fourq.encode64(point), **inputs)
        assert (got["status"], got["out"][: len(wanted)]) == (SUCCESS, wanted)
        x, y = fourq.multiply(3, point)
        assert fourq.decode(got["blinding"]) in ((x, y), (-x, y))
        residues.add(got["residue"])
    assert len(residues) == 1


@pytest.mark.parametrize("function", USES)
def test_a_bad_blinding_point_or_source_leaves_zeros(function):
    inputs, wanted = USES[function]
    for flags, blinding, status in (
        ((), bytes(64), ERROR),
        ((), b"\xff" * 64, INVALID_PARAMETER),
        (("-DFAILING_SIZE=16",), BLINDING, ERROR),
    ):
        got = program(*flags)(function, secret=SECRET, blinding=blinding, **inputs)
        assert (got["status"], got["blinding"]) == (status, blinding)
        assert not any(got["out"][: len(wanted)])


def test_no_signature_is_made_under_another_public_key():
    own = schnorrq.public_key(SECRET)
    for pk in schnorrq.public_key(bytes(32)), own[:31] + bytes([own[31] ^ 0x80]), bytes(32):
        got = program()("SchnorrQ_Sign", secret=SECRET, pk=pk, message=b"a")
        assert (got["status"], got["out"]) == (ERROR, bytes(64))


def test_a_point_outside_the_subgroup_is_multiplied_only_if_the_cofactor_is_cleared():
    small = fourq.Gaussian(0, 1), fourq.ZERO
    for point in fourq.G, fourq.NEUTRAL, small, fourq.add(fourq.G, small):
        for k, cleared in (5, 0), (5, 1), (fourq.N, 0):
            given = {"k": k.to_bytes(32, "little"), "flag": bytes([cleared])}
            got = program()("ecc_mul", point=fourq.encode64(point), **given)
            product = fourq.encode64(fourq.multiply(k * (fourq.COFACTOR if cleared else 1), point))
            good = cleared or point in (fourq.G, fourq.NEUTRAL)
            assert (got["status"], got["point"]) == ((1, product) if good else (0, bytes(64)))


@needs_shared
@pytest.mark.parametrize("file", ["fourq-ecdh", "fourq-scalarmul", "schnorrq"])
def test_the_outside_vectors_with_their_statuses(file):
    cases = shared_json(f"vectors/{file}.json")["tests"]
    cases = [x for x in cases if x["op"] in ("ecdh32", "ecdh64", "ecdh_keygen", "mul", "sign")]
    assert len(cases) > 40
    # test_protected.py runs all of the others that are valid, through the same multiplication.
    for case in (
        x for n, x in enumerate(cases) if x["op"] == "mul" or x["result"] != "valid" or n % 8 == 0
    ):
        inputs = {
            k: bytes.fromhex(v) if isinstance(v, str) else v for k, v in case["inputs"].items()
        }
        got, wanted = outcome(program(), case["op"], inputs), dict(case["expected"])
        if "accepted" in got:
            wanted["accepted"] = case["result"] == "valid"
            wanted.pop("status", None)
        assert {key: got[key] for key in wanted} == wanted, case["comment"]
