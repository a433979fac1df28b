"""Stored keys: two bytes that give the kind and the version, the key, and a CRC-32 of them all.

The CRC is that of zlib and Ethernet, stored little-endian.
"""

from functools import reduce

from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.signature import Count, Input, Kernel, Output, byte_string, struct

VERSION = 1
POLYNOMIAL, ALL_ONES = 0xEDB88320, 2**32 - 1
CHECKSUM = byte_string(4)


def _divide(x: Number) -> Number:
    return x >> 1 ^ x.low(1).mask().repeated(len(x)) & POLYNOMIAL


def _checksum(b: Builder, r: Ref, body: Ref) -> None:
    with b.loop(len(body)) as outer:
        crc = outer.carry(b.number(ALL_ONES), ALL_ONES)
        mixed = crc.value ^ outer.walk(body, 1).load()
        if b.choices.unroll >= 8:
            crc.value = reduce(lambda x, _: _divide(x), range(8), mixed)
        else:
            with b.loop(8) as inner:
                x = inner.carry(mixed, ALL_ONES)
                x.value = _divide(x.value)
            crc.value = x.value
    r.store(crc.value ^ ALL_ONES)


def key_object_kernels(stem: str, size: int) -> list[Kernel]:
    """For objects of `size` bytes in all, and at most 259."""
    body = byte_string(1).repeat(size - CHECKSUM.size)

    summary = "r = the CRC-32 of all that comes before it in a key object"
    parameters = (Output("r", CHECKSUM), Input("body", body))
    checksum = Kernel(f"{stem}_checksum", summary, parameters, _checksum)

    def is_intact(b: Builder, key: Ref, kind: Number) -> Number:
        b.call(checksum, found := b.scratch(CHECKSUM), key.body)
        header = key.body[0].load() ^ kind | key.body[1].load() ^ VERSION
        return (found.load() ^ key.checksum.load() | header).is_zero().reveal()

    return [
        checksum,
        Kernel(
            f"{stem}_is_intact",
            "checks a key object's kind, version and checksum",
            (Input("key", struct("uint8_t", body=body, checksum=CHECKSUM)), Count("kind", 255)),
            is_intact,
            "they are right",
        ),
    ]
