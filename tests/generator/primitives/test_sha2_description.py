"""The descriptions of SHA-2 under each of their keys, and what the generator has for their sake."""

import hashlib
import random
from functools import reduce
from operator import add, xor

import pytest

from limbsmith.generator.arithmetic.rotations import xor_of_rotations
from limbsmith.generator.dsl.builder import build
from limbsmith.generator.dsl.choices import Choices
from limbsmith.generator.dsl.numbers import Sum
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Input, Kernel, Output, aligned_number, limb_array
from limbsmith.generator.primitives import sha256
from limbsmith.generator.primitives.sha512 import compress, start
from limbsmith.verify.harness.machine import Buffer, boot
from tests.support.interpreter import Interpreter
from tests.support.libraries import M4
from tests.support.proofs import code_with


def interpreted(kernel, bits, *inputs, **keys):
    return Interpreter(build(kernel, Traits(bits), Choices(**keys))).run(*inputs)


@pytest.mark.parametrize(
    ("bits", "keys"),
    [
        (32, {}),
        (32, {"stages": 1, "rounds": 8, "words": 8, "resident": True, "rotate": "halves"}),
        (32, {"stages": 2, "rounds": 4, "words": 2, "reload": False}),
        (32, {"stages": 4, "rounds": 8, "words": 4, "resident": True}),
        (16, {"stages": 8, "rounds": 4, "resident": True, "rotate": "halves"}),
        (8, {"stages": 16, "rounds": 2, "rotate": "nested"}),
    ],
    ids=str,
)
def test_any_keys_give_the_same_hash(bits, keys):
    message = random.Random(0).randbytes(111)
    block = message + b"\x80" + (8 * len(message)).to_bytes(16, "big")
    first = interpreted(start, bits)
    assert interpreted(compress, bits, first, block, **keys) == hashlib.sha512(message).digest()


@pytest.mark.parametrize(
    ("bits", "keys"),
    [
        (32, {"stages": 1, "rounds": 16, "words": 8, "resident": True, "rotate": "halves"}),
        (32, {"stages": 1, "rounds": 2, "resident": True}),
        (32, {"stages": 4, "rounds": 4, "words": 2, "resident": True}),
        (16, {"stages": 2, "rounds": 8, "resident": True, "rotate": "halves"}),
        (8, {"stages": 16, "rounds": 16, "rotate": "nested"}),
    ],
    ids=str,
)
def test_any_keys_give_the_same_sha256(bits, keys):
    message = random.Random(0).randbytes(55)
    block = message + b"\x80" + (8 * len(message)).to_bytes(8, "big")
    words = interpreted(sha256.read, bits, interpreted(sha256.start, bits), **keys)
    words = interpreted(sha256.compress, bits, words, block, **keys)
    assert interpreted(sha256.write, bits, words) == hashlib.sha256(message).digest()


@pytest.mark.parametrize("method", ["whole", "halves", "nested"])
@pytest.mark.parametrize("limb", [8, 16, 32])
@pytest.mark.parametrize(
    ("bits", "counts", "shift"),
    [(32, (2, 13, 22), 0), (32, (7, 18), 3), (32, (16, 31), 8), (64, (1, 32, 63), 40)],
)
def test_the_xor_of_rotations(method, limb, bits, counts, shift):
    def describe(b, r, x):
        r.store(xor_of_rotations(x.load(), bits, counts, shift))

    word = aligned_number(size := bits // 8)
    kernel = Kernel("sigma", "", (Output("r", word), Input("x", word)), describe)
    x = random.Random(0).getrandbits(bits)
    terms = ((x >> n | x << bits - n) % 2**bits for n in counts)
    wanted = reduce(xor, terms, x >> shift if shift else 0)
    got = interpreted(kernel, limb, x.to_bytes(size, "little"), rotate=method)
    assert got == wanted.to_bytes(size, "little")


def test_sums_of_double_words_on_the_m4():
    counts = range(2, 9)

    def describe(b, r, x):
        for place, count in zip(r, counts, strict=True):
            place.store(reduce(add, (Sum.of(word.load()) for word in x[:count])).modulo(2))

    parameters = Output("r", limb_array(8, len(counts))), Input("x", limb_array(8, 8))
    code = code_with(M4, "sums", extra=[Kernel("sums", "r = sums", parameters, describe)])
    machine, source = boot(code.image), random.Random(0)
    for words in [2**64 - 1] * 8, [2**32 - 1] * 8, [source.getrandbits(64) for _ in range(8)]:
        out = Buffer.output(8 * len(counts))
        machine.call("ls_sums", out, Buffer(b"".join(x.to_bytes(8, "little") for x in words)))
        sums = (sum(words[:count]) % 2**64 for count in counts)
        assert out.data == b"".join(x.to_bytes(8, "little") for x in sums)
