"""The outside vectors of P-256."""

from collections import defaultdict

from limbsmith.verify.harness.chip import Case
from limbsmith.verify.specs.function import BAD_KEY, BAD_SIGNATURE, OK
from limbsmith.verify.specs.p256.reference import decode
from tests.support.libraries import sample, shared_json


def check_case(built, case):
    given = {key: bytes.fromhex(x) for key, x in (case["inputs"] | case["expected"]).items()}
    is_valid = case["result"] == "valid"
    if case["op"] == "ecdh":
        inputs, shared = (given["secret"], given["public"]), given.get("shared", bytes(32))
        built.expect("p256_ecdh", Case(inputs, (shared,), OK if is_valid else BAD_KEY))
    elif case["op"] == "sign":
        built.expect("p256_public_key", Case((given["secret"],), (given["public"],)))
        built.expect("p256_sign", Case((given["secret"], given["digest"]), (given["signature"],)))
    else:
        status = OK if is_valid else BAD_SIGNATURE if decode(given["public"]) else BAD_KEY
        claim = given["signature"], given["public"], given["digest"]
        built.expect("p256_verify", Case(claim, (), status))


def check_vectors(built, one_in=1):
    """Takes some of each kind."""
    kinds = defaultdict(list)
    for case in shared_json("vectors/p256.json")["tests"]:
        kinds[case["op"], case["comment"]].append(case)
    for cases in kinds.values():
        for case in sample(cases, one_in):
            check_case(built, case)
