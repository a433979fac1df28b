"""The lookup by masks of equal weight: no instruction's mean leakage tells much of the digit."""

from dataclasses import replace

import numpy as np
import pytest

from limbsmith.generator import pipeline, translation
from limbsmith.generator.arithmetic import balanced
from limbsmith.generator.catalogue import load_schedule
from limbsmith.generator.configuration import resolve
from limbsmith.generator.contents import CURVES, feature_kernels
from limbsmith.generator.dsl.leakage import Leakage
from limbsmith.generator.dsl.lemmas import Lemma
from limbsmith.generator.errors import GenerationError
from limbsmith.generator.library import ASSEMBLY, Library
from limbsmith.generator.passes import schedule as scheduler
from limbsmith.generator.pipeline import compile_kernels
from limbsmith.generator.targets import find_target
from limbsmith.verify.harness.toolchain import Objects
from limbsmith.verify.lab.core import boot
from limbsmith.verify.lab.terms import Model
from tests.support.libraries import M4, MEGA, schedule_file

# A digit without its complement is seen twice as it is loaded: on the bus, and in a register.
DIGIT_LOAD, NOISE = 8, 4.5
NEGATE, SCALED = "fourq_negate_if", {"randomize_table": True}
TWO_OPERAND = MEGA, "msp430f1611"


