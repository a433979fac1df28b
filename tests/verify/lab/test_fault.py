"""`limbsmith fault`: its shortcuts, its plans, and a planted flaw for each verdict."""

import pickle
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from limbsmith.generator.targets import TARGETS
from limbsmith.verify.harness.prototype import Parameter
from limbsmith.verify.harness.toolchain import Objects
from limbsmith.verify.lab.campaign import Campaign, seeded
from limbsmith.verify.lab.core import Stop
from limbsmith.verify.lab.faults.calls import KeyedCall
from limbsmith.verify.lab.faults.case import Misbehaves
from limbsmith.verify.lab.faults.engine import stream
from limbsmith.verify.lab.faults.experiment import arithmetic_kernels, run_experiment
from limbsmith.verify.lab.faults.injector import Injector
from limbsmith.verify.lab.faults.keyed import KeyedCase
from limbsmith.verify.lab.faults.model import Effect, FaultKind, FaultVerdict, Injection
from limbsmith.verify.lab.faults.plan import CASE, TIME, Planner
from limbsmith.verify.lab.faults.targets import fault_targets, find_fault_target, protected_targets
from limbsmith.verify.specs.curve25519 import key_objects as x25519_keys
from limbsmith.verify.specs.curve25519.lab.faults import StaticKey
from limbsmith.verify.specs.curve25519.montgomery_reference import BASE
from limbsmith.verify.specs.fourq import key_objects as fourq_keys
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq import schnorrq_reference as schnorrq
from limbsmith.verify.specs.fourq.lab.faults import BlindingPoint, PlainScalar, Shares, SigningKey
from limbsmith.verify.specs.function import MESSAGE, RNG, Function, key_buffer, out, public, secret
from limbsmith.verify.specs.functions import FUNCTIONS
from tests.support.fault_builds import build_of
from tests.support.libraries import M4

SK = bytes(range(101, 133))
ATTACKED = fault_targets()


def built(function):
    return build_of(ATTACKED[function].features).image_for(ATTACKED[function])


def arithmetic_of(function):
    return arithmetic_kernels(built(function).library)


class Staged:
    """A case on its image, with its clean path."""

    def __init__(self, image, case):
        self.image, self.case, self.injector = image, case, Injector(image)
        self.start = case.enter(self.injector)
        self.path = self.injector.core.path()

    def calls(self, function):
        """The times of the instructions that call it."""
        return (np.flatnonzero(self.path == self.image.symbols[function]) - 1).tolist()

    def without(self, function, which=0):
        return self.judge(Injection(self.calls(function)[which], FaultKind.SKIP, 1, 0))

    def judge(self, injection):
        return self.case.judge(self.injector, np.array([injection], np.uint32))[0]

    def planner(self, arithmetic, *others):
        cases = [self.case, *others]
        return Planner(self.image, cases, [self.path] * len(cases), arithmetic, seeded(0))


def staged(function, name=""):
    case = next(x for x in ATTACKED[function].cases() if name in x.name)
    return Staged(built(function).image, case)


def plain_run(core, start, injection, limit):
    core.restore(start)
    core.run_to(injection.at)
    if injection.kind == FaultKind.SKIP:
        core.skip(injection.operand)
    else:
        core.registers[injection.operand] = injection.value
    return core.run(limit - core.executed)


@pytest.mark.parametrize("function", ["x25519_ephemeral", "schnorrq_verify_hardened"])
def test_joining_and_running_together_give_what_plain_runs_give(function):
    """The verifier's calls part at every digit. All of the RAM is compared, after a crash too."""
    call = staged(function)
    planner = call.planner(arithmetic_of(function))
    injector, limit = Injector(call.image, sorted(planner.barriers)), len(call.path) * 3 // 2
    faults = planner.plan(3000)[:, TIME:]
    faults, core = faults[np.argsort(faults[:, 0])], injector.core
    ends = injector.inject(
        call.start, faults, limit, injector.watch(range(core.ram.start, core.ram.end))
    )
    results = core.results(ends.registers, "int")
    for index in range(0, len(faults), 12):
        injection = Injection(*faults[index].tolist())
        assert plain_run(core, call.start, injection, limit) == ends.stops[index], injection
        if ends.stops[index] != Stop.PAUSED:
            assert core.peek(core.ram.start, core.ram.size) == bytes(ends.seen[index]), injection
        if ends.stops[index] == Stop.RETURNED:
            assert (core.executed, core.returned[0]) == (ends.executed[index], results[index])
    stops = Counter(ends.stops[::12].tolist())
    assert planner.barriers and min(stops[Stop.RETURNED], stops[Stop.BAD_ACCESS]) > 30


