"""The MSP430's operands in memory and moving pointers, and the figures that they give."""

import random
from dataclasses import replace

import pytest

from limbsmith.bench import run_operation
from limbsmith.generator.dsl.numbers import Number, Sum
from limbsmith.generator.dsl.signature import Input, Kernel, Output, aligned_number
from limbsmith.generator.errors import GenerationError
from limbsmith.generator.isa.machine import FLAGS, instructions
from limbsmith.generator.isa.msp430 import multiplier, streams
from limbsmith.generator.isa.msp430.parts import PARTS, Msp430Choices
from limbsmith.generator.pipeline import compile_kernels
from limbsmith.generator.schedule import Layer, Schedule
from limbsmith.verify.builds.firmware import Firmware
from tests.support.libraries import FR5969, firmware, library

PRIME = "2^64-59"  # any small library will do to hold more kernels
POINTED = Schedule(Msp430Choices, (Layer({"result_pointer": True}, {}),))
WORDS = aligned_number(24)


def shuffled(seed):
    """r = x·y + z, where each is a run of limbs from anywhere in one of two buffers."""

    def runs(bits):
        source, limbs = random.Random(seed), 8 * WORDS.size // bits
        starts = [source.randrange(limbs - 1) for _ in range(3)]
        return [(source.randrange(2), at, source.randint(at + 2, limbs)) for at in starts]

    def describe(b, r, *buffers):
        x, y, z = (buffers[which].load()[start:stop] for which, start, stop in runs(b.bits))
        r.store((Sum.product(x, y) + Sum.of(z)).total())

    def expected(bits, *buffers):
        x, y, z = (buffers[n] % 2 ** (bits * stop) >> bits * at for n, at, stop in runs(bits))
        return x * y + z

    parameters = Output("r", aligned_number(52)), Input("a", WORDS), Input("b", WORDS)
    return Kernel(f"shuffled_{seed}", "r = x·y + z", parameters, describe), expected


@pytest.mark.parametrize(
    ("target", "settings"),
    [(FR5969, {}), (FR5969, {"reserved_registers": "r4,r5,r9"}), ("msp430f1611", {})],
    ids=str,
)
def test_operands_may_be_read_in_any_order(target, settings):
    made, source = library(target, PRIME, **settings), random.Random(0)
    cases = [shuffled(seed) for seed in range(6)]
    functions = compile_kernels([kernel for kernel, _ in cases], made.isa, POINTED, made.functions)
    built, top = Firmware(replace(made, functions=functions)), 256**WORDS.size - 1
    for kernel, expected in cases:
        for a, b in (top, top), (source.randrange(top), source.randrange(top)):
            assert built.run_kernel(kernel.name, [a], [b])[0] == [
                expected(made.isa.traits.bits, a, b)
            ]


def compiled(describe):
    parameters = Output("r", WORDS), Input("a", WORDS)
    kernel = Kernel("probe", "", parameters, describe, private=True)
    return compile_kernels([kernel], library(FR5969, PRIME).isa, POINTED, {})["probe"].code


def halves_exchanged(b, r, a):
    """One carry chain reads the upper half, and then the lower."""
    x = a.load()
    r.store(Number(b, x.limbs[3:] + x.limbs[:3]).wrapping_minus(1, 6)[0])


def test_a_pointer_is_moved_only_between_carry_chains(monkeypatch):
    texts = [item.text() for item in instructions(compiled(halves_exchanged))]
    assert sum("@r13" in text for text in texts) == 6  # the words of one half

    live = streams.live_before
    monkeypatch.setattr(streams, "live_before", lambda units: [x - {FLAGS} for x in live(units)])
    with pytest.raises(GenerationError, match="dataflow check"):
        compiled(halves_exchanged)


def test_a_pointer_is_back_in_its_place_when_a_loop_repeats(monkeypatch):
    def describe(b, r, a):
        with b.loop(2) as loop:
            loop.walk(r.numbers(12)).store(loop.walk(a.numbers(12)).load())

    assert any("movnext" in x.opcode.syntax for x in instructions(compiled(describe)))
    monkeypatch.setattr(streams.Unit, "reads_as_data", lambda *_: False)
    with pytest.raises(GenerationError, match="dataflow check"):
        compiled(describe)


@pytest.mark.parametrize("part", PARTS, ids=lambda part: part.name)
def test_clearing_one_bit_takes_the_pointer_back_to_the_first_result(part):
    for ports in map(multiplier.RESULT.get, part.multipliers):
        first, size = part.multiplier_address + multiplier.PORTS[ports[0]], 2 * len(ports)
        assert first + size & ~size == first


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "name", "limit"),
    [
        ({"lookup": "direct"}, "fourq_mul_unchecked", 1_900_000),
        ({"features": "x25519"}, "x25519", 4_500_000),
    ],
    ids=str,
)
def test_cycles(settings, name, limit):
    assert run_operation(firmware(FR5969, **settings), name).cycles <= limit
