"""Loops that may make no pass, and buffers whose length comes at run time."""

import random
from functools import cache

import pytest

from limbsmith.generator.dsl.builder import build
from limbsmith.generator.dsl.choices import Choices
from limbsmith.generator.dsl.numbers import Sum
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import (
    InOut,
    Input,
    Kernel,
    Length,
    Output,
    byte_string,
    kernel,
    varying,
)
from limbsmith.generator.errors import GenerationError
from limbsmith.generator.isa import live
from limbsmith.generator.passes import dead_code
from tests.support.own_kernels import CHIPS, MACHINES, Own, built, library_of

BYTE, WORD = byte_string(1), byte_string(4)
BYTES, N = varying(BYTE, "n"), Length("n")
DATA = Input("data", BYTES)
LENGTHS = 0, 1, 4, 5, 15, 16, 17, 32, 255, 256, 257, 600
STREAMS = 14


def hashing(size):
    """h = 33·h + block, modulo 2^32. A short last block is followed by a 1 and by zeros."""

    def describe(b, r, data, n):
        def absorb(block):
            number = block.view(byte_string(size)).load()
            r.store(
                (Sum.of(r.load(), 33) + Sum.of(number + (number >> 8 * size - 8))).total().low(32)
            )

        r.store(7)
        with b.loop(n, size) as loop:
            absorb(loop.walk(data, size))
        (last := b.scratch(BYTE.repeat(size))).view(byte_string(size)).store(0)
        with b.loop(loop.left) as tail:
            tail.walk(last).store(tail.walk(loop.rest(data)).load())
        last.at(loop.left).store(1)
        with b.loop(loop.left.is_zero() ^ 1):
            absorb(last)

    return Kernel(f"hash{size}", "", (Output("r", WORD), DATA, N), describe, scrub="all")


def hashed(data, size):
    h = 7
    for at in range(0, len(data), size):
        block = int.from_bytes(bytes([*data[at : at + size], 1][:size]), "little")
        h = (33 * h + block + (block >> 8 * size - 8)) % 2**32
    return h


@kernel("count_up", "", Output("r", BYTES, ("data",)), DATA, N, private=True)
def count_up(b, r, data, n):
    with b.loop(n) as loop:
        loop.walk(r).store((loop.walk(data).load() + loop.index()).low(8))


@kernel("in_parts", "", Output("r", BYTES, ("data",)), DATA, N)
def in_parts(b, r, data, n):
    with b.loop(n, 7) as loop:
        b.call(count_up, loop.walk(r, 7), loop.walk(data, 7), 7)
    b.call(count_up, loop.rest(r), loop.rest(data), loop.left)


@kernel("pairs", "", InOut("total", WORD), DATA, N, Length("times"))
def pairs(b, total, data, n, times):
    first = total.load()
    with b.loop(times) as outer:
        so_far = outer.carry(first, 2**32 - 1)
        with b.loop(n) as inner:
            more = inner.carry(so_far.value, 2**32 - 1)
            more.value = (more.value + inner.walk(data).load()).low(32)
        so_far.value = more.value ^ 1
    total.store(so_far.value)


@kernel("last_or_9", "", Output("r", BYTE.repeat(3)), DATA, N)
def last_or_9(b, r, data, n):
    """After no pass, each variable has its own first value, whatever it is given in a pass."""
    with b.loop(n) as loop:
        variables = [loop.carry(first, 255) for first in (9, 8, 7)]
        variables[0].value = variables[1].value = loop.walk(data).load()
        variables[2].value = b.number(1)
    for place, variable in zip(r, variables, strict=True):
        place.store(variable.value)


@kernel("streams", "", Output("r", BYTES), *(Input(f"a{i}", BYTES) for i in range(STREAMS)), N)
def streams(b, r, *given):
    *arrays, n = given
    with b.loop(n, 2) as loop:
        rows = [loop.walk(x, 2) for x in arrays]
        for place, *column in zip(loop.walk(r, 2), *rows, strict=True):
            place.store(sum((x.load() for x in column), b.number(0)).low(8))
    with b.loop(loop.left) as tail:
        tail.walk(loop.rest(r)).store(tail.walk(loop.rest(arrays[-1])).load())


@kernel("reverse", "", Output("r", BYTE.repeat(300)), Input("a", BYTE.repeat(300)))
def reverse(b, r, a):
    with b.loop(300) as loop:
        r.at(299 - loop.index()).store(loop.walk(a).load())


