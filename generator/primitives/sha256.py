"""SHA-256's kernels.

A state keeps its hash value as bytes, so that it may lie at any address. A block is so short that
to convert those for each would take a twentieth of the time. So the compression works on words.
"""

from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.signature import InOut, Input, Output, kernel, limb_array, struct
from .copying import BYTE, copy_in_a_loop
from .sha2 import Sha2

SHA = Sha2("sha256", 32, 64, ((2, 13, 22), (6, 11, 25)), ((7, 18, 3), (17, 19, 10)))
HASH, BLOCK = SHA.octets(8), SHA.octets(16)
WORDS = struct("ls_sha256_words", word=limb_array(SHA.size, 8))


@kernel("sha256_start", "r = SHA-256's initial hash value", Output("r", HASH))
def start(b: Builder, r: Ref) -> None:
    SHA.store_first_hash(b, r)


@kernel("sha256_read", "r = the big-endian words of a", Output("r", WORDS), Input("a", HASH))
def read(b: Builder, r: Ref, a: Ref) -> None:
    SHA.read_words(b, a, r.word)


@kernel("sha256_write", "r = the words of a, big-endian", Output("r", HASH), Input("a", WORDS))
def write(b: Builder, r: Ref, a: Ref) -> None:
    with b.loop(8) as loop:
        SHA.store_big_endian(loop.walk(r, SHA.size), 0, loop.walk(a.word).load())


@kernel(
    "sha256_compress",
    "r = the hash value after one more block",
    Output("r", WORDS, ("before",)),
    Input("before", WORDS),
    Input("block", BLOCK),
)
def compress(b: Builder, r: Ref, before: Ref, block: Ref) -> None:
    w = SHA.schedule(b)
    SHA.read_words(b, block, w[:16])
    if SHA.holds_variables(b):
        after = SHA.run_in_registers(b, before.word, w)
        for place, earlier, later in zip(r.word, before.word, after, strict=True):
            place.store(SHA.word_sum(earlier.load(), later))
        return
    copy_in_a_loop(b, variables := b.scratch(before.word.shape), before.word)
    SHA.run_in_memory(b, variables, w)
    with b.loop(8) as loop:
        words = (loop.walk(array).load() for array in (before.word, variables))
        loop.walk(r.word).store(SHA.word_sum(*words))


@kernel(
    "sha256_toggle",
    "XORs the byte into each of a block's, as HMAC does to its key",
    InOut("block", struct("ls_sha256_block", word=limb_array(SHA.size, 16))),
    Input("byte", BYTE, secret=False),
)
def toggle(b: Builder, block: Ref, byte: Ref) -> None:
    pattern = byte.load()
    for width in 8, 16:
        pattern |= pattern << width
    with b.loop(len(block.word)) as loop:
        word = loop.walk(block.word)
        word.store(word.load() ^ pattern)


SHA256 = SHA.component([start, read, write, compress])
