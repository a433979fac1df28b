"""A proof is stopped by its budget of work, or by the user, and never by the clock."""

import multiprocessing
import os
import signal
import threading
import time

import pytest
import z3
from limbsmith.verify.errors import ToolError
from limbsmith.verify.proof.algebra.solver import Solver
from limbsmith.verify.proof.execution.budget import Budget, Exhausted
from limbsmith.verify.proof.mutants import code_of
from limbsmith.verify.proof.prover import Prover
from limbsmith.verify.proof.spreading import spread

from tests.support.libraries import M4, firmware


def factorise(seconds):
    """Z3 would take years."""
    x, y = z3.BitVecs("x y", 128)
    solver = Solver(Budget(seconds))
    solver.add(x * y == 2**127 - 1, x >> 64 == 0, y >> 64 == 0)
    return solver.allows()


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
    others = multiprocessing.active_children()

    def press():
        for worker in set(multiprocessing.active_children()) - set(others):
            os.kill(worker.pid, signal.SIGINT)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Timer(0.5, press).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            list(spread(factorise, [600] * 4, jobs))
    finally:
        signal.signal(signal.SIGINT, before)
    assert multiprocessing.active_children() == others


def test_a_killed_worker_gives_a_message():
    def work(item):
        return time.sleep(600) if item else os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(ToolError, match="a worker process was killed"):
        list(spread(work, [1, 0, 1], 2))
