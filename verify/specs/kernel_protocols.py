"""STOPGAP: the kernels' tests that stood among the functions' declarations."""

import struct
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from limbsmith.generator.curves.fixed_base import Comb
from limbsmith.generator.curves.fourq.method import method_of
from limbsmith.generator.settings import Settings
from limbsmith.verify.specs.common import signature_tests as signatures
from limbsmith.verify.specs.common.kernel_tests import Test
from limbsmith.verify.specs.common.protected import PASS, TALLY_START
from limbsmith.verify.specs.common.signatures import KEY_SIZE
from limbsmith.verify.specs.curve25519 import protected_tests as x25519_protected
from limbsmith.verify.specs.curve25519.ed25519 import NOT_POINTS
from limbsmith.verify.specs.curve25519.kernel_tests import FIELD_TESTS, LADDER_TESTS, ed25519_tests
from limbsmith.verify.specs.curve25519.reference import ORDER, SMALL_ORDER, P
from limbsmith.verify.specs.fourq import protected_tests as fourq_protected
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq.double_base import double_base_tests
from limbsmith.verify.specs.fourq.kernel_tests import fourq_tests, rare_inputs
from limbsmith.verify.specs.fourq.reference import N
from limbsmith.verify.specs.functions import known_answers


@dataclass(frozen=True)
class Protocol:
    kernel_tests: Callable[[Settings], Mapping[str, Callable[..., bool]]] = lambda _: {}
    modulus: int = 0  # its kernels' inputs are drawn near this too
    # Values of a kernel's first input that drawing limbs would not find.
    rare_inputs: Callable[[str], list[list[int]]] = lambda _: []


def _schnorrq_tests(settings: Settings) -> dict[str, Test]:
    return {
        **double_base_tests(method_of(settings)),
        **signatures.order_tests("fourq", N),
        "fourq_part_is_reduced": lambda r, a: r == [a[0] < fourq.P],
        "fourq_scalar_negate": lambda r, a: r == [-a[0] % N],
        "fourq_scalar_over_56": lambda r, a: r[0] < N and (56 * r[0] - a[0]) % N == 0,
    }


def _rare(name: str) -> list[list[int]]:
    p, key = fourq.P, signatures.seal(1, bytes(range(KEY_SIZE - 6)))
    return {
        "fourq_is_zero": [[0, p], [p, 0], [0, 1]],
        "fourq_part_is_reduced": [[p - 1], [p]],
        "ed25519_decode_negated": [[y] for y in NOT_POINTS],
        "ed25519_has_small_order": [[x, y, 1, x, y] for x, y in SMALL_ORDER],
        "signing_key_is_intact": [[*key[:-4], int.from_bytes(key[-4:], "little")]],
    }.get(name, [])


def _self_test(settings: Settings) -> dict[str, Callable[..., bool]]:
    def is_known(answer: list[int], result: list[int], index: int) -> bool:
        return answer == [bytes(result) == known_answers(settings)[index]]

    return {"is_known_answer": is_known}


PROTOCOLS = [
    Protocol(lambda settings: fourq_tests(method_of(settings)), fourq.P, rare_inputs),
    Protocol(_schnorrq_tests, N, _rare),
    Protocol(
        lambda _: {
            "guard_copy": lambda r, a: r == a,
            "guard_differ": lambda r, a, b: r == [a != b],
            "guard_wipe": lambda r: not any(r),
            "guard_start": lambda r: r == [0],
            "guard_is_miscounted": lambda r, flow: r == [flow[0] != flow[1]],
            "guard_release": lambda r, a, flow: r == [x * (flow[0] == flow[1]) for x in a],
            "guard_accept": lambda r, old, flow: r == (flow[2:] if flow[0] == flow[1] else old),
            "refuse": lambda r, token: r == [(token[0] >> 24 | token[0] << 8) % 2**31],
            "tally_start": lambda r: r == [TALLY_START],
            "tally_add": lambda r, tally, a, b: r == [(tally[0] + PASS * (a == b)) % 2**32],
            "guard_step": lambda r, steps: r == [(steps[0] + 1) % 2**32],
            "guard_checksum": lambda r, body, n: (
                r == [zlib.crc32(struct.pack(f"<{n}H", *body[:n]))]
            ),
        }
    ),
    Protocol(lambda _: fourq_protected.KERNEL_TESTS, fourq.P),
    Protocol(lambda _: FIELD_TESTS | LADDER_TESTS, P),
    Protocol(lambda x: ed25519_tests(Comb(x.comb[0], x.comb[1], ORDER)), P, _rare),
    Protocol(lambda _: x25519_protected.KERNEL_TESTS, P),
    Protocol(lambda _: signatures.TESTS, 0, _rare),
    Protocol(_self_test),
]
