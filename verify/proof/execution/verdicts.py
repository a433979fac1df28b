"""What is reported of a kernel or a function, and how its callees' verdicts bear on it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from .image import LinkedCode
from .values import Inconclusive, Refuted, Unproved


@dataclass(frozen=True)
class Verdict:
    name: str
    status: Literal["proved", "tested", "refuted", "unproved"]  # no kernel is only "tested"
    detail: str = ""
    inconclusive: bool = False  # it is unproved only because the prover met a limit of its own

    @property
    def passed(self) -> bool:
        return self.status in ("proved", "tested")


# A verdict that holds if the named callees keep their contracts. Any worker can reach it alone.
Premised = tuple[Verdict, list[str]]


def failure_verdict(code: LinkedCode, name: str, failure: Unproved) -> Verdict:
    where = "" if failure.at is None or failure.at < 0 else f"\nat {code.instruction(failure.at)}"
    if isinstance(failure, Refuted):
        return Verdict(name, "refuted", f"{failure}{where}")
    return Verdict(name, "unproved", f"{failure}{where}", isinstance(failure, Inconclusive))


def given_callees(verdict: Verdict, callees: Iterable[Verdict]) -> Verdict:
    """A proof holds only if those of its callees do. One that shows a fault is named first."""
    failed = sorted((x for x in callees if not x.passed), key=lambda x: x.inconclusive)
    if not failed:
        return verdict
    reason = f"it calls {failed[0].name}, which is {failed[0].status}"
    return Verdict(verdict.name, "unproved", reason, failed[0].inconclusive)
