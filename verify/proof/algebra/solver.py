"""Z3, with its work charged to a proof's budget, and with Ctrl-C able to stop it."""

from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import z3

from ..execution.budget import FORMULA, Z3_UNIT, Budget, Exhausted
from ..execution.interrupts import stop_if_interrupted

Term = Any  # of Z3
_POLL_SECONDS = 0.05  # how often a wait for Z3 looks for Ctrl-C


class Solver:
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