def test_a_large_plan_has_each_instruction_first_and_last_and_no_fault_twice():
    call = staged("x25519")
    planner = call.planner(arithmetic_of("x25519"))
    rows = planner.plan(20_000)
    first = np.unique(call.path, return_index=True)[1]
    last = len(call.path) - 1 - np.unique(call.path[::-1], return_index=True)[1]
    assert {*first, *last} <= {*rows[:, TIME]} and len(np.unique(rows, axis=0)) == 20_000
    assert {x for _, _, kind, x, _ in rows.tolist() if kind == FaultKind.ZERO} == {*range(15)}
    for plan in rows, planner.plan():
        coverage = planner.coverage(plan)
        assert coverage.instructions == (len(first),) * 2
        assert coverage.control == (len(planner.control),) * 2
    small = planner.coverage(planner.plan(100))
    assert small.instructions[0] <= 100 and 75 <= small.control[0] <= 100


def test_a_kernel_that_decides_gets_every_fault_under_each_caller():
    """The control is the same kernel taken for arithmetic."""
    call, arithmetic = staged("x25519_ephemeral"), arithmetic_of("x25519_ephemeral")
    kernels = [x.kernel for x in built("x25519_ephemeral").library.programs.values()]
    deciding = {f"ls_{x.name}" for x in kernels if x.decides or x.returns}
    assert {"ls_wipe_stack", "ls_guard_step", "ls_guard_release", "ls_x25519_differ"} <= deciding
    assert not deciding & arithmetic and "ls_x25519_advance" in arithmetic

    def is_whole(planner, kernel):
        rows, entries = planner.control, np.array(call.calls(kernel)) + 1
        firsts = {planner.place(0, time)[1]: time for time in entries[::-1].tolist()}
        skipped = Counter(rows[rows[:, 2] == FaultKind.SKIP, TIME].tolist())
        start, size = call.image.symbols[kernel], call.image.sizes[kernel]
        own = np.flatnonzero(call.path - start < size)
        length = len(np.unique(call.path[own]))
        return all(skipped[x] == 3 for time in firsts.values() for x in own[own >= time][:length])

    ours, weakened = call.planner(arithmetic), call.planner(arithmetic | deciding)
    for kernel in "ls_guard_release", "ls_guard_differ", "ls_x25519_differ":
        assert is_whole(ours, kernel) and not is_whole(weakened, kernel)


def test_a_lesser_case_repeats_only_a_sample_of_the_control_list():
    call = toy()
    both, lesser = (call.planner((), replace(call.case, whole=x)) for x in (True, False))
    assert len(both.control) == 2 * len(lesser.control) and not lesser.control[:, CASE].any()
    assert 0.1 < lesser.plan()[:, CASE].sum() / len(lesser.control) < 0.3


@pytest.mark.parametrize(
    ("words", "verdict"),
    [(1, FaultVerdict.FEW_BITS), (4, FaultVerdict.FEW_BITS), (5, FaultVerdict.STILL_SECRET)],
)
def test_aborting_the_plain_ladder(words, verdict):
    """The first jump back after a word's steps is that of the loop over the words."""
    call = staged("x25519")
    returns = np.flatnonzero(call.path == call.path[call.calls("ls_x25519_steps")[0]] + 4)
    onward = call.path[returns[words - 1] :].astype(int)
    branch = int(returns[words - 1] + np.argmax(np.diff(onward) < 0))
    assert call.judge(Injection(branch, FaultKind.SKIP, 1, 0)) is verdict


