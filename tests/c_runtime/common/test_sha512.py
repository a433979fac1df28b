"""SHA-512's speed, its pieces, and the stack that it costs other functions."""

import random
from hashlib import sha512

import pytest

from limbsmith.bench import cycles_per_byte
from limbsmith.verify.harness.machine import Buffer
from limbsmith.verify.specs.common.hashing import SHA512
from tests.support.libraries import FR5969, M4, MEGA, firmware, library

slow = pytest.mark.slow
HASHING = {"features": "ed25519-verify"}


def cycles_in_pieces(built, sizes):
    """Each piece lies at an odd address. Gives the cycles of each update, and checks the hash."""
    source, fetch = random.Random(0), built.library.target.fetch
    state, digest = Buffer.output(SHA512.state_size), Buffer.output(64)
    pieces = [source.randbytes(size) for size in sizes]
    built.call(SHA512.init, state)
    runs = [built.call(SHA512.update, state, Buffer(x, misalign=1), len(x)) for x in pieces]
    built.call(SHA512.final, state, digest)
    assert digest.data == sha512(b"".join(pieces)).digest()
    return [run.cycles + run.stalls(fetch) for run in runs]


@pytest.mark.parametrize(
    ("target", "compiler", "limit"),
    [
        (M4, "clang", 68),
        pytest.param(M4, "gcc", 68, marks=slow),
        pytest.param("nrf52840", "clang", 72, marks=slow),
        pytest.param("stm32f407", "clang", 71, marks=slow),
    ],
)
def test_cycles_a_byte(target, compiler, limit):
    built = firmware(target, compiler=compiler, **HASHING)
    assert cycles_per_byte(built, "sha512") <= limit
    # A verifier hashes 64 bytes first, so each of its pieces starts and ends inside a block.
    assert cycles_in_pieces(built, [64, 512])[1] <= limit * 512


@slow
@pytest.mark.parametrize(
    ("target", "settings", "limit"),
    [(M4, {"profile": "small"}, 100), (MEGA, {}, 700), (FR5969, {}, 610)],
)
def test_cycles_a_byte_where_room_is_short(target, settings, limit):
    assert cycles_in_pieces(firmware(target, **HASHING, **settings), [256])[0] <= limit * 256


def test_pieces_around_the_size_that_is_copied_at_once():
    assert cycles_in_pieces(firmware(M4, **HASHING), [15, 16, 17, 31, 32, 33, 127, 1, 112, 144])


def test_only_hashing_pays_for_its_deep_frame():
    made = library(M4, **HASHING)
    depths, frame = made.wipe_depths, made.functions["sha512_compress"].stack
    assert depths["wipe_stack"] < frame < depths["sha512_wipe_stack"]
