"""FourQ key exchange."""

from __future__ import annotations

import random
from functools import lru_cache
from typing import TYPE_CHECKING

from verify.oracle import fourq
from verify.oracle.fourq import G
from verify.oracle.fourq_kernels import fourq_tests, rare_inputs
from verify.protocol import BAD_KEY, OK, PUBLIC, SECRET, Case, Check, Operation, Protocol, out

if TYPE_CHECKING:
    from verify.chip import Chip

PEER = fourq.multiply(0x1234567, G)
# The size of each function's output, and what it takes after its scalar.
FUNCTIONS: dict[str, tuple[int, tuple[bytes, ...]]] = {
    "fourq_public_key": (32, ()),
    "fourq_public_key64": (64, ()),
    "fourq_mul_base": (64, ()),
    "fourq_mul": (64, (fourq.encode64(PEER),)),
    "fourq_ecdh": (32, (fourq.encode(PEER),)),
    "fourq_ecdh64": (32, (fourq.encode64(PEER),)),
}


@lru_cache
def expected(name: str, k: bytes, *points: bytes) -> Case:
    if "ecdh" in name:
        output = fourq.ecdh(k, *points)
    else:
        point = fourq.decode(*points) if points else G
        encode = fourq.encode if name == "fourq_public_key" else fourq.encode64
        output = encode(fourq.multiply(int.from_bytes(k, "little"), point)) if point else None
    return Case((k, *points), (output or bytes(FUNCTIONS[name][0]),), OK if output else BAD_KEY)


def _operation(name: str, size: int, points: tuple[bytes, ...]) -> Operation:
    parameters = (out(size), SECRET, *[PUBLIC] * len(points))
    return Operation(parameters, lambda _, k: expected(name, k, *points))


def check_rejections(chip: Chip, source: random.Random) -> None:
    k, small_order = source.randbytes(32), (fourq.Gaussian(0, 1), fourq.ZERO)
    off_curve = fourq.encode64((PEER[0], PEER[1] + fourq.ONE))
    for name, key in (
        ("fourq_ecdh", b"\xff" * 32),
        ("fourq_ecdh", fourq.encode(small_order)),
        ("fourq_ecdh64", off_curve),
        ("fourq_mul", off_curve),
    ):
        chip.expect(name, expected(name, k, key), interrupts=True)


def _self_test(k: bytes) -> bytes:
    return fourq.ecdh(k, fourq.encode(fourq.multiply(int.from_bytes(k, "little"), G))) or b""


PROTOCOLS = [
    Protocol(
        {name: _operation(name, *row) for name, row in FUNCTIONS.items()},
        [Check(("fourq_ecdh", "fourq_ecdh64", "fourq_mul"), "rejected keys", check_rejections)],
        lambda settings: fourq_tests(settings.method),
        fourq.P,
        rare_inputs,
        ("fp_mul", "fp_sqr", "fp2_mul", "fp2_sqr", "fourq_double", "fourq_add", "fourq_lookup"),
        {"fourq_self_test": _self_test},
    )
]
