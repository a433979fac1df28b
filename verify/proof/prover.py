"""Gives each kernel of an image its verdict."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from generator.dsl.signature import Kernel
from verify.proof.bitwise import BitProof
from verify.proof.budget import Budget, Exhausted
from verify.proof.correctness import Proof, Symbolic
from verify.proof.counterexample import find_counterexample
from verify.proof.execution import count_choices, footprint
from verify.proof.induction import prove_by_induction
from verify.proof.scalar_proofs import SCALAR_PROOFS
from verify.proof.subject import Subject, counts_of
from verify.proof.values import Refuted, Unproved
from verify.proof.wiping import check_registers_cleared, is_burn, prove_burn

SECONDS = 120.0  # of CPU time, for one kernel
Status = Literal["proved", "tested", "refuted", "unproved"]  # no kernel is only "tested"


@dataclass(frozen=True)
class Verdict:
    name: str
    status: Status
    detail: str = ""
    timed_out: bool = False

    @property
    def passed(self) -> bool:
        return self.status in ("proved", "tested")


# A kernel's verdict if these callees keep their contracts. Each such proof stands alone.
Premised = tuple[Verdict, list[str]]


def failure_verdict(subject: Subject, name: str, failure: Unproved) -> Verdict:
    where = (
        "" if failure.at is None or failure.at < 0 else f"\nat {subject.instruction(failure.at)}"
    )
    return Verdict(
        name, "refuted" if isinstance(failure, Refuted) else "unproved", f"{failure}{where}"
    )


def _run_every_case(proof: Proof) -> None:
    for counts in count_choices(proof.subject, proof.kernel, every=True):
        for inputs in proof.cases(counts):
            (run := Symbolic(proof, inputs)).run()
            proof.expect(run)


class Prover:
    """With `search`, a failed proof is followed by a search for an input that shows the fault."""

    def __init__(self, subject: Subject, seconds: float = SECONDS, search: bool = True) -> None:
        self.subject, self._seconds, self._search = subject, seconds, search
        self.verdicts: dict[str, Verdict] = {}
        self.premised: dict[str, Premised] = {}

    def verdict(self, name: str) -> Verdict:
        if name not in self.verdicts:
            self.verdicts[name] = Verdict(name, "unproved", "it calls itself")
            verdict, callees = self.premised.get(name) or self.on_premise(name)
            for callee in map(self.verdict, callees):
                if not callee.passed:
                    reason = f"it calls {callee.name}, which is {callee.status}"
                    verdict = Verdict(name, "unproved", reason)
                    break
            self.verdicts[name] = verdict
        return self.verdicts[name]

    def on_premise(self, name: str) -> Premised:
        kernel = self.subject.kernels[name]
        try:
            return self._prove(kernel)
        except Unproved as failure:
            return self._explain(kernel, failure), []
        except RecursionError:
            return Verdict(name, "unproved", "its calls or its data nest too deeply"), []
        except Exhausted as error:
            return Verdict(name, "unproved", str(error), timed_out=True), []

    def _prove(self, kernel: Kernel) -> Premised:
        subject = self.subject
        choices = count_choices(subject, kernel)
        callees = {x for counts in choices for x in footprint(subject, kernel, counts).callees}
        if kernel.scrub == "registers":
            check_registers_cleared(subject, kernel)
        detail = prove_burn(subject, kernel) if is_burn(kernel) else self._prove_values(kernel)
        return Verdict(kernel.name, "proved", detail), sorted(callees)

    def _prove_values(self, kernel: Kernel) -> str:
        """Gives what is to be said beside the verdict."""
        subject, budget = self.subject, Budget(self._seconds)
        if not (specification := subject.specifications.get(kernel.name)):
            raise Unproved("it has no specification")
        if specification.equations:
            BitProof(subject, kernel, budget).prove()
        elif kernel.returns and not specification.claim:
            raise Unproved("the bit that it returns has no specification")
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
        if searches and (example := find_counterexample(self.subject, kernel)):
            return Verdict(kernel.name, "refuted", f"{verdict.detail}\n{example}")
        return verdict
