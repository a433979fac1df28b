"""`limbsmith fault`: its shortcuts, a planted flaw for each verdict, and its report."""

import csv
import json
import sys
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
from support import M4, MEMOS, library

from generator.targets import TARGETS
from limbsmith import cli, faults
from limbsmith.folder import write_folder
from limbsmith.generating import Request
from verify.errors import Fault
from verify.lab.campaign import Campaign, seeded
from verify.lab.cores import Stop
from verify.lab.faults import keys
from verify.lab.faults.keyed import Keyed
from verify.lab.faults.laboratory import Laboratory
from verify.lab.faults.model import Injection, Kind, Outcome, Verdict
from verify.lab.faults.plan import AT, make_plan
from verify.lab.faults.rig import Rig
from verify.lab.faults.subjects import SUBJECTS
from verify.oracle import fourq, fourq_protected, x25519_protected
from verify.toolchain import Objects

SK = bytes(range(101, 133))


@cache
def laboratory(features, caller=""):
    return Laboratory(library(M4, features=features), caller=caller)


class Staged:
    """A scene on its image, with its clean path."""

    def __init__(self, image, scene):
        self.image, self.scene, self.rig = image, scene, Rig(image)
        self.start = scene.enter(self.rig, "ls")
        self.path = self.rig.core.path()

    def calls(self, function):
        """The times of the instructions that call it."""
        return (np.flatnonzero(self.path == self.image.symbols[function]) - 1).tolist()

    def without(self, function, which=0):
        return self.judge(Injection(self.calls(function)[which], Kind.SKIP, 1, 0))

    def judge(self, injection):
        return self.scene.judge(self.rig, "ls", [injection])[0]


def staged(function, name=""):
    subject = SUBJECTS[function]
    scene = next(x for x in subject.scenes(function, 0) if name in x.name)
    return Staged(laboratory(subject.features, subject.caller).image(scene), scene)


def test_lockstep_and_rejoining_give_what_plain_runs_give():
    call = staged("x25519_ephemeral")
    rig, limit = call.rig, len(call.path) + 5000
    rows = make_plan(call.image, [call.path], [1], (), 3000, seeded(1)).rows
    rows = rows[rows[:, AT] > len(call.path) - 60_000][::3].tolist()
    injections = [Injection(*row[1:]) for row in rows]
    start = rig.alone(call.start, injections[0].at).state
    clean, ends = rig.alone(start, limit), rig.inject(start, injections, limit)
    for injection, end in zip(injections, ends, strict=True):
        plain, quick = rig.strike(start, injection, limit), end or clean
        assert plain.stop is quick.stop and np.array_equal(plain.state, quick.state), injection
    stops = Counter(end and end.stop for end in ends)
    assert min(stops[None], stops[Stop.RETURNED], stops[Stop.BAD_ACCESS]) > 10


def test_the_plan_has_each_instruction_first_and_last_and_no_fault_twice():
    call = staged("x25519")
    kernels = {name for _, name in call.image.functions} - {"ls_x25519"}
    plan = make_plan(call.image, [call.path], [1], kernels, 15_000, seeded(0))
    first = np.unique(call.path, return_index=True)[1]
    last = len(call.path) - 1 - np.unique(call.path[::-1], return_index=True)[1]
    assert {*first, *last} <= {*plan.rows[:, AT]} and len(first) == plan.instructions
    assert len(np.unique(plan.rows, axis=0)) == 15_000 and plan.control[0] == plan.control[1]
    assert (plan.addresses == call.path[plan.rows[:, AT]]).all()
    assert {x for _, _, kind, x, _ in plan.rows.tolist() if kind == Kind.ZERO} == {*range(15)}


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [(1, Verdict.FEW_BITS), (128, Verdict.FEW_BITS), (129, Verdict.STILL_SECRET)],
)
def test_aborting_the_plain_ladder(steps, verdict):
    """The branch back is the last instruction before the path leaves the one of the last pass."""
    call = staged("x25519")
    calls = call.calls("ls_x25519_step")
    taken, last = (call.path[at:][: calls[1] - calls[0]] for at in (calls[steps - 1], calls[-1]))
    branch = calls[steps - 1] + int(np.argmax(taken != last)) - 1
    assert call.judge(Injection(branch, Kind.SKIP, 1, 0)) is verdict