# Each function is a step that a fault can skip.
TOYS = """#include <stddef.h>
#include <stdint.h>
#define STEP __attribute__((noinline)) void
#define EACH for (int i = 0; i < 32; i++)
typedef volatile uint8_t byte;
typedef int (*source)(void *, byte *, size_t);
STEP remask(byte *half, byte *by) { EACH half[i] ^= by[i]; }
STEP copy(byte *to, byte *from) { EACH to[i] = from[i]; }
STEP add(byte *x) { EACH x[i] += 1; }
STEP triple(byte *x) { EACH x[i] *= 3; }
STEP slow(byte *x) { for (int n = 0; n < 8; n++) add(x); }
STEP clear(byte *x) { EACH x[i] = 0; }
STEP good(byte *status) { *status = 0; }
STEP bad(byte *status) { *status = 4; }

/* A key object is a mask and the masked secret. Each byte x of the secret gives 3(x + 8) + 1. */
int toy(byte *out, byte *key, byte *peer, source rng, void *context)
{
    byte mask[32], x[32], status = 4;
    EACH mask[i] = 0;
    rng(context, mask, 32);
    copy(x, key);
    remask(x, key + 32);
    copy(key, mask);
    copy(key + 32, x);
    remask(key + 32, mask);
    slow(x);
    triple(x);
    copy(out, x);
    add(out);
    good(&status);
    return (void)peer, status;
}

/* The output holds the secret for a while, and the peer's key does after that. */
int shows(byte *out, byte *sk, byte *peer)
{
    byte kept[32];
    copy(out, sk);
    triple(out);
    copy(kept, peer);
    copy(peer, sk);
    copy(peer, kept);
    return 0;
}

/* It refuses a peer that starts with 0, in a status that only a good call has set before. */
int trusts(byte *out, byte *sk, byte *peer)
{
    byte status[32];
    copy(out, sk);
    triple(out);
    if (peer[0])
        good(status);
    else
        bad(status), clear(out);
    return status[0];
}

/* Its draw is a mask of the key object, and after a failure the random fill too. */
int fills(byte *out, byte *key, source rng, void *context)
{
    byte status = 4;
    rng(context, key, 32);
    slow(out), clear(out);
    good(&status);
    if (status)
        copy(out, key);
    return status;
}

/* Each gives out what it is given, and so signs with a good message, and draws a good secret. */
int signs(byte *sk, byte *pk, byte *message, size_t length, byte *out)
{
    byte status = 1;
    copy(out, message);
    copy(out + 32, message + 32);
    add(out + 32);
    triple(out + 32);
    if (pk[0] != message[64])
        good(&status), clear(out), clear(out + 32);
    return (void)sk, (void)length, status;
}

int random_bytes(byte *out, unsigned length);
int draws(byte *sk, byte *out, byte *pk)
{
    random_bytes(sk, 32);
    copy(out, pk);
    return 1;
}
"""
STUB = "int random_bytes(void) { return 0; }"


OUT, PEER, KEY = out("out", 32), public("peer", 32), key_buffer("updated", 64)
SIGNING = secret("sk"), public("pk", 32), MESSAGE, out("out", 64)
DRAWN = Parameter("sk", "out", 32, secret=True)
DECLARED = {
    "toy": Function("toy", (OUT, KEY, PEER, RNG), None),
    "shows": Function("shows", (OUT, secret("sk"), PEER), None),
    "trusts": Function("trusts", (OUT, secret("sk"), PEER), None),
    "fills": Function("fills", (OUT, KEY, RNG), None),
    "signs": Function("signs", SIGNING, None, success=1),
    "draws": Function("draws", (DRAWN, OUT, PEER), None, success=1, draws_from="random_bytes"),
}


class ToyCall(KeyedCall):
    @property
    def function(self):
        return replace(DECLARED[self.name], prefixed=False)


def toy_call(name, keys, given=b""):
    return ToyCall(name, "", 0, keys, SK, given)


class ToyKey(PlainScalar):
    masked = slice(0, 32), slice(32, 64)

    def make(self, sk, masks):
        mask = seeded(masks).bytes(32)
        return mask + bytes(x ^ y for x, y in zip(sk, mask, strict=True))

    def material(self, sk):
        return [sk, bytes((x + 9) % 256 for x in sk)]


@cache
def toys():
    return Objects(TARGETS[M4], {"toys.c": TOYS, "stub.c": STUB}).link()


@cache
def toy():
    call = toy_call("toy", ToyKey(), bytes(32))
    return Staged(toys(), KeyedCase("a toy", 1, call, bytes((3 * (x + 8) + 1) % 256 for x in SK)))


def bare(function, **changes):
    call = toy_call(function, PlainScalar(), bytes([1] * 32))
    return KeyedCase("a toy", 1, replace(call, **changes), bytes(3 * x % 256 for x in SK))


