"""On AVR: the allocator that keeps pairs free, squares, rolled copies, and the figures of these."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from limbsmith.bench import run_operation
from limbsmith.generator.arithmetic.multiplication import multiply
from limbsmith.generator.dsl.numbers import Sum
from limbsmith.generator.dsl.signature import Input, Kernel, Output, byte_string
from limbsmith.generator.errors import GenerationError
from limbsmith.generator.fields import mersenne
from limbsmith.generator.isa.avr import copies
from limbsmith.generator.isa.avr.parts import AvrChoices
from limbsmith.generator.isa.machine import Loop, instructions
from limbsmith.generator.passes.pairing import placing
from limbsmith.generator.pipeline import compile_kernels
from limbsmith.generator.schedule import Layer, Schedule
from limbsmith.verify.builds.firmware import Firmware
from tests.support.libraries import MEGA, firmware, library

PRIME = "2^64-59"  # any small library will do to hold more kernels
CROWDED = {"reserved_registers": "r2,r5,r16,r17"}


def compiled(made, kernels, **choices):
    schedule = Schedule(AvrChoices, (Layer(choices, {}),))
    return compile_kernels(kernels, made.isa, schedule, made.functions)


def linked(made, kernels, **choices):
    return Firmware(replace(made, functions=compiled(made, kernels, **choices)))


def mnemonics(function):
    syntaxes = (item.opcode.syntax for item in instructions(function.code))
    return Counter(syntax.partition(" ")[0] for syntax in syntaxes)


def numbers(size, count=10):
    """The first is all ones, and later ones draw on more of the bytes that end a carry."""
    source, limbs = random.Random(size), (255, 255, 254, 128, 1, 0)
    draws = (source.choices(limbs[: 1 + attempt], k=size) for attempt in range(count))
    return [int.from_bytes(draw, "little") for draw in draws]


def product(size):
    def describe(b, r, x, y):
        r.store(multiply(x.load(), y.load()).total())

    inputs = (Input(name, byte_string(size)) for name in "xy")
    return Kernel(f"product_{size}", "", (Output("r", byte_string(2 * size)), *inputs), describe)


def square(size):
    def describe(b, r, x):
        number = x.load()
        r.store((multiply(number, number) + Sum.of(number)).total())

    parameters = Output("r", byte_string(2 * size)), Input("x", byte_string(size))
    return Kernel(f"square_{size}", "r = x² + x", parameters, describe)


@pytest.mark.parametrize(("settings", "slack"), [({}, 1), (CROWDED, 0), (CROWDED, 4)], ids=str)
def test_products_allocated_by_pairs(settings, slack):
    sizes, choices = (3, 7, 12), {"multiply": "refined-karatsuba", "block": 6, "slack": slack}
    made = library(MEGA, PRIME, **settings)
    built = linked(made, map(product, sizes), allocator="pairs", **choices)
    for size in sizes:
        for x, y in zip(numbers(size), reversed(numbers(size)), strict=True):
            assert built.run_kernel(f"product_{size}", [x], [y])[0] == [x * y]


def test_pairs_take_fewer_moves_than_the_sweep():
    def describe(b, r, x, y):
        r.store(mersenne.karatsuba(x.load(), y.load()).total())

    shape = byte_string(16)
    kernel = Kernel(
        "folded", "", (Output("r", shape), Input("x", shape), Input("y", shape)), describe
    )

    def cost(allocator):
        function = compiled(library(MEGA, PRIME), [kernel], allocator=allocator)["folded"]
        return function.cycles(), mnemonics(function)["mov"]

    assert all(ours < theirs for ours, theirs in zip(cost("pairs"), cost("sweep"), strict=True))


def test_the_checker_sees_a_tenant_that_is_overwritten(monkeypatch):
    made = library(MEGA, PRIME)
    monkeypatch.setattr(placing._Search, "_pair_aside", lambda search, way, pair: [way])
    with pytest.raises(GenerationError, match="dataflow check"):
        compiled(made, [product(4)], allocator="pairs")


def test_a_loop_is_left_to_the_sweep():
    made, choices = library(MEGA, PRIME), {"multiply": "rolled", "block": 2}
    both = (compiled(made, [product(6)], allocator=x, **choices) for x in ("pairs", "sweep"))
    assert len({functions["product_6"].cycles() for functions in both}) == 1


@pytest.mark.parametrize("algorithm", ["sbd", "sbd-rows", "karatsuba"])
def test_squares_of_any_length_keep_every_carry(algorithm):
    sizes = 1, 2, 3, 5, 8, 9
    built = linked(library(MEGA, PRIME), map(square, sizes), square=algorithm, block=8)
    for size in sizes:
        for x in numbers(size):
            assert built.run_kernel(f"square_{size}", [x])[0] == [x * x + x]


CONSTANT = int.from_bytes(range(101, 131), "little")


def passing_a_constant():
    def describe(b, r, x):
        shape = byte_string(30)
        (place := b.scratch(shape)).store(b.constant("bytes", shape, CONSTANT).load())
        b.call(difference, r, place, x)

    def subtract(b, r, x, y):
        r.store(x.load().wrapping_minus(y.load(), 30)[0])

    r, x, y = Output("r", byte_string(30)), *(Input(name, byte_string(30)) for name in "xy")
    difference = Kernel("difference", "", (r, x, y), subtract)
    return Kernel("from_constant", "", (r, x), describe)


@pytest.mark.parametrize("target", [MEGA, "atmega328p"])
def test_a_copy_from_flash_is_a_loop(target):
    built = linked(library(target, PRIME), [passing_a_constant()])
    function = built.library.functions["from_constant"]
    assert [item.count for item in function.code if isinstance(item, Loop)] == [7]
    assert built.run_kernel("from_constant", [12345])[0] == [CONSTANT - 12345]


def test_the_checker_sees_a_copy_that_ends_early(monkeypatch):
    made, whole = library(MEGA, PRIME), copies._loop
    monkeypatch.setattr(copies, "_loop", lambda pairs, counter: whole(pairs[:-4], counter))
    with pytest.raises(GenerationError, match="dataflow check"):
        compiled(made, [passing_a_constant()])


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["clang", "gcc"])
def test_the_records_on_the_atmega2560(compiler):
    fourq, x25519 = (firmware(MEGA, compiler=compiler, **x) for x in ({}, {"features": "x25519"}))
    assert run_operation(fourq, "fourq_mul_unchecked").cycles <= 5_150_000
    assert run_operation(fourq, "fp_sqr").cycles < 1031
    assert run_operation(x25519, "x25519").cycles <= 12_200_000
