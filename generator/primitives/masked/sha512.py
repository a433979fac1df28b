"""SHA-512's compression function on a hash value in shares.

These kernels load no share: they hand pointers to those of words.py. The working variables and the
message schedule lie in rings, so that no round moves a word. The C runs the rounds in stages, and
can feed a watchdog between them.
"""

from collections.abc import Sequence

from limbsmith.generator.component import Component
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.leakage import Leakage
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.signature import Count, Input, Kernel, Output, kernel, shares, struct
from .. import sha512 as plain
from ..sha512 import SHA
from . import conversion, words
from .words import PLAIN, WORD, octets

STAGE = 8  # rounds
HASH, VARIABLES = shares(octets(8)), WORD.repeat(8)
FIRST = struct("ls_limb", variables=VARIABLES, schedule=WORD.repeat(16))
LATER = struct("ls_limb", variables=VARIABLES, schedule=PLAIN.repeat(16))
_STAGE = Count("stage", SHA.rounds // STAGE - 1, min=0)
_SHARES = Leakage(shares=True)


def _in_ring(ring: Ref, index: Number) -> Ref:
    return ring.at(index & len(ring) - 1)


def _add_to(b: Builder, total: Ref, word: Ref) -> Ref:
    """A total is two words whose sum has not been worked out."""
    return b.apply(words.carry_save, total[0], total[1], word)


def _hidden(b: Builder, public: Number, like: Ref) -> Ref:
    (place := b.scratch(PLAIN)).store(public)
    return b.apply(words.hide, place, like)


def _round(builder: Builder, variables: Ref, t: Number, k: Number, w: Sequence[Ref]) -> None:
    """Adds in the public k and each masked word of w. The new a and e take the places of d and h.

    A total's first word inherits the mask of h or of d, which is not needed again. Its second
    borrows that of e, and so no other operand may.
    """
    back = t ^ 3
    a, b, c, d = (_in_ring(variables[:4], back + i) for i in range(1, 5))
    e, f, g, h = (_in_ring(variables[4:], back + i) for i in range(1, 5))
    call, apply = builder.call, builder.apply
    t1 = apply(words.carry_save, h, apply(words.sum1, e), apply(words.choose, e, f, g))
    constant = _hidden(builder, k, like=f)
    for word in constant, *w:
        t1 = _add_to(builder, t1, word)
    next_e = apply(words.carry_save, d, t1[1], t1[0])
    call(words.add, h, next_e[0], next_e[1], constant)
    next_a = _add_to(builder, t1, apply(words.sum0, a))
    next_a = _add_to(builder, next_a, apply(words.majority, a, b, c))
    call(words.add, d, next_a[0], next_a[1], constant)


@kernel(
    "masked_sha512_begin",
    "r = the working variables and the words of a first block: the secret, and then the rest",
    Output("r", FIRST),
    Input("secret", shares(octets(4))),
    Input("rest", octets(12)),
    Input("random", octets(16 + 8), random=True),
    leakage=_SHARES,
)
def begin(b: Builder, r: Ref, secret: Ref, rest: Ref, random: Ref) -> None:
    b.call(words.read_secret, r.schedule[:4], secret, random[:32])
    for target, source, masks in (
        (r.schedule[4:], rest, random[32:128]),
        (r.variables, b.apply(plain.start), random[128:]),
    ):
        for at in range(0, len(target), 4):
            span = slice(SHA.size * at, SHA.size * (at + 4))
            b.call(words.read_public, target[at : at + 4], source[span], masks[span])


@kernel(
    "masked_sha512_rounds",
    f"r = before, after rounds {STAGE}·stage to {STAGE}·stage + {STAGE - 1} of a first block",
    Output("r", FIRST, ("before",)),
    Input("before", FIRST),
    _STAGE,
    leakage=_SHARES,
)
def rounds(b: Builder, r: Ref, before: Ref, stage: Number) -> None:
    """The words that the last two stages schedule are not used, but one kernel takes less code."""
    with b.loop(24) as loop:
        b.call(words.copy, *(loop.walk(x.view(WORD.repeat(24))) for x in (r, before)))
    w, constants = r.schedule, SHA.round_constants(b).at(stage, STAGE)
    with b.loop(STAGE) as loop:
        t = (stage & 1) << 3 | loop.index()
        _round(b, r.variables, t, loop.walk(constants).load(), [oldest := w.at(t)])
        sigma0 = b.apply(words.sigma0, _in_ring(w, t + 1))
        total = b.apply(words.carry_save, oldest, sigma0, _in_ring(w, t + 9))
        total = _add_to(b, total, sigma1 := b.apply(words.sigma1, _in_ring(w, t + 14)))
        b.call(words.add, oldest, total[0], total[1], sigma1)


@kernel(
    "masked_sha512_resume",
    "r = the working variables and the words of a later block, which is public",
    Output("r", LATER),
    Input("before", HASH),
    Input("block", octets(16)),
    Input("random", octets(8), random=True),
    leakage=_SHARES,
)
def resume(b: Builder, r: Ref, before: Ref, block: Ref, random: Ref) -> None:
    b.call(words.read_hash, r.variables, before, random)
    SHA.read_words(b, block, r.schedule)


@kernel(
    "masked_sha512_public_rounds",
    f"r = before, after rounds {STAGE}·stage to {STAGE}·stage + {STAGE - 1} of a later block",
    Output("r", LATER, ("before",)),
    Input("before", LATER),
    _STAGE,
    leakage=_SHARES,
)
def public_rounds(b: Builder, r: Ref, before: Ref, stage: Number) -> None:
    """The message schedule depends on the block alone, so it has no masks."""
    w, constants = r.schedule, SHA.round_constants(b).at(stage, STAGE)
    with b.loop(8) as loop:
        two = [word.load() for word in loop.walk(before.schedule, 2)]
        b.call(words.copy, loop.walk(r.variables), loop.walk(before.variables))
        for place, word in zip(loop.walk(w, 2), two, strict=True):
            place.store(word)
    with b.loop(STAGE) as loop:
        t = (stage & 1) << 3 | loop.index()
        _round(b, r.variables, t, SHA.word_sum(loop.walk(constants).load(), w.at(t).load()), [])
        sigma0 = SHA.sigma(0, _in_ring(w, t + 1).load())
        total = SHA.word_sum(sigma0, w.at(t).load(), _in_ring(w, t + 9).load())
        w.at(t).store(SHA.word_sum(total, SHA.sigma(1, _in_ring(w, t + 14).load())))


@kernel(
    "masked_sha512_finish",
    "r = the hash value before a block, plus the working variables after it",
    Output("r", HASH, ("before",)),
    Input("before", HASH),
    Input("variables", VARIABLES),
    Input("random", octets(8), random=True),
    leakage=_SHARES,
)
def finish(b: Builder, r: Ref, before: Ref, variables: Ref, random: Ref) -> None:
    totals = b.apply(words.read_hash, before, random)
    with b.loop(8) as loop:
        guard = _in_ring(variables, loop.index() + 1)
        b.call(words.add, total := loop.walk(totals), total, loop.walk(variables), guard)
    b.call(words.write_hash, r, totals)


KERNELS: list[Kernel] = [
    *words.KERNELS,
    *(begin, rounds, resume, public_rounds, finish),
    *conversion.KERNELS,
]
MASKED_SHA512 = Component(
    kernels=lambda _: KERNELS,
    defines=lambda _: {
        "LS_MASKED_SHA512_WORK": FIRST.size,
        "LS_MASKED_SHA512_STAGES": SHA.rounds // STAGE,
        "LS_MASKED_DIFFERENCE_RANDOM": conversion.RANDOM.size,
    },
    deep_wipe="masked_sha512_wipe_stack",
)