def crash_at(call, function, which=0):
    return call.judge(Injection(call.calls(function)[which], FaultKind.ZERO, 0, 0))


@pytest.mark.parametrize(
    ("skipped", "which", "verdict"),
    [
        ("good", 0, FaultVerdict.ERROR),
        ("add", 0, FaultVerdict.STILL_SECRET),
        ("slow", 0, FaultVerdict.CUT_SHORT),
        ("triple", 0, FaultVerdict.KEY_SHOWN),
        ("copy", 3, FaultVerdict.CONSTANT),
        ("remask", 1, FaultVerdict.NEXT_CALL),
    ],
)
def test_a_planted_flaw_gets_its_verdict(skipped, which, verdict):
    assert toy().without(skipped, which) is verdict


def test_a_draw_of_no_bytes_unblinds_the_key_and_a_wild_pointer_crashes():
    call = toy()
    code = call.image.flash, call.image.target.flash.start
    draw = next(n for n, at in enumerate(call.path.tolist()) if code[0][at - code[1] + 1] == 0x47)
    assert call.judge(Injection(draw, FaultKind.ZERO, 2, 0)) is FaultVerdict.UNBLINDED
    assert call.judge(Injection(draw, FaultKind.RANDOM, 1, 0x5000_0000)) is FaultVerdict.EXCEPTION
    assert call.judge(Injection(len(call.path) - 1, FaultKind.ZERO, 1, 0)) is FaultVerdict.RIGHT


@pytest.mark.parametrize("odd", [False, True])
def test_a_crash_is_searched_for_key_material(odd):
    call = Staged(toys(), bare("shows", odd=odd))
    assert call.injector.core.argument(0) % 2 == odd
    assert crash_at(call, "copy", 0) is crash_at(call, "copy", 1) is FaultVerdict.EXCEPTION
    assert crash_at(call, "triple") is FaultVerdict.KEY_SHOWN  # in the output
    assert crash_at(call, "copy", 3) is FaultVerdict.KEY_SHOWN  # in the peer's key


def test_in_place_the_secret_may_outlast_a_failure_but_not_a_success():
    call = Staged(toys(), bare("trusts", over="secret"))
    assert crash_at(call, "triple") is FaultVerdict.EXCEPTION
    assert call.without("triple") is FaultVerdict.KEY_SHOWN


def test_random_fill_is_no_key_material_though_a_mask_equals_it():
    call = toy_call("fills", ToyKey())
    assert (
        Staged(toys(), KeyedCase("a toy", 1, call, bytes(32))).without("good") is FaultVerdict.ERROR
    )


def test_a_success_that_an_earlier_call_left_on_the_stack():
    good = bare("trusts")
    fresh = replace(good.call, input=bytes(32))
    stale = replace(fresh, after=good.call.with_history().after)
    cases = (KeyedCase("a bad peer", 1, call, None, good) for call in (fresh, stale))
    assert [Staged(toys(), x).without("bad") for x in cases] == [
        FaultVerdict.ERROR,
        FaultVerdict.CONSTANT,
    ]


def test_a_wrong_signature_counts_after_a_crash_and_any_does_under_a_wrong_key():
    message = seeded(1).bytes(64)
    right = message[:32] + bytes(3 * (x + 1) % 256 for x in message[32:])
    message += schnorrq.public_key(SK)[:1]
    call = toy_call("signs", SigningKey(), message)
    good = KeyedCase("a toy", 1, call, right)
    assert crash_at(Staged(toys(), good), "copy", 1) is FaultVerdict.EXCEPTION
    assert crash_at(Staged(toys(), good), "triple") is FaultVerdict.WRONG_SIGNATURE
    wrong = Staged(
        toys(), KeyedCase("a wrong key", 1, replace(call, wrong_public_key=True), None, good)
    )
    assert wrong.without("good") is FaultVerdict.BLANK
    three = Injection(wrong.calls("good")[0], FaultKind.SKIP, 3, 0)
    assert wrong.judge(three) is FaultVerdict.WRONG_SIGNATURE


def test_a_secret_that_was_not_drawn():
    pk = PlainScalar().public_key(stream(0)[:32])
    call = toy_call("draws", PlainScalar(), pk)
    drawing = Staged(toys(), KeyedCase("a toy", 1, call, b""))
    assert drawing.without("random_bytes") is FaultVerdict.NOT_RANDOM
    assert drawing.without("copy") is FaultVerdict.CONSTANT


