"""The model of flash with wait states, and what `bench` and `explain` make of it."""

import json
import re
from dataclasses import replace

import pytest

from limbsmith.bench import SCALAR, cycles_per_byte, kernel_calls, measure, run_operation
from limbsmith.boot_check import measure_boot_check
from limbsmith.generator.fetch import Flash, straight_stalls, visits
from limbsmith.generator.isa.armv7em.parts import NRF52, STM32F4
from limbsmith.generator.layout import stalls_of_calls
from limbsmith.generator.targets import TARGETS
from limbsmith.reports import tables
from limbsmith.tuning.explain import explain
from limbsmith.verify.harness.machine import boot
from limbsmith.verify.harness.trace import hot_loop
from limbsmith.verify.specs.functions import FUNCTIONS
from tests.support.assembly import assemble
from tests.support.libraries import M4, cli, firmware, needs_shared
from tests.support.referee import outside, referee_for

NRF, STM = "nrf52840", "stm32f407"
SMALL = {"features": "x25519,ed25519-verify,fourq-ecdh", "profile": "small"}


def stalls(fetch, lines, cycles):
    return Flash(fetch).run((line, cycles) for line in lines)


def test_an_instruction_runs_in_the_last_line_that_it_touches():
    assert visits(6, [(4, 1), (2, 3), (4, 5), (2, 7)], 8) == [(0, 0), (1, 9), (2, 7)]


def test_a_direct_mapped_cache():
    assert stalls(NRF52, [*range(256)] * 10, 2) == 256 * 2
    assert stalls(NRF52, [*range(257)] * 10, 2) == 257 * 2 + 9 * 2 * 2  # two lines take turns
    assert stalls(NRF52, [0, 256] * 10, 2) == 20 * 2


def test_prefetch_and_the_least_recently_used_line():
    assert stalls(STM32F4, range(100), 6) == 5  # each line arrives just in time
    assert stalls(STM32F4, range(100), 4) == 5 + 99 * 2
    assert stalls(STM32F4, [0, 50], 4) == 5 + 2 + 5  # line 1 is read to its end first
    assert stalls(STM32F4, [*range(0, 128, 2)] * 3, 6) == 64 * 5
    assert stalls(STM32F4, [*range(0, 130, 2)] * 3, 6) == 3 * 65 * 5
    assert stalls(STM32F4, [*range(0, 128, 2), 0, 128, 0], 6) == 65 * 5  # line 2 is replaced


def test_the_emulator_on_code_that_is_counted_by_hand():
    straight = ".rept 63; nop.w; .endr; nop; nop"  # 256 bytes, and then the return
    loop = "movs r0, #10; nop; 1: .rept 14; nop.w; .endr; subs.w r0, r0, #1; bne.w 1b"
    odd = "nop; .rept 8; nop.w; .endr"
    ending, prelude = "bx lr; .balign 16", ".syntax unified\n.thumb"
    machine = boot(assemble(TARGETS[STM], [straight, loop, odd], ending, prelude))
    run = machine.call("f0")
    assert run.cycles == 68 and run.stalls(None) == 0 and hot_loop(run.trace) is None
    assert run.stalls(NRF52) == 33 * 2 and run.stalls(STM32F4) == 5 + 15 * 2 + 1
    run = machine.call("f1")
    assert run.stalls(NRF52) == 9 * 2 and hot_loop(run.trace) == 64 and not run.misaligned
    assert machine.call("f2").misaligned == 8 / 10


@needs_shared
@pytest.mark.parametrize(
    ("target", "settings"),
    [
        (NRF, SMALL),
        pytest.param(STM, {"features": "x25519,fourq-ecdh"}, marks=pytest.mark.exhaustive),
        pytest.param(M4, {"compiler": "gcc"}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_the_stalls_agree_with_the_referee(target, settings, tmp_path):
    built = firmware(target, **settings)
    chip, flash = referee_for(built, tmp_path), outside("flash")
    for name in filter(built.machine_for, ("x25519", "fourq_ecdh")):
        inputs = FUNCTIONS[name].case(built, SCALAR).inputs
        result = chip.call(f"ls_{name}", outside("m4").Out(32), *inputs, trace=False)
        run = run_operation(built, name)
        for fetch, memory in (NRF52, flash.NRF52), (STM32F4, flash.STM32F4):
            theirs = pytest.approx(flash.cycles(chip, result, memory), rel=0.001)
            assert run.cycles + run.stalls(fetch) == theirs
        assert run.cycles + run.stalls(replace(STM32F4, prefetch=False)) != theirs


@pytest.mark.parametrize("fetch", [NRF52, STM32F4], ids=lambda fetch: fetch.name)
def test_the_generator_foresees_the_stalls(fetch):
    """It does not see the C, whose lines stall too, and may evict the kernels'."""
    built = firmware(NRF, **SMALL)
    made, run = built.library, run_operation(built, "x25519")
    calls = kernel_calls(built, run)
    modelled = sum(made.functions[name].cycles(count) for name, count in calls)
    assert modelled == pytest.approx(run.cycles, rel=0.02)
    foreseen = stalls_of_calls(made.functions, made.isa, fetch, calls)
    assert abs(foreseen - run.stalls(fetch)) < 0.025 * run.cycles
    alone = straight_stalls(made.functions["fp2_mul"].code, made.isa, fetch)
    assert alone == pytest.approx(run_operation(built, "fp2_mul").stalls(fetch), abs=12)


def test_bench_counts_the_stalls_of_a_part():
    built = firmware(NRF, **SMALL)
    run, figure = run_operation(built, "fourq_ecdh"), measure(built, "fourq_ecdh")
    assert figure.cycles - figure.stalls == run.cycles and figure.stalls == run.stalls(NRF52) > 0
    assert 0 < figure.hot_loop < figure.flash and figure.peer_cycles == 778_213
    hashed = measure(built, "sha512")
    assert hashed.cycles_per_byte > 50 and hashed.peer_cycles_per_byte == 83.5
    caption = tables.figures(built.library, [figure, hashed]).caption
    assert "geometry is assumed" in caption and "cycles a byte" in caption
    assert "misaligned" in caption


def test_a_boot_check_takes_what_its_hashing_does():
    built = firmware(NRF, **SMALL)
    short, long = measure_boot_check(built, 1024), measure_boot_check(built, 33 * 1024)
    rate = (long.cycles - short.cycles) / (32 * 1024)
    assert rate == pytest.approx(cycles_per_byte(built, "sha512"), rel=0.03) and long.stalls > 0


def test_explain_gives_the_stalls_of_a_kernel():
    made = firmware(NRF, **SMALL).library
    found = explain(made, "fp2_mul").flash
    assert found.size == made.listings["fp2_mul"].size and found.loop is None
    assert found.warm == 0 and found.cold == pytest.approx(found.size / 4, abs=4)
    assert 0 < explain(made, "sha512_compress").flash.loop < NRF52.capacity


@pytest.mark.slow
def test_the_commands_on_a_part():
    options = "--target", "STM32F407VG", "--set", "features=x25519", "--set", "profile=small"
    rows = json.loads(cli("bench", *options, "--json").stdout)
    row = next(row for row in rows if row["operation"] == "ls_x25519")
    assert row["target"] == STM and 0 < row["stalls"] < row["cycles"] and row["misaligned"] < 0.05
    text = " ".join(cli("explain", *options, "x25519").stdout.split())
    assert f"total {row['cycles']:,} {row['stalls']:,}" in text
    assert re.search(rf"hot loop has {row['hot_loop']:,} B.*not been compared with a chip", text)
