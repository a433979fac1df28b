"""SHA-512's kernels. Its hash value is kept as bytes, so that a state may lie at any address."""

from dataclasses import replace

from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.signature import Input, Output, kernel, limb_array
from .sha2 import Sha2

SHA = Sha2("sha512", 64, 80, ((28, 34, 39), (14, 18, 41)), ((1, 8, 7), (19, 61, 6)))
HASH, BLOCK = SHA.octets(8), SHA.octets(16)


@kernel(
    "sha512_compress",
    "r = the hash value after one more block",
    Output("r", HASH, ("before",)),
    Input("before", HASH),
    Input("block", BLOCK),
)
def compress(b: Builder, r: Ref, before: Ref, block: Ref) -> None:
    together, reload = b.choices.words, b.choices.reload
    variables = b.scratch(limb_array(SHA.size, 8))
    saved = [] if reload else [b.scratch(variables.shape)]
    w = SHA.schedule(b)
    SHA.read_words(b, before, variables, *saved)
    SHA.read_words(b, block, w[:16])
    SHA.run_in_memory(b, variables, w)
    with b.loop(8 // together) as loop:
        if reload:
            given = loop.walk(before, SHA.size * together)
            earlier = [SHA.load_big_endian(given, i) for i in range(together)]
        else:
            earlier = [word.load() for word in loop.walk(saved[0], together)]
        later, out = loop.walk(variables, together), loop.walk(r, SHA.size * together)
        for i, word in enumerate(earlier):
            SHA.store_big_endian(out, i, SHA.word_sum(word, later[i].load()))


@kernel("sha512_start", "r = SHA-512's initial hash value", Output("r", HASH))
def start(b: Builder, r: Ref) -> None:
    SHA.store_first_hash(b, r)


SHA512 = replace(SHA.component([start, compress]), deep_wipe="sha512_wipe_stack")
