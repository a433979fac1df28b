"""FourQ key exchange."""

from __future__ import annotations

import random
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from limbsmith.generator.curves.fourq.method import method_of
from limbsmith.verify.errors import Fault
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq.kernel_tests import fourq_tests, rare_inputs
from limbsmith.verify.specs.fourq.reference import G
from limbsmith.verify.specs.function import (
    BAD_KEY,
    OK,
    PUBLIC,
    SECRET,
    Case,
    Check,
    Operation,
    Protocol,
    out,
)

if TYPE_CHECKING:
    from limbsmith.verify.harness.chip import Chip

PEER = fourq.multiply(0x1234567, G)
# The size of each function's output, and what it takes after its scalar.
FUNCTIONS: dict[str, tuple[int, tuple[bytes, ...]]] = {
    "fourq_public_key": (32, ()),
    "fourq_public_key64": (64, ()),
    "fourq_mul_base": (64, ()),
    "fourq_mul": (64, (fourq.encode64(PEER),)),
    "fourq_mul_unchecked": (64, (fourq.encode64(PEER),)),
    "fourq_ecdh": (32, (fourq.encode(PEER),)),
    "fourq_ecdh64": (32, (fourq.encode64(PEER),)),
}


@lru_cache
def expected(name: str, k: bytes, *points: bytes) -> Case:
    if "ecdh" in name:
        output = fourq.ecdh(k, *points)
    else:
        point = fourq.decode(*points) if points else G
        if name == "fourq_mul" and point and fourq.multiply(fourq.N, point) != fourq.NEUTRAL:
            point = None
        encode = fourq.encode if name == "fourq_public_key" else fourq.encode64
        output = encode(fourq.multiply(int.from_bytes(k, "little"), point)) if point else None
    return Case((k, *points), (output or bytes(FUNCTIONS[name][0]),), OK if output else BAD_KEY)


def _operation(name: str, size: int, points: tuple[bytes, ...]) -> Operation:
    parameters = (out(size), SECRET, *[PUBLIC] * len(points))
    return Operation(parameters, lambda _, k: expected(name, k, *points))


_OF_ORDER_4 = (fourq.Gaussian(0, 1), fourq.ZERO)
_OFF_CURVE = fourq.encode64((PEER[0], PEER[1] + fourq.ONE))
_REJECTED = {
    "fourq_ecdh": (b"\xff" * 32, fourq.encode(_OF_ORDER_4)),
    "fourq_ecdh64": (_OFF_CURVE,),
    "fourq_mul": (_OFF_CURVE, fourq.encode64(fourq.add(PEER, _OF_ORDER_4))),
    "fourq_mul_unchecked": (_OFF_CURVE,),
}


def check_rejections(name: str, chip: Chip, source: random.Random) -> None:
    for key in _REJECTED[name]:
        chip.expect(name, expected(name, source.randbytes(32), key), interrupts=True)


def check_secret_point(name: str, chip: Chip, source: random.Random) -> None:
    k = source.randbytes(32)
    first, second = (chip.operate(name, k, fourq.encode64(point)).run for point in (G, PEER))
    if (first.path, first.residue) != (second.path, second.residue):
        raise Fault(f"{name}: its path, or what it leaves behind, depends on the point")


def _self_test(k: bytes) -> bytes:
    return fourq.ecdh(k, fourq.encode(fourq.multiply(int.from_bytes(k, "little"), G))) or b""


PROTOCOLS = [
    Protocol(
        {name: _operation(name, *row) for name, row in FUNCTIONS.items()},
        [
            *(Check((x,), "rejected keys", partial(check_rejections, x)) for x in _REJECTED),
            Check(("fourq_mul",), "a secret point", partial(check_secret_point, "fourq_mul")),
        ],
        lambda settings: fourq_tests(method_of(settings)),
        fourq.P,
        rare_inputs,
        ("fp_mul", "fp_sqr", "fp2_mul", "fp2_sqr", "fourq_double", "fourq_add", "fourq_lookup"),
        {"fourq_self_test": _self_test},
    )
]