# A key object is a mask and the masked secret. Each byte x of the secret gives 3(x + 8) + 1
# in the result. Each function is a step that a fault can skip.
TOY = """#include <stddef.h>
#include <stdint.h>
#define STEP __attribute__((noinline)) void
#define EACH for (int i = 0; i < 32; i++)
typedef volatile uint8_t byte;
STEP remask(byte *half, byte *by) { EACH half[i] ^= by[i]; }
STEP copy(byte *to, byte *from) { EACH to[i] = from[i]; }
STEP add(byte *x) { EACH x[i] += 1; }
STEP triple(byte *x) { EACH x[i] *= 3; }
STEP slow(byte *x) { for (int n = 0; n < 8; n++) add(x); }
STEP good(byte *status) { *status = 0; }
int ls_toy(byte *out, byte *key, byte *peer, int (*rng)(void *, byte *, size_t), void *context)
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
"""


@dataclass(frozen=True)
class ToyKey(keys.Bare):
    masked = slice(0, 32), slice(32, 64)

    def make(self, sk, masks):
        mask = seeded(masks).bytes(32)
        return mask + bytes(x ^ y for x, y in zip(sk, mask, strict=True))

    def material(self, sk):
        return [sk, bytes((x + 9) % 256 for x in sk)]


@cache
def toy():
    right = bytes((3 * (x + 8) + 1) % 256 for x in SK)
    scene = Keyed("a toy", 1, "toy", ToyKey(), SK, bytes(32), right, 0)
    return Staged(Objects(TARGETS[M4], {"toy.c": TOY}).link(), scene)


@pytest.mark.parametrize(
    ("skipped", "which", "verdict"),
    [
        ("good", 0, Verdict.ERROR),
        ("add", 0, Verdict.STILL_SECRET),
        ("slow", 0, Verdict.CUT_SHORT),
        ("triple", 0, Verdict.KEY_SHOWN),
        ("copy", 3, Verdict.CONSTANT),
        ("remask", 1, Verdict.NEXT_CALL),
    ],
)
def test_a_planted_flaw_gets_its_verdict(skipped, which, verdict):
    assert toy().without(skipped, which) is verdict


def test_a_draw_of_no_bytes_unblinds_the_key_and_a_wild_pointer_crashes():
    call = toy()
    code = call.image.flash, call.image.target.flash.start
    draw = next(n for n, at in enumerate(call.path.tolist()) if code[0][at - code[1] + 1] == 0x47)
    assert call.judge(Injection(draw, Kind.ZERO, 2, 0)) is Verdict.UNBLINDED
    assert call.judge(Injection(draw, Kind.RANDOM, 1, 0x5000_0000)) is Verdict.EXCEPTION
    assert call.judge(Injection(len(call.path) - 1, Kind.ZERO, 1, 0)) is Verdict.RIGHT


def test_a_call_that_is_wrong_with_no_fault_stops_the_campaign():
    with pytest.raises(Fault, match="wrong with no fault"):
        replace(toy().scene, right=bytes(32)).judge(toy().rig, "ls", [])


def test_masks_that_can_be_guessed():
    shares, static = keys.FourQShares(), keys.StaticKey()
    assert not shares.is_weak(shares.make(SK, 0)) and not static.is_weak(static.make(SK, 0))
    share, point = 2**200, fourq.multiply(2**20, fourq.G)
    for masks in (0, point), (share, fourq.NEUTRAL), (share, fourq.multiply(6, fourq.G)):
        assert shares.is_weak(fourq_protected.key_object(2**240, *masks))
    good = x25519_protected.Contents.of(static.make(SK, 0))
    for change in {"factor": 1}, {"r": (0, 0)}, {"r": x25519_protected.BASE}:
        assert static.is_weak(replace(good, **change).sealed)


def test_a_wrong_signature():
    assert staged("schnorrq_sign").without("ls_fourq_scalar_negate") is Verdict.WRONG_SIGNATURE


