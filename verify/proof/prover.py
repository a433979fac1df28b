"""Gives each kernel of an image its verdict."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from limbsmith.generator.dsl.signature import Kernel
from limbsmith.verify.proof.bits.bitwise import BitProof
from limbsmith.verify.proof.budget import Budget, Exhausted
from limbsmith.verify.proof.execution.image import Subject, counts_of
from limbsmith.verify.proof.execution.run import count_choices, footprint
from limbsmith.verify.proof.execution.values import Inconclusive, Refuted, Unproved
from limbsmith.verify.proof.headings import Headings, check_heading
from limbsmith.verify.proof.tactics.correctness import Proof, Symbolic
from limbsmith.verify.proof.tactics.counterexample import find_counterexample
from limbsmith.verify.proof.tactics.induction import prove_by_induction
from limbsmith.verify.proof.tactics.scalar_proofs import SCALAR_PROOFS
from limbsmith.verify.proof.tactics.wiping import check_registers_cleared, prove_stack_wipe

SECONDS = 120.0  # of work, for one kernel: see budget.py
Status = Literal["proved", "tested", "refuted", "unproved"]  # no kernel is only "tested"


@dataclass(frozen=True)
class Verdict:
    name: str
    status: Status
    detail: str = ""
    inconclusive: bool = False  # it is unproved only because the prover met a limit of its own

    @property
    def passed(self) -> bool:
        return self.status in ("proved", "tested")


# A kernel's verdict if these callees keep their contracts. Each such proof stands alone.
Premised = tuple[Verdict, list[str]]


def failure_verdict(subject: Subject, name: str, failure: Unproved) -> Verdict:
    where = (
        "" if failure.at is None or failure.at < 0 else f"\nat {subject.instruction(failure.at)}"
    )
    status: Status = "refuted" if isinstance(failure, Refuted) else "unproved"
    return Verdict(name, status, f"{failure}{where}", isinstance(failure, Inconclusive))


def given_callees(verdict: Verdict, callees: Iterable[Verdict]) -> Verdict:
    """A proof holds only if those of its callees do. One that shows a fault is named first."""
    failed = sorted((x for x in callees if not x.passed), key=lambda x: x.inconclusive)
    if not failed:
        return verdict
    reason = f"it calls {failed[0].name}, which is {failed[0].status}"
    return Verdict(verdict.name, "unproved", reason, failed[0].inconclusive)


def _run_every_case(proof: Proof) -> None:
    for counts in count_choices(proof.subject, proof.kernel, every=True):
        for inputs in proof.cases(counts):
            (run := Symbolic(proof, inputs)).run()
            proof.expect(run)


class Prover:
    """With `search`, a failed proof is followed by a search for an input that shows the fault.

    With `headings`, each kernel's must state what has been proved.
    """

    def __init__(
        self,
        subject: Subject,
        seconds: float = SECONDS,
        search: bool = True,
        headings: Headings | None = None,
    ) -> None:
        self._headings = headings
        self.subject, self._seconds, self._search = subject, seconds, search
        self.verdicts: dict[str, Verdict] = {}
        self.premised: dict[str, Premised] = {}

    def verdict(self, name: str) -> Verdict:
        if name not in self.verdicts:
            self.verdicts[name] = Verdict(name, "unproved", "it calls itself")
            verdict, callees = self.premised.get(name) or self.on_premise(name)
            self.verdicts[name] = given_callees(verdict, map(self.verdict, callees))
        return self.verdicts[name]

    def on_premise(self, name: str) -> Premised:
        kernel = self.subject.kernels[name]
        try:
            return self._prove(kernel)
        except Unproved as failure:
            return self._explain(kernel, failure), []
        except RecursionError:
            return Verdict(name, "unproved", "its calls or its data nest too deeply", True), []
        except Exhausted as error:
            return Verdict(name, "unproved", str(error), inconclusive=True), []

    def _prove(self, kernel: Kernel) -> Premised:
        subject = self.subject
        choices = count_choices(subject, kernel)
        callees = {x for counts in choices for x in footprint(subject, kernel, counts).callees}
        if kernel.scrub == "registers":
            check_registers_cleared(subject, kernel)
        detail = (
            prove_stack_wipe(subject, kernel) if kernel.wipes_stack else self._prove_values(kernel)
        )
        if self._headings is not None:
            check_heading(subject, kernel, self._headings)
        return Verdict(kernel.name, "proved", detail), sorted(callees)

    def _prove_values(self, kernel: Kernel) -> str:
        """Gives what is to be said beside the verdict."""
        subject, budget = self.subject, Budget(self._seconds)
        if not (specification := subject.specifications.get(kernel.name)):
            raise Inconclusive("it has no specification")
        if specification.equations:
            BitProof(subject, kernel, budget).prove()
        elif kernel.returns and not specification.claim:
            raise Inconclusive("the bit that it returns has no specification")
        else:
            runs = prove_by_induction if specification.iterated else _run_every_case
            SCALAR_PROOFS.get(kernel.name, runs)(proof := Proof(subject, kernel, budget))
            proof.discharge()
        listed = ", ".join(map(str, specification.counts))
        return f"for {counts_of(kernel)[0].name} = {listed}" if listed else specification.proviso

    def _explain(self, kernel: Kernel, failure: Unproved) -> Verdict:
        verdict = failure_verdict(self.subject, kernel.name, failure)
        specification = self.subject.specifications.get(kernel.name)
        if specification and specification.equations:  # its proof has simulated it already
            return verdict
        searches = self._search and verdict.status == "unproved" and failure.at is not None
        with suppress(Exhausted):
            if searches and (example := find_counterexample(self.subject, kernel)):
                return Verdict(kernel.name, "refuted", f"{verdict.detail}\n{example}")
        return verdict
