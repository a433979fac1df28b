"""Calls FourQlib's interface through fourqlib_program.c, and runs the outside vectors on it."""

import re

from limbsmith.verify.harness.machine import Buffer
from tests.support.libraries import ROOT, shared_json

PROGRAM = (ROOT / "tests/support/fourqlib_program.c").read_text()
FUNCTIONS = re.findall(r"status = \(?(\w+)\(", PROGRAM)
FIELDS = {"k": 32, "l": 32, "point": 64, "secret": 32, "pk": 64, "out": 64, "valid": 1, "flag": 1}
FIELDS |= {"length": 2, "message": 300}
STATUSES = {0: "ERROR", 1: "SUCCESS", 6: "ERROR_INVALID_PARAMETER", 7: "ERROR_SHARED_KEY"}


def caller(machine):
    def call(function, **given):
        given["length"] = len(given.get("message", b"")).to_bytes(2, "little")
        data = b"".join(given.get(name, b"").ljust(size, b"\xcc") for name, size in FIELDS.items())
        status = machine.call("run", record := Buffer(data, True), FUNCTIONS.index(function)).value
        result, rest = {"status": status}, record.data
        for name, size in FIELDS.items():
            result[name], rest = rest[:size], rest[size:]
        return result

    return call


def outcome(call, op, inputs):
    """The fields that a case of the outside vectors may expect."""
    if op in ("mul", "mul_fixed", "mul_double"):
        flag = bytes([inputs.pop("clear_cofactor", False)])
        got = call(f"ecc_{op}", **inputs, flag=flag)
        return {"accepted": got["status"] == 1, "point": got["point"].hex()}
    inputs["pk"], inputs["out"] = inputs.pop("public", b""), inputs.pop("signature", b"")
    if op == "ecdh_keygen":
        short, got = (call(f"{x}PublicKeyGeneration", **inputs) for x in ("Compressed", ""))
        fields = {"public32": short["pk"][:32].hex(), "public64": got["pk"].hex()}
    elif op == "sign":
        inputs["pk"] = call("SchnorrQ_KeyGeneration", **inputs)["pk"][:32]
        got = call("SchnorrQ_Sign", **inputs)
        fields = {"public": inputs["pk"].hex(), "signature": got["out"].hex()}
    elif op == "verify":
        got = call("SchnorrQ_Verify", **inputs)
        fields = {"valid": got["valid"] == b"\1"}
    else:
        got = call("CompressedSecretAgreement" if op == "ecdh32" else "SecretAgreement", **inputs)
        fields = {"shared": got["out"][:32].hex()}
    return fields | {"status": f"ECCRYPTO_{STATUSES[got['status']]}"}


def check_vectors(call, file):
    cases = shared_json(f"vectors/{file}.json")["tests"]
    cases = [case for case in cases if case["op"] not in ("decode", "endomorphisms")]
    assert len(cases) > 40
    for case in cases:
        inputs = {
            k: bytes.fromhex(v) if isinstance(v, str) else v for k, v in case["inputs"].items()
        }
        got, wanted = outcome(call, case["op"], inputs), dict(case["expected"])
        if "accepted" in got:
            wanted["accepted"] = case["result"] == "valid"
            wanted.pop("status", None)
        assert {key: got[key] for key in wanted} == wanted, case["comment"]
