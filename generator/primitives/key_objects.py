"""The checksum that ends a stored key: the CRC-32 of zlib and Ethernet, little-endian."""

from functools import reduce
from operator import xor

from ..component import Component
from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.numbers import Number
from ..dsl.signature import Count, Input, Output, byte_string, kernel
from .copying import blocks_differ, copy_block

POLYNOMIAL, ALL_ONES = 0xEDB88320, 2**32 - 1
RECIPROCAL = (0, 6, 9, 10, 12)  # of the polynomial: its first 16 terms, from the top down


@kernel(
    "guard_checksum",
    "r = the CRC-32 of the first pairs of bytes of the body",
    Output("r", byte_string(4)),
    Input("body", byte_string(2).repeat(255)),
    Count("pairs", 255),
)
def checksum(b: Builder, r: Ref, body: Ref, pairs: Number) -> None:
    """Long division by way of the polynomial's reciprocal, which takes 16 bits at a time."""
    with b.loop(pairs) as loop:
        crc = loop.carry(ALL_ONES, ALL_ONES)
        mixed = crc.value.low(16) ^ loop.walk(body).load()
        quotient = reduce(xor, (mixed << shift for shift in RECIPROCAL)).low(16)
        terms = (power - 15 for power in range(32) if POLYNOMIAL >> power & 1)
        product = (quotient << n if n > 0 else quotient >> -n for n in terms)
        crc.value = reduce(xor, product, crc.value >> 16)
    r.store(crc.value ^ ALL_ONES)


KEY_OBJECTS = Component(
    kernels=lambda _: [copy_block, blocks_differ, checksum], runtime=("key_object",)
)
