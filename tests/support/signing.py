"""What the tests of signature schemes share."""

from limbsmith.verify.harness.machine import Buffer
from limbsmith.verify.specs.common.verifiers import VERIFIER_SIZE, stream
from limbsmith.verify.specs.function import BAD_KEY, OK
from tests.support.libraries import sample, shared_json


def check_refused(built, stem, pk, signature=bytes(64), message=b"image 2"):
    """By the plain, the streaming and both hardened forms."""
    arguments = Buffer(signature), Buffer(pk), Buffer(message), len(message)
    for form in "verify", "verify_hardened":
        assert built.call(f"{stem}_{form}", *arguments).value == BAD_KEY, pk.hex()
    assert stream(built, stem, signature, pk, [message]) == BAD_KEY, pk.hex()
    verifiers = [Buffer.output(VERIFIER_SIZE) for _ in range(2)]
    for verifier in verifiers:
        built.call(f"{stem}_verify_init", verifier, *arguments[:2])
        built.call(f"{stem}_verify_update", verifier, *arguments[2:])
    assert built.call(f"{stem}_verify_final_hardened", *verifiers).value == BAD_KEY, pk.hex()


def check_schnorrq_vectors(built, one_in=1):
    for case in sample(shared_json("vectors/schnorrq.json")["tests"], one_in):
        inputs = {name: bytes.fromhex(value) for name, value in case["inputs"].items()}
        if case["op"] == "sign":
            key, pk = built.operate("schnorrq_keypair", inputs["secret"]).outputs
            signature = built.operate("schnorrq_sign", key, inputs["message"]).output
            assert pk.hex() == case["expected"]["public"], case["comment"]
            assert signature.hex() == case["expected"]["signature"], case["comment"]
            inputs |= {"public": pk, "signature": signature}
        given = (inputs[name] for name in ("signature", "public", "message"))
        accepted = built.operate("schnorrq_verify", *given).status == OK
        assert accepted == (case["result"] == "valid"), case["comment"]