def gaps(
    target,
    model,
    traces=256,
    schedule=None,
    given=None,
    kernel="fourq_select",
    choices=(0, 1, 6, 9, 15),
    encode=lambda digit: digit | (15 - digit) << 4,
    **changes,
):
    """For each instruction, how far apart its mean samples are for different digits."""
    chip = find_target(target)
    settings = resolve(chip, {"features": "fourq-protected", "schedule": schedule, **(given or {})})
    isa = settings.isa(chip)
    tuning = load_schedule(chip, settings, CURVES)
    (found,) = (x for x in feature_kernels(isa.traits, settings) if x.name == kernel)
    functions = compile_kernels([replace(found, **changes)], isa, tuning, {})
    text = Library(chip, settings, CURVES, isa, functions).files[ASSEMBLY]
    core = boot(Objects(chip, {ASSEMBLY: text}).link([f"ls_{kernel}"]), lockstep=True)
    numbers = np.random.default_rng(0)

    def samples(digit):
        table = numbers.integers(0, 256, (core.lanes, 2048), np.uint8)
        table[:, 15::16] &= 0x7F
        core.start(f"ls_{kernel}", bytes(128), table, bytes([encode(digit)]))
        return core.record(len(core.path()), model)[1]

    runs = range(-(-traces // core.lanes))
    return np.ptp([np.hstack([samples(d) for _ in runs]).mean(1) for d in choices], axis=0)


@pytest.mark.parametrize("given", [{}, SCALED], ids=str)
@pytest.mark.parametrize("model", Model)
def test_on_the_cortex_m4_the_digit_does_not_show(model, given):
    assert gaps(M4, model, given=given).max() < NOISE


@pytest.mark.parametrize(
    "given",
    [
        {},
        pytest.param(SCALED, marks=pytest.mark.slow),
        pytest.param({"profile": "small"}, marks=pytest.mark.slow),
        pytest.param({"reserved_registers": "r4,r5,r6,r7"}, marks=pytest.mark.slow),
    ],
    ids=str,
)
@pytest.mark.parametrize("target", TWO_OPERAND)
def test_elsewhere_too_the_digit_does_not_show(target, given):
    for model in Model:
        assert gaps(target, model, given=given).max() < NOISE


@pytest.mark.parametrize("target", [M4, *TWO_OPERAND])
def test_a_digit_without_its_complement_shows_as_it_is_loaded(target):
    assert gaps(target, Model.hd, choices=(0, 15), encode=int).max() == DIGIT_LOAD


@pytest.mark.parametrize("kernel", [NEGATE, "ed25519_negate_if"])
@pytest.mark.parametrize("given", [{}, {"reserved_registers": "r8,r9,r10,r11"}], ids=str)
def test_the_sign_of_a_point_does_not_show_on_the_cortex_m4(kernel, given):
    given = {"features": "fourq-protected,ed25519-protected", **given}
    assert gaps(M4, Model.hd, given=given, kernel=kernel, choices=(0, 1)).max() < NOISE


def test_a_sign_that_the_bus_would_show_is_refused(monkeypatch):
    def in_registers(bit, x, y):
        return balanced._select(balanced._mask(bit + 1), x, y).assume(Lemma.SELECTION, y.max)

    monkeypatch.setattr(balanced, "choose", in_registers)
    with pytest.raises(GenerationError, match="the coin decides whether the value"):
        gaps(M4, Model.hd, kernel=NEGATE)
    monkeypatch.setattr(pipeline, "check_leakage", lambda *_: None)
    assert gaps(M4, Model.hd, traces=32, kernel=NEGATE, choices=(0, 1)).max() > 12


@pytest.mark.parametrize("target", TWO_OPERAND)
def test_the_sign_of_a_point_does_not_show_elsewhere(target):
    assert gaps(target, Model.hd, kernel=NEGATE, choices=(0, 1)).max() < NOISE


@pytest.mark.slow
@pytest.mark.parametrize("target", TWO_OPERAND)
def test_copies_that_are_not_separated_let_the_choice_show(target, monkeypatch):
    monkeypatch.setattr(translation, "separate_choices", lambda code, *_: code)
    found = gaps(target, Model.hd, traces=64, given=SCALED)
    assert found[len(found) // 20 :].max() >= 8


def test_the_allocator_alone_lets_the_choice_show():
    assert gaps(M4, Model.hd, leakage=Leakage(masks_apart=True)).max() > DIGIT_LOAD


@pytest.mark.parametrize("target", [M4, MEGA, "msp430f1611"])
def test_merged_masks_show(target, monkeypatch):
    def merged(mask, old, new):
        leaky = (mask ^ mask.b.ones // 3 * 2).repeated(len(old))
        return old ^ (old ^ new) & leaky

    monkeypatch.setattr(balanced, "_select", merged)
    monkeypatch.setattr(pipeline, "check_leakage", lambda *_: None)
    found = gaps(target, Model.hw, traces=32, given=SCALED)
    assert found[len(found) // 20 :].max() >= 8


def select_with(tmp_path, choices, target=M4):
    return schedule_file(tmp_path, target, f"[kernel.fourq_select]\n{choices}")


def test_no_reach_brings_two_masks_together(tmp_path, monkeypatch):
    far = select_with(tmp_path, "reach = 64\nidle = 8")
    assert gaps(M4, Model.hd, schedule=far).max() < NOISE
    plain = scheduler._prerequisites
    monkeypatch.setattr(
        scheduler, "_prerequisites", lambda run, n: plain([replace(x, mask=False) for x in run], n)
    )
    with pytest.raises(GenerationError, match="fourq_select would leak: one mask follows another"):
        gaps(M4, Model.hd, schedule=far, given=SCALED)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("choices", "place"),
    [("unroll = 1\nburst = 1", "on the bus"), ("unroll = 1\nblock = 1", "in r")],
)
def test_a_schedule_that_the_lab_finds_leaky_is_refused(choices, place, tmp_path, monkeypatch):
    path = select_with(tmp_path, choices)
    with pytest.raises(GenerationError, match=f"the digit decides whether the value {place}"):
        gaps(M4, Model.hd, schedule=path, given=SCALED)
    monkeypatch.setattr(pipeline, "check_leakage", lambda *_: None)
    assert gaps(M4, Model.hd, traces=32, schedule=path, given=SCALED).max() > 12


@pytest.mark.slow
@pytest.mark.parametrize(
    "choices", ["unroll = 1", "unroll = 1\nburst = 1", "block = 1", "block = 3"]
)
def test_differences_hide_the_digit_under_other_schedules(choices, tmp_path):
    assert gaps(M4, Model.hd, schedule=select_with(tmp_path, choices)).max() < NOISE


@pytest.mark.slow
def test_spills_do_not_meet_in_the_fpu(tmp_path):
    path = select_with(tmp_path, "unroll = 1")
    assert gaps("cortex-m4f", Model.hd, schedule=path).max() < NOISE


@pytest.mark.slow
@pytest.mark.parametrize("profile", ["fast", "small"])
@pytest.mark.parametrize("reserved", ["r4,r9", "r5,r7,r9", "r8,r9,r10,r11"])
def test_reserved_registers_bring_no_pointer_next_to_a_mask(reserved, profile):
    given = {"reserved_registers": reserved, "profile": profile}
    assert gaps(M4, Model.hd, given=given).max() < NOISE


@pytest.mark.slow
def test_a_mask_that_meets_a_pointer_is_refused(tmp_path, monkeypatch):
    path, given = select_with(tmp_path, "block = 4"), {"reserved_registers": "r8,r9,r10,r11"}
    with pytest.raises(GenerationError, match="a mask meets a pointer or a counter"):
        gaps(M4, Model.hd, schedule=path, given=given)
    monkeypatch.setattr(pipeline, "check_leakage", lambda *_: None)
    assert gaps(M4, Model.hd, schedule=path, given=given).max() > NOISE


def test_masks_must_be_declared():
    with pytest.raises(GenerationError, match="only if it declares them apart"):
        gaps(M4, Model.hd, leakage=Leakage(in_place=True))


def test_a_forwarded_result_is_refused(monkeypatch):
    spaced = Leakage(masks_apart=True, spaced="all")
    gaps(M4, Model.hd, traces=1, leakage=spaced)
    monkeypatch.setattr(translation, "space_out", lambda code, *_, **__: code)
    with pytest.raises(GenerationError, match="would leak: a result is forwarded"):
        gaps(M4, Model.hd, leakage=spaced)
