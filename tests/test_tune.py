"""The tuner and `explain`. A small prime keeps each search short."""

import multiprocessing
import re
import signal
import subprocess
import sys

import pytest
from in_process import limbsmith
from support import FR5969, ISAS, M4, firmware, library, schedule_file

from generator.errors import InputError
from limbsmith import tune as tuner
from limbsmith.bench import run_operation
from limbsmith.explain import explain
from limbsmith.generating import Request
from limbsmith.search import Goal
from limbsmith.tune import Limits, tune
from verify.errors import Fault
from verify.firmware import Firmware
from verify.kernel_checks import check_kernel

PRIME = "2^130-5"


@pytest.fixture
def slow(tmp_path):
    """A request whose schedule leaves much to gain."""
    path = schedule_file(tmp_path, M4, '[kernel.field_mul]\nmultiply = "karatsuba-2"')
    return Request(M4, {"schedule": path}, prime=PRIME)


def run(request, out, kernel="field_mul", seed=1, **limits):
    return tune(request, kernel, out, Limits(**{"steps": 64} | limits), seed, lambda *_: None)


def test_a_winner_is_faster_in_the_emulator(slow, tmp_path):
    outcome = run(slow, tmp_path / "a.toml")
    tuned = Firmware(library(M4, PRIME, schedule=tmp_path / "a.toml"))
    assert run_operation(tuned, "field_mul").cycles == outcome.after.cycles < outcome.before.cycles


def test_a_run_repeats_exactly_on_any_number_of_cores(slow, tmp_path, monkeypatch):
    monkeypatch.setattr(tuner, "_verify", lambda *_: None)  # it has no say in what is written
    run(slow, tmp_path / "a.toml", kernel=None)
    monkeypatch.setattr(multiprocessing, "cpu_count", lambda: 1)
    run(slow, tmp_path / "b.toml", kernel=None)
    run(slow, tmp_path / "c.toml", kernel=None, seed=2)
    a, b, c = ((tmp_path / f"{name}.toml").read_text() for name in "abc")
    assert a == b != c


def test_a_better_schedule_is_never_replaced(slow, tmp_path):
    out = tmp_path / "a.toml"
    assert run(slow, out).written
    kept = out.read_text()
    assert not run(slow, out, steps=1).written
    assert out.read_text() == kept


def test_what_was_found_for_another_kernel_stays(slow, tmp_path):
    run(slow, out := tmp_path / "a.toml", steps=1)
    table = out.read_text().partition("\n\n")[2]
    assert run(Request(M4, prime=PRIME), out, "field_add", steps=1).written
    assert table.startswith("[kernel.field_mul]") and table in out.read_text()


def test_another_chips_schedule_is_refused_before_the_search(slow, tmp_path, monkeypatch):
    run(slow, out := tmp_path / "a.toml", steps=1)
    monkeypatch.delattr(tuner, "Search")
    with pytest.raises(InputError, match="choose another --out"):
        run(Request(FR5969, prime="2^89-1"), out)


@pytest.mark.parametrize("tuned_first", [True, False])
def test_a_file_that_is_not_the_tuners_is_left_alone(slow, tmp_path, tuned_first):
    out = tmp_path / "a.toml"
    if tuned_first:
        run(slow, out, steps=1)
    out.write_text(theirs := (out.read_text() if tuned_first else "") + "# mine\n")
    with pytest.raises(InputError, match="not written by limbsmith tune"):
        run(slow, out)
    assert out.read_text() == theirs


def test_a_flash_limit_is_kept_or_reported(slow, tmp_path):
    limit = slow.library().assembly_size - 100
    run(slow, out := tmp_path / "a.toml", kernel=None, steps=160, flash=limit)
    assert library(M4, PRIME, schedule=out).assembly_size <= limit
    with pytest.raises(Fault, match="within the limits"):
        run(slow, tmp_path / "b.toml", flash=100)
    assert not (tmp_path / "b.toml").exists()


def test_a_winner_that_fails_its_checks_is_not_written(slow, tmp_path, monkeypatch):
    monkeypatch.setattr(tuner, "run_checks", lambda *_: [("field_mul", Fault("planted"))])
    with pytest.raises(Fault, match="planted"):
        run(slow, tmp_path / "a.toml")
    assert not (tmp_path / "a.toml").exists()


def test_an_interrupt_keeps_the_best_so_far(slow, tmp_path):
    options = f"--target {M4} --prime {PRIME} --seconds 600 --out {tmp_path / 'a.toml'}".split()
    command = [sys.executable, "-m", "limbsmith", "tune", *options]
    with subprocess.Popen(
        [*command, "--set", f"schedule={slow.settings['schedule']}"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        for line in process.stderr:
            if int(re.match(r"step (\d+): ", line)[1]) >= 64:
                process.send_signal(signal.SIGINT)
                break
        said, errors = process.communicate()
    assert process.returncode == 0 and "Traceback" not in errors
    before, after = (
        int(n.replace(",", "")) for n in re.search(r"(\S+) → (\S+) cycles", said).groups()
    )
    assert after < before and (tmp_path / "a.toml").exists()


def test_the_workload_accounts_for_the_emulators_cycles():
    built = firmware(M4)
    measured = sum(run_operation(built, f"fourq_{name}").cycles for name in ("ecdh", "public_key"))
    goal = Goal(tuner._workload(built, None), 10**6, 10**6)
    assert 0.98 * measured < goal.judge(built.library).cycles < measured  # the rest is the C's


def test_any_order_of_a_formulas_steps_is_right(tmp_path):
    tables = "[default]\norder = [14, 5, 12, 9, 40]\nswap = [1, 2, 7, 10, 11, 12, 13]\ncall = []"
    tables += '\n[kernel.fourq_add_affine]\ncall = ["mul", "add"]'
    made = library(M4, profile="small", schedule=schedule_file(tmp_path, M4, tables))
    steps = re.findall(r"step (\d+)", "\n".join(made.listings["fourq_double"].lines))
    assert steps[0] == "5"
    built = Firmware(made)
    for name in "fourq_double", "fourq_add", "fourq_add_affine":
        check_kernel(built, name, examples=10)


@pytest.mark.parametrize("target", ISAS)
def test_explain_accounts_for_every_cycle(target):
    made = library(target)
    for name, function in made.functions.items():
        found = explain(made, name)
        assert found.lower_bound <= sum(found.cycles.values()) == function.cycles(), name
        assert 0 < max(line.live for line in found.lines) <= found.registers
    product = explain(made, "fp_mul")
    assert product.cycles["multiplies"] >= 16 and product.cycles["callees"] == 0
    assert product.lower_bound > made.functions["fp_mul"].cycles() / 3


def test_explain_profiles_a_whole_operation():
    done = limbsmith("explain", "--target", M4, "ls_fourq_ecdh")
    assert re.search(rf"total +{run_operation(firmware(M4), 'fourq_ecdh').cycles:,}", done.stdout)
    assert done.stdout.index("ls_fourq_add ") < done.stdout.index("ls_fourq_decode")
    wrong = limbsmith("explain", "--target", M4, "--prime", PRIME, "field_mull")
    assert wrong.returncode == 2 and "did you mean field_mul" in wrong.stderr
