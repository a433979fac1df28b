"""A proof is stopped by its budget of work, or by the user, and never by the clock."""

import os
import signal
import subprocess
import sys
import threading

import psutil
import pytest

from limbsmith.verify.harness.workers import spread
from limbsmith.verify.proof.execution.budget import Budget, Exhausted
from limbsmith.verify.proof.mutants import code_of
from limbsmith.verify.proof.prover import Prover
from tests.support.libraries import M4, firmware
from tests.support.proofs import factorise


def test_z3_stops_when_the_budget_is_spent():
    with pytest.raises(Exhausted, match=r"no proof within 0\.05 seconds"):
        factorise(0.05)


def test_a_proof_costs_the_same_whatever_came_before_it(monkeypatch):
    costs, spend = [], Budget.spend
    monkeypatch.setattr(Budget, "spend", lambda *x: costs[-1].append(x[1:]) or spend(*x))
    for name in "fourq_encode", "fourq_shared_secret", "fourq_encode":
        costs.append([])
        assert Prover(code_of(firmware(M4))).on_premise(name)[0].passed
    assert costs[0] == costs[2] != costs[1]
    seconds = sum(count * price for count, price in costs[0]) / 1e6
    enough, scant = (Prover(code_of(firmware(M4)), seconds * x) for x in (1.001, 0.999))
    assert enough.on_premise("fourq_encode")[0].passed
    assert scant.on_premise("fourq_encode")[0].inconclusive


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_inside_z3_stops_the_proof_and_its_workers(jobs):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    others = psutil.Process().children()

    def press():
        for worker in set(psutil.Process().children()) - set(others):
            os.kill(worker.pid, signal.SIGINT)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Timer(0.5, press).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            list(spread(factorise, [600] * 4, jobs))
    finally:
        signal.signal(signal.SIGINT, before)
    assert psutil.Process().children() == others


@pytest.mark.slow
def test_a_killed_worker_gives_a_message():
    command = [sys.executable, "-m", "limbsmith", "prove", "--target", M4, "--jobs", "2"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
        next(line for line in run.stdout if line.startswith("  proved"))
        run.children()[0].kill()
        output = run.communicate()[0]
    assert run.returncode and "a worker process was killed" in output and "--jobs" in output
    assert "Traceback" not in output
