"""X25519's swap: once the masks are made, no instruction's mean leakage depends on the bit."""

import numpy as np
import pytest

from limbsmith.generator.arithmetic import randomizing_swap
from limbsmith.generator.catalogue import load_schedule
from limbsmith.generator.configuration import resolve
from limbsmith.generator.contents import CURVES
from limbsmith.generator.curves.curve25519 import protected_ladder as ladder
from limbsmith.generator.dsl.signature import Input, Kernel, Output
from limbsmith.generator.library import ASSEMBLY, Library
from limbsmith.generator.pipeline import compile_kernels
from limbsmith.generator.targets import find_target
from limbsmith.verify.harness.toolchain import Objects
from limbsmith.verify.lab.core import boot
from limbsmith.verify.lab.terms import Model
from limbsmith.verify.specs.curve25519.reference import P
from tests.support.libraries import FR5969, M4, MEGA, schedule_file
from tests.support.proofs import code_with, verdict_of

TRACES, LIMIT = 2048, 5.5  # for each value of the bit; and of Welch's t
# The bit itself is seen twice as it is loaded: on the bus, and in a register.
BIT_LOAD, NOISE = 2, 0.75
INDEX, DRAWN = 3, 20
CHIPS = [M4, MEGA, FR5969, "msp430f1611"]


def whole_swap(target, **given):
    """A core with the three kernels, which are called as the ladder calls them."""

    def describe(b, r, pair, swaps):
        choice = b.apply(ladder.prepare_swap, swaps, INDEX)
        b.call(ladder.swap, r, b.apply(ladder.begin_swap, pair, choice), choice)

    parameters = Output("r", ladder.PAIR), Input("pair", ladder.PAIR), Input("swaps", ladder.SWAPS)
    chip = find_target(target)
    settings = resolve(chip, {"features": "x25519-protected", **given})
    isa, tuning = settings.isa(chip), load_schedule(chip, settings, CURVES)
    functions = compile_kernels([Kernel("probe", "", parameters, describe)], isa, tuning, {})
    text = Library(chip, settings, CURVES, isa, functions).files[ASSEMBLY]
    return boot(Objects(chip, {ASSEMBLY: text}).link(["ls_probe"]), lockstep=True)


def start(core, numbers, bit):
    pair = numbers.integers(0, 256, (core.lanes, 128), np.uint8)
    pair[:, 31::32] &= 0x7F
    swaps = numbers.integers(0, 256, (core.lanes, DRAWN + 32), np.uint8)
    swaps[:, DRAWN] = swaps[:, DRAWN] & (255 ^ 1 << INDEX) | bit << INDEX
    return core.start("ls_probe", bytes(128), pair, swaps)[0], pair, swaps


def leaks(core, model, traces=TRACES):
    """Each kernel in which the bit shows, with the greatest gap there between two mean samples."""
    numbers = np.random.default_rng(0)
    start(core, numbers, 0)
    path = core.path()

    def moments(bit):
        sums = np.zeros((2, len(path)))
        for _ in range(traces // core.lanes):
            start(core, numbers, bit)
            samples = core.record(len(path), model)[1].astype(np.int32)
            sums += samples.sum(1), (samples * samples).sum(1)
        mean, square = sums / traces
        return mean, square - mean**2

    (zero, spread), (one, other_spread) = moments(0), moments(1)
    gaps, found = abs(zero - one), {}
    for at in np.flatnonzero(gaps > LIMIT * np.sqrt((spread + other_spread) / traces)):
        name = core.image.place(int(path[at])).partition("+")[0].removeprefix("ls_x25519_")
        found[name] = max(found.get(name, 0), gaps[at])
    return found


def assert_only_the_bit_itself_shows(core):
    for model in Model:
        found = leaks(core, model)
        assert found.keys() == {"prepare_swap"} and found["prepare_swap"] < BIT_LOAD + NOISE


@pytest.mark.parametrize("target", CHIPS)
def test_the_steps_swap_by_the_bit_and_only_the_bit_itself_shows(target):
    core = whole_swap(target)
    for bit in 0, 1:
        result, pair, swaps = start(core, np.random.default_rng(bit), bit)
        core.finish()
        for made, given, drawn in zip(core.read(result, 128), pair, swaps, strict=True):
            r, x = ([int.from_bytes(n, "little") for n in y.reshape(4, 32)] for y in (made, given))
            factors = [int(n) % 2**ladder.FACTOR_BITS for n in drawn[:8].view("<u4")]
            assert all((r[n] - x[n ^ 2 * bit] * factors[n // 2]) % P == 0 for n in range(4))
    assert_only_the_bit_itself_shows(core)


@pytest.mark.slow
@pytest.mark.parametrize("target", [*CHIPS, "cortex-m4f"])
def test_no_settings_and_no_schedule_let_it_show(target, tmp_path):
    crowded = {"profile": "small", "reserved_registers": "r4,r5,r6,r7"}
    assert_only_the_bit_itself_shows(whole_swap(target, **crowded))
    choices = "block = 1\nburst = 16\nreach = 64\ncall = []"
    tables = "".join(f"[kernel.x25519_{x}swap]\n{choices}\n" for x in ("prepare_", "begin_", ""))
    assert_only_the_bit_itself_shows(
        whole_swap(target, schedule=schedule_file(tmp_path, target, tables))
    )


@pytest.mark.parametrize("target", [M4, MEGA, "msp430f1611"])
def test_a_swap_in_one_step_shows(target, monkeypatch):
    def whole(bits, noise):
        return [noise & 0, noise, noise ^ (bits & 1).mask()]

    monkeypatch.setattr(ladder, "masks", whole)
    core = whole_swap(target)
    assert all(leaks(core, model, 256)["swap"] > 3 for model in Model)


@pytest.mark.parametrize("target", CHIPS)
def test_both_steps_are_proved_and_a_wrong_exchange_is_not(target, monkeypatch):
    def proved():
        names = "x25519_begin_swap", "x25519_swap"
        code = code_with(target, *names, features="x25519-protected")
        return [verdict_of(code, name).passed for name in names]

    assert proved() == [True, True]
    monkeypatch.setattr(randomizing_swap, "_exchange", lambda x, y, m: (x ^ y & m, y ^ x & m))
    assert proved() == [False, False]
