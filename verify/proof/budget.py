"""What a proof may spend, counted in work, so that no verdict depends on the machine or its load.

No clock is read here. Each kind of step has a fixed price, which is about the microseconds that it
takes on a 2 GHz core.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor, wait
from functools import cached_property

import z3
from limbsmith.verify.proof.algebra.facts import Term
from limbsmith.verify.proof.interrupts import stop_if_interrupted

INSTRUCTION = 10  # run on linear forms
BIT_INSTRUCTION = 80  # run on the words of a circuit
TERM = 4  # of a polynomial, added or multiplied
SUM = 10_000  # of a specification, matched with a circuit's adders
FORMULA = 200  # handed to Z3
Z3_UNIT = 1  # of Z3's own count of its work
_MAX_RLIMIT = 2**31 - 1
_POLL_SECONDS = 0.05  # how often a wait for Z3 looks for Ctrl-C


class Exhausted(Exception):
    """The budget is spent, or Z3 has given up. That shows nothing about the code."""


class Budget:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._left = seconds, seconds * 1e6

    def spend(self, count: int, price: float) -> None:
        stop_if_interrupted()
        self._left -= count * price
        if not self._left > 0:
            raise self.exhausted()

    def exhausted(self) -> Exhausted:
        return Exhausted(f"no proof within {self._seconds:g} seconds' worth of work")

    @property
    def rlimit(self) -> int:
        """What is left, in Z3's units, and one more."""
        return int(min(self._left / Z3_UNIT + 1, _MAX_RLIMIT))

    @cached_property
    def context(self) -> z3.Context:
        """Z3's search depends on all that a context has seen, so each proof has a new one."""
        return z3.Context()


class Solver:
    """Z3, whose work is charged to a budget."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self._solver = budget, z3.SimpleSolver(budget.context)
        self._solver.set(ctrl_c=False)  # or Z3 takes the signal, and may answer as if it had not

    def add(self, *facts: Term) -> None:
        self._budget.spend(len(facts), FORMULA)
        self._solver.add(*map(self._own, facts))

    def allows(self, *assumptions: Term) -> bool:
        """Whether these can be true along with its facts."""
        self._budget.spend(1 + len(assumptions), FORMULA)
        self._solver.set(rlimit=self._budget.rlimit)
        before = self._work()
        answer = self._check([*map(self._own, assumptions)])
        self._budget.spend((self._work() - before) % 2**32, Z3_UNIT)
        if answer == z3.unknown:
            raise Exhausted(f"Z3 gave no answer: {self._solver.reason_unknown()}")
        return bool(answer == z3.sat)

    def value(self, term: Term) -> int:
        """In the example that the last `allows` found."""
        return int(self._solver.model().eval(self._own(term), model_completion=True).as_long())

    def _own(self, term: Term) -> Term:
        return (z3.BoolVal(term) if isinstance(term, bool) else term).translate(self._solver.ctx)

    def _work(self) -> int:
        counts = self._solver.statistics()
        return int(counts.get_key_value("rlimit count")) if "rlimit count" in counts.keys() else 0  # noqa: SIM118

    def _check(self, assumptions: list[Term]) -> object:
        """On a thread of its own, since Python handles no signal while it is inside Z3."""
        with ThreadPoolExecutor(1) as thread:
            answer = thread.submit(self._solver.check, *assumptions)
            try:
                while not wait([answer], _POLL_SECONDS).done:
                    stop_if_interrupted()
            finally:
                while not answer.done():
                    self._solver.ctx.interrupt()
                    wait([answer], _POLL_SECONDS)
        return answer.result()
