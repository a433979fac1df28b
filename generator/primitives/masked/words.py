"""Kernels on the shares of 64-bit words.

The masks of a kernel's operands must be independent. The mask of each result is made from theirs
alone, and is a bijection of the one that the kernel names in `inherits`. So a set of words whose
masks are independent stays so, and only the kernels that read strings need random bytes.
"""

from collections.abc import Callable
from typing import Any

from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.leakage import Leakage
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.signature import (
    Input,
    Kernel,
    Output,
    Shape,
    aligned_number,
    byte_string,
    kernel,
    shares,
)
from ..sha512 import SHA
from . import gadgets
from .gadgets import Pair, doubled, walk_shares

PLAIN = aligned_number(SHA.size)
WORD = shares(PLAIN)
_R = Output("r", WORD)
_X, _Y, _Z = (Input(name, WORD) for name in "xyz")


def octets(words: int) -> Shape:
    return byte_string(1).repeat(SHA.size * words)


def _inheriting(*names: str, renews: bool = False) -> dict[str, Any]:
    return {"private": True, "leakage": Leakage(shares=True, inherits=names, renews=renews)}


@kernel(
    "masked_add",
    "r = x + y modulo 2^64, in shares; the carries take the mask of guard",
    Output("r", WORD, ("x",)),
    _X,
    _Y,
    Input("guard", WORD),
    **_inheriting("x", renews=True),
)
def add(b: Builder, r: Ref, x: Ref, y: Ref, guard: Ref) -> None:
    size = b.bits // 8
    with b.loop(SHA.size // size) as loop:
        masked, mask = loop.carry(0, 1), loop.carry(0, 1)
        (out,), (ours,), (theirs,), (lent,) = (walk_shares(loop, z, size) for z in (r, x, y, guard))
        carry = Pair(masked.value, mask.value)
        total, carry = gadgets.add(b, ours.load(), theirs.load(), carry, lent.mask.load(), b.bits)
        out.store(total)
        masked.value, mask.value = carry


@kernel(
    "masked_carry_save",
    "r[0] + r[1] = x + y + z modulo 2^64, in shares",
    Output("r", WORD.repeat(2)),
    _X,
    _Y,
    _Z,
    **_inheriting("x", "y", renews=True),
)
def carry_save(b: Builder, r: Ref, *operands: Ref) -> None:
    size = b.bits // 8
    with b.loop(SHA.size // size) as loop:
        masked, mask = loop.carry(0, 1), loop.carry(0, 1)
        sums, carries = walk_shares(loop, r, size)
        x, y, z = (place.load() for word in operands for place in walk_shares(loop, word, size))
        most = gadgets.majority(x, y, z)
        sums.store(x ^ z ^ y)
        remasked = y.mask ^ doubled(most.masked, b.bits) ^ masked.value
        carries.store(Pair(remasked ^ doubled(most.mask, b.bits) ^ mask.value, y.mask))
        masked.value, mask.value = (share >> b.bits - 1 for share in most)


def _bitwise(name: str, summary: str, gadget: Callable[[Pair, Pair, Pair], Pair]) -> Kernel:
    @kernel(f"masked_{name}", f"r = {summary}, in shares", _R, _X, _Y, _Z, **_inheriting("z"))
    def bitwise(b: Builder, *words: Ref) -> None:
        size = b.bits // 8
        with b.loop(SHA.size // size) as loop:
            r, x, y, z = (place for word in words for place in walk_shares(loop, word, size))
            r.store(gadget(x.load(), y.load(), z.load()))

    return bitwise


choose = _bitwise("choose", "Ch(x, y, z)", gadgets.choose)
majority = _bitwise("majority", "Maj(x, y, z)", gadgets.majority)


def _linear(
    name: str, symbol: str, function: Callable[[int, Number], Number], which: int
) -> Kernel:
    @kernel(f"masked_{name}", f"r = {symbol}(x), in shares", _R, _X, **_inheriting("x"))
    def linear(b: Builder, r: Ref, x: Ref) -> None:
        with b.loop(2) as loop:
            loop.walk(r).store(function(which, loop.walk(x).load()))

    return linear


sum0, sum1 = (_linear(f"sum{n}", f"Σ{n}", SHA.big_sigma, n) for n in range(2))
sigma0, sigma1 = (_linear(f"sigma{n}", f"σ{n}", SHA.sigma, n) for n in range(2))


@kernel("masked_copy", "r = x, in shares", Output("r", WORD, ("x",)), _X, **_inheriting("x"))
def copy(b: Builder, r: Ref, x: Ref) -> None:
    size = b.bits // 8
    with b.loop(SHA.size // size) as loop:
        (out,), (given,) = (walk_shares(loop, word, size) for word in (r, x))
        out.store(given.load())


@kernel(
    "masked_hide",
    "r = shares of a public x, with the mask of like",
    _R,
    Input("x", PLAIN),
    Input("like", WORD),
    **_inheriting("like"),
)
def hide(b: Builder, r: Ref, x: Ref, like: Ref) -> None:
    size = b.bits // 8
    with b.loop(SHA.size // size) as loop:
        (out,), (lent,) = (walk_shares(loop, word, size) for word in (r, like))
        mask = lent.mask.load()
        out.store(Pair(loop.walk(x.numbers(size)).load() ^ mask, mask))


def _reader(name: str, count: int, is_public: bool) -> Kernel:
    @kernel(
        f"masked_read_{name}",
        f"r = the {count} big-endian words of x, in shares with new masks",
        Output("r", WORD.repeat(count)),
        Input("x", octets(count) if is_public else shares(octets(count))),
        Input("random", octets(count), random=True),
        **_inheriting("random"),
    )
    def read(b: Builder, r: Ref, x: Ref, random: Ref) -> None:
        apart = 0 if is_public else count
        with b.loop(count) as loop:
            out, given = loop.walk(r), loop.walk(x.chunks(1), SHA.size * (apart + 1), step=SHA.size)
            mask = loop.walk(random.chunks(SHA.size)).load()
            out[0].store(SHA.load_big_endian(given, 0) ^ mask)
            out[1].store(mask if is_public else SHA.load_big_endian(given, apart) ^ mask)

    return read


read_public = _reader("public", 4, is_public=True)
read_secret = _reader("secret", 4, is_public=False)
read_hash = _reader("hash", 8, is_public=False)


@kernel(
    "masked_write_hash",
    "r = the big-endian bytes of x, share by share",
    Output("r", shares(octets(8))),
    Input("x", WORD.repeat(8)),
    private=True,
    leakage=Leakage(shares=True),
)
def write_hash(b: Builder, r: Ref, x: Ref) -> None:
    with b.loop(2) as each_share:
        out, words = each_share.walk(r), each_share.walk(x.numbers(SHA.size), 15, step=1)
        with b.loop(len(x)) as loop:
            SHA.store_big_endian(loop.walk(out, SHA.size), 0, loop.walk(words, step=2).load())


KERNELS = [
    *(add, carry_save, choose, majority, sum0, sum1, sigma0, sigma1, copy, hide),
    *(read_public, read_secret, read_hash, write_hash),
]