def test_a_call_that_is_wrong_with_no_fault_stops_the_campaign():
    with pytest.raises(Misbehaves, match="wrong with no fault"):
        replace(toy().case, right=bytes(32)).judge(toy().injector, np.zeros((0, 4), np.uint32))


def test_the_source_gives_no_constant_draw():
    for seed in range(4):
        drawn = np.frombuffer(stream(seed), np.uint8)
        assert np.ptp(np.lib.stride_tricks.sliding_window_view(drawn, 8), axis=1).all()


def test_masks_that_can_be_guessed():
    shares, static, blinding = Shares(), StaticKey(), BlindingPoint()
    assert not any(x.is_weak(x.make(SK, 0)) for x in (shares, static, blinding))
    share, point = 2**200, fourq.multiply(2**20, fourq.G)
    for masks in (0, point), (share, fourq.NEUTRAL), (share, fourq.multiply(6, fourq.G)):
        assert shares.is_weak(fourq_keys.key_object(2**240, *masks))
    assert blinding.is_weak(fourq.encode64(fourq.G))
    good = x25519_keys.Contents.of(static.make(SK, 0))
    for change in {"factor": 1}, {"r": (0, 0)}, {"r": BASE}:
        assert static.is_weak(replace(good, **change).sealed)


def test_a_wrong_signature():
    assert staged("schnorrq_sign").without("ls_fourq_scalar_negate") is FaultVerdict.WRONG_SIGNATURE


@pytest.mark.parametrize(
    ("name", "skipped", "verdict"),
    [
        ("fitted", "ls_copy", FaultVerdict.ACCEPTED),  # R stays out of the hash
        ("R = sG", "ls_copy", FaultVerdict.RIGHT),
        ("order added", "ls_fourq_scalar_is_reduced", FaultVerdict.ACCEPTED),
    ],
)
def test_a_crafted_signature_passes_only_the_plain_check(name, skipped, verdict):
    assert staged("schnorrq_verify", name).without(skipped) is verdict
    hardened = staged("schnorrq_verify_hardened", name)
    assert hardened.without(skipped, int(skipped == "ls_copy")).outcome is not Effect.EXPLOITABLE


@pytest.mark.parametrize("form", ["", "_hardened"])
def test_a_blank_key_slot_is_one_fault_from_passing_the_plain_check(form):
    call = staged(f"ed25519_verify{form}", "blank")
    faults = call.planner(arithmetic_of("ed25519_verify")).control[:, TIME:]
    faults = faults[faults[:, 0] > call.calls("ls_ed25519_has_small_order")[0]]
    verdicts = call.case.judge(call.injector, faults[np.argsort(faults[:, 0])])
    assert (FaultVerdict.ACCEPTED in verdicts) == (not form)


def test_a_job_reaches_a_worker_whole():
    for function in "KeyGeneration_SCA_secure", "ed25519_verify_final_hardened":
        cases = ATTACKED[function].cases()
        assert pickle.loads(pickle.dumps(cases)) == cases and " at 0x" not in repr(cases)


def test_names_that_differ_only_in_case_are_told_apart():
    for name in "SchnorrQ_Sign", "schnorrq_sign":
        assert find_fault_target(name).name == name
    assert find_fault_target("ls_schnorrq_sign") is ATTACKED["schnorrq_sign"]
    assert find_fault_target("ECC-mul-sca-secure") is ATTACKED["ecc_mul_SCA_secure"]


def test_every_protected_function_is_a_target():
    marks = "protected", "hardened", "ephemeral", "static", "SCA_secure"
    protected = {name for name in FUNCTIONS if any(mark in name for mark in marks)}
    assert protected == {target.name for target in protected_targets()} and len(protected) == 26


@pytest.mark.parametrize("function", ["x25519_static", "KeyGeneration_SCA_secure"])
def test_a_short_campaign_finds_nothing(function):
    cases = ATTACKED[function].cases()
    finding = run_experiment(Campaign(), function, built(function), cases, 200, seed=0)
    assert not finding.exploitable and finding.verdicts.total() == 200
    assert min(finding.outcomes[x] for x in (Effect.NO_EFFECT, Effect.CRASH)) > 20
