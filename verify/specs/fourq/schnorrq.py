"""SchnorrQ signatures."""

from functools import lru_cache

from limbsmith.generator.curves.fourq.method import method_of
from limbsmith.generator.settings import Settings
from limbsmith.verify.specs.common import signature_tests as signatures
from limbsmith.verify.specs.common.kernel_tests import Test
from limbsmith.verify.specs.common.signatures import Scheme
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq import schnorrq_reference as schnorrq
from limbsmith.verify.specs.fourq.double_base import double_base_tests
from limbsmith.verify.specs.fourq.reference import N
from limbsmith.verify.specs.function import Protocol

SCHEME = Scheme(
    "schnorrq",
    signatures.SCHNORRQ,
    lru_cache(schnorrq.public_key),
    lru_cache(schnorrq.sign),
    (fourq.encode(fourq.NEUTRAL),),
)


def _kernel_tests(settings: Settings) -> dict[str, Test]:
    return {
        **double_base_tests(method_of(settings)),
        **signatures.order_tests("fourq", N),
        "fourq_part_is_reduced": lambda r, a: r == [a[0] < fourq.P],
        "fourq_scalar_negate": lambda r, a: r == [-a[0] % N],
        "fourq_scalar_over_56": lambda r, a: r[0] < N and (56 * r[0] - a[0]) % N == 0,
    }


def _rare_inputs(name: str) -> list[list[int]]:
    p = fourq.P
    rare = {"fourq_is_zero": [[0, p], [p, 0], [0, 1]], "fourq_part_is_reduced": [[p - 1], [p]]}
    return rare.get(name, [])


def _self_test(seed: bytes) -> bytes:
    return schnorrq.sign(seed, schnorrq.public_key(seed))[32:]


PROTOCOLS = [
    Protocol(
        SCHEME.operations,
        SCHEME.checks,
        _kernel_tests,
        N,
        _rare_inputs,
        self_tests={"schnorrq_self_test": _self_test},
    )
]