OWN = Own((hashing(16), hashing(5), count_up, in_parts, pairs, last_or_9, streams, reverse))
firmware = cache(lambda machine: built(machine, OWN))


@pytest.mark.parametrize("machine", MACHINES)
def test_every_length_gives_its_result(machine):
    """The emulators refuse an access beyond the end of a buffer."""
    source = random.Random(machine)

    def run(name, *inputs, **options):
        return firmware(machine).run_kernel(name, *inputs, interrupts=True, **options)[0]

    for n in LENGTHS:
        data = [*source.randbytes(n)]
        for size in 16, 5:
            assert run(f"hash{size}", data, n, misalign=n % 4) == [hashed(data, size)]
        for shared in (), ("r", "data"):
            wanted = [(x + at % 7) % 256 for at, x in enumerate(data)]
            assert run("in_parts", data, n, shared=shared) == wanted
        assert run("count_up", data, n) == [(x + at) % 256 for at, x in enumerate(data)]
        assert run("last_or_9", data, n) == ([data[-1], data[-1], 1] if n else [9, 8, 7])
        assert run("pairs", [5], data, n, 0) == [5]
        assert run("pairs", [5], data, n, 2) == [((5 + sum(data)) ^ 1) + sum(data) ^ 1]
    for n in 0, 1, 2, 7:
        arrays = [[*source.randbytes(n)] for _ in range(STREAMS)]
        sums = [sum(column) % 256 for column in zip(*arrays, strict=True)]
        assert run("streams", *arrays, n) == sums[: n - n % 2] + arrays[-1][n - n % 2 :]
    assert run("reverse", data[:300]) == data[299::-1]


@pytest.mark.parametrize("machine", CHIPS)
def test_the_model_has_the_time_of_the_longest_way(machine):
    chip = firmware(machine)
    function = chip.library.functions["hash16"]
    for blocks in 1, 3:
        n = 16 * blocks + 15
        assert chip.run_kernel("hash16", [1] * n, n)[1].cycles == function.cycles(blocks)
    assert f"up to {function.cycles(1)} cycles" in str(chip.library.listings["hash16"].heading)


def test_the_checker_sees_a_value_that_only_a_skipped_loop_would_make(monkeypatch):
    def as_if_entered(code):
        with monkeypatch.context() as patch:
            patch.setattr(live.Loop, "tests_first", False)
            return live.live_after(code)

    monkeypatch.setattr(dead_code, "live_after", as_if_entered)
    with pytest.raises(GenerationError, match="fails the dataflow check"):
        library_of("avr", Own((last_or_9,)))


def walks_too_fast(b, r, data, n):
    with b.loop(n) as loop:
        loop.walk(data, 2)


def walks_by_another_count(b, r, data, n):
    with b.loop(n + 1) as loop:
        loop.walk(data)


def leaves_the_rest(b, r, data, n):
    with b.loop(n, 4) as loop:
        b.call(count_up, loop.walk(r, 4), loop.walk(data, 4), 4)


def reads_what_it_overwrote(b, r, data, n):
    b.call(count_up, r, data, n)
    b.call(count_up, r, data, n)


def trusts_a_skipped_loop(b, r, data, n):
    last = b.scratch(BYTE)
    with b.loop(n) as loop:
        last.store(loop.walk(data).load())
    last.load()


def overruns_an_array(b, r, data, n):
    spare = b.scratch(BYTE.repeat(16))
    with b.loop(n) as loop:
        loop.walk(spare)


@pytest.mark.parametrize(
    ("describe", "expected"),
    [
        (lambda b, r, data, n: data[0], "comes at run time"),
        (lambda b, r, data, n: data.at(n), "comes at run time"),
        (lambda b, r, data, n: b.call(count_up, r, data, n >> 1), "contract of count_up's r"),
        (lambda b, r, data, n: b.call(count_up, r, b.scratch(BYTE.repeat(9)), n), "up's data"),
        (walks_too_fast, "by as many as that loop's step"),
        (walks_by_another_count, "over its own length"),
        (leaves_the_rest, "the output r is never written"),
        (reads_what_it_overwrote, "which may alias it"),
        (trusts_a_skipped_loop, "may not have been written"),
        (overruns_an_array, "does not hold"),
    ],
)
def test_nothing_beyond_a_length_can_be_named_and_nothing_within_it_left_out(describe, expected):
    with pytest.raises(GenerationError, match=expected):
        build(Kernel("k", "", count_up.parameters, describe), Traits(8, size_bits=16), Choices())