@pytest.mark.parametrize(
    ("name", "skipped", "verdict"),
    [
        ("fitted", "ls_copy", Verdict.ACCEPTED),  # R stays out of the hash
        ("R = sG", "ls_copy", Verdict.RIGHT),
        ("order added", "ls_fourq_scalar_is_reduced", Verdict.ACCEPTED),
    ],
)
def test_a_crafted_signature_passes_only_the_plain_check(name, skipped, verdict):
    assert staged("schnorrq_verify", name).without(skipped) is verdict
    assert staged("schnorrq_verify_hardened", name).without(skipped) is Verdict.RIGHT


@pytest.mark.parametrize("form", ["", "_hardened"])
def test_a_stray_copy_of_r_over_the_key(form):
    """Under the neutral key this signature is good. The skips are at the start of each copy."""
    call = staged(f"ed25519_verify{form}", "neutral")
    times = sorted({at + n for at in call.calls("ls_copy")[:2] for n in range(12)})
    skips = [Injection(at, Kind.SKIP, n, 0) for at in times for n in (1, 2, 3)]
    assert (Verdict.ACCEPTED in call.scene.judge(call.rig, "ls", skips)) == (not form)


@pytest.mark.parametrize("function", ["x25519_static", "schnorrq_verify_final_hardened"])
def test_a_short_campaign_finds_nothing(function):
    subject = SUBJECTS[function]
    finding = laboratory(subject.features, subject.caller).run(Campaign(), subject, 200)
    assert finding.as_expected and sum(finding.outcomes.values()) == 200
    assert min(finding.outcomes[x] for x in (Outcome.NO_EFFECT, Outcome.CRASH)) > 20


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["limbsmith", "fault", "--jobs", "1", *arguments])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code, "".join(capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    make = Request.library
    monkeypatch.setattr(Request, "library", lambda request, *_: make(request, MEMOS[M4]))
    monkeypatch.setattr(
        faults,
        "Laboratory",
        lambda made, _, caller, flags: laboratory(",".join(made.settings.features), caller),
    )
    return run


def test_the_report_names_each_exploitable_fault(command, tmp_path):
    status, printed = command("ls_schnorrq_sign", "--injections", "100")
    assert status == 0 and "ls_schnorrq_sign (control)" in printed and "simulated" in printed
    folder = tmp_path / "faults"
    [result] = json.loads((folder / "faults.json").read_text())["subjects"]
    rows = list(csv.DictReader((folder / "schnorrq_sign.csv").read_text("utf-8").splitlines()))
    assert len(rows) == result["outcomes"]["exploitable"] > 0
    for row in rows:
        name, number = row["line"].split(":")
        line = (folder / "schnorrq_sign" / name).read_text("utf-8").split("\n")[int(number) - 1]
        assert row["statement"] == line.strip() or row["instruction"] == " ".join(line.split())
    assert f"`{rows[0]['function']}`" in (folder / "report.md").read_text("utf-8")
    assert not list(folder.glob("checkpoint*"))


def test_a_flaw_fails_the_command_and_so_does_a_silent_control(command, monkeypatch):
    names = "schnorrq_sign", "schnorrq_protected_sign", "fourq_protected_ecdh"
    plain, sound, other = map(SUBJECTS.get, names)
    monkeypatch.setattr("limbsmith.commands.fault.CONTROL_INJECTIONS", 16)
    monkeypatch.setitem(SUBJECTS, plain.function, replace(plain, control=sound.function))
    monkeypatch.setitem(SUBJECTS, sound.function, replace(sound, control=""))
    monkeypatch.setitem(SUBJECTS, other.function, replace(other, control=sound.function))
    status, printed = command(plain.function, other.function, "--injections", "16")
    assert status == 1 and "0 as expected, 3 not" in printed and ": a wrong signature" in printed
    assert "its control finds nothing" in printed


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["x25519_statik"], "did you mean x25519_static"),
        (["--target", "atmega2560"], "only on cortex-m4"),
        (["--target", "portable"], "only on cortex-m4"),
        (["--injections", "0"], "Error"),
        (["--set", "profile=huge"], "profile"),
        (["--out", "library"], "something other than a fault report"),
    ],
)
def test_bad_input(command, tmp_path, arguments, complaint):
    write_folder(tmp_path / "library", {"report.md": "of a library"})
    status, printed = command(*arguments)
    assert status == 2 and complaint in printed
