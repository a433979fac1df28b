"""Known answers of X25519, and the outside vectors of X25519 and Ed25519."""

import re
from collections import defaultdict

from limbsmith.verify.harness.chip import Case
from limbsmith.verify.specs.function import BAD_KEY, OK
from tests.support.libraries import sample, shared_json

UNO = "atmega328p"
# RFC 7748, sections 5.2 and 6.1: a scalar, a point, and their product.
EXCHANGES = [
    """a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4
    e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c
    c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552""",
    """4b66e9d4d1b4673c5ad22691957d6af5c11b6421e0ea01d42ca4169e7918ba0d
    e5210f12786811d3f4b7959d0538ae2c31dbe7106fc03c3efc4cd549c715a493
    95cbde9476e8907d7aade45cb4b873f88b595a68799fa152e6f8f7647aac7957""",
    """77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a
    de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f
    4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742""",
]


def outside_cases(op):
    """The cases of one operation, each with its id, its result, and its inputs and outputs."""
    cases = shared_json("vectors/curve25519.json")["tests"]
    assert {case["op"] for case in cases} == {"x25519", "ed25519_verify"}
    return [case | case["inputs"] | case["expected"] for case in cases if case["op"] == op]


def some_of_each_kind(op, one_in):
    kinds = defaultdict(list)
    for case in outside_cases(op):
        kinds[re.sub(r"\d+", "", case["comment"])].append(case)
    return [case for cases in kinds.values() for case in sample(cases, one_in)]


def check_vectors(built, one_in=1):
    for case in some_of_each_kind("x25519", one_in):
        k, u = (bytes.fromhex(case[name]) for name in ("secret", "public"))
        valid = case["result"] == "valid"
        shared = bytes.fromhex(case["shared"]) if valid else bytes(32)
        built.expect("x25519", Case((k, u), (shared,), OK if valid else BAD_KEY))
    for case in some_of_each_kind("ed25519_verify", one_in):
        inputs = [bytes.fromhex(case[name]) for name in ("signature", "public", "message")]
        accepted = built.operate("ed25519_verify", *inputs).status == OK
        assert accepted == (case["result"] == "valid"), case["id"]
