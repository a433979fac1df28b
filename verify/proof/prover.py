"""Gives each kernel of an image its verdict."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from generator.dsl.signature import Kernel
from verify.proof.bitwise import BitProof
from verify.proof.bounds import Deadline
from verify.proof.correctness import Proof, Symbolic
from verify.proof.counterexample import find_counterexample
from verify.proof.execution import count_choices, footprint
from verify.proof.induction import prove_by_induction
from verify.proof.scalar_proofs import SCALAR_PROOFS
from verify.proof.specifications import outside_scope
from verify.proof.subject import Subject, counts_of
from verify.proof.values import Refuted, Unproved
from verify.proof.wiping import check_registers_cleared, is_burn, prove_burn

SECONDS = 120.0  # of CPU time, for one kernel
Status = Literal["proved", "tested", "refuted", "unproved"]


@dataclass(frozen=True)
class Verdict:
    name: str
    status: Status
    detail: str = ""
    timed_out: bool = False

    @property
    def passed(self) -> bool:
        return self.status in ("proved", "tested")


def failure_verdict(subject: Subject, name: str, failure: Unproved) -> Verdict:
    where = (
        "" if failure.at is None or failure.at < 0 else f"\nat {subject.instruction(failure.at)}"
    )
    return Verdict(
        name, "refuted" if isinstance(failure, Refuted) else "unproved", f"{failure}{where}"
    )


class Prover:
    """With `search`, a failed proof is followed by a search for an input that shows the fault."""

    def __init__(self, subject: Subject, seconds: float = SECONDS, search: bool = True) -> None:
        self.subject, self._seconds, self._search = subject, seconds, search
        self.verdicts: dict[str, Verdict] = {}

    def verdict(self, name: str) -> Verdict:
        if name not in self.verdicts:
            self.verdicts[name] = Verdict(name, "unproved", "it calls itself")
            kernel = self.subject.kernels[name]
            try:
                self.verdicts[name] = self._prove(kernel)
            except Unproved as failure:
                self.verdicts[name] = self._explain(kernel, failure)
            except RecursionError:
                self.verdicts[name] = Verdict(
                    name, "unproved", "its calls or its data nest too deeply"
                )
            except TimeoutError as error:
                self.verdicts[name] = Verdict(name, "unproved", str(error), timed_out=True)
        return self.verdicts[name]

    def _prove(self, kernel: Kernel) -> Verdict:
        subject, name = self.subject, kernel.name
        if subject.is_part(kernel):
            return self._prove_part(kernel)
        specification, outside = subject.specifications.get(name), outside_scope(name)
        choices = count_choices(subject, kernel)
        callees = {x for counts in choices for x in footprint(subject, kernel, counts).callees}
        if kernel.scrub == "registers":
            check_registers_cleared(subject, kernel)
            if is_burn(kernel):
                return Verdict(name, "proved", prove_burn(subject, kernel))
        if specification and specification.equations:
            BitProof(subject, kernel, Deadline(self._seconds)).prove()
        elif specification:
            proof = Proof(subject, kernel, Deadline(self._seconds))
            if specification.iterated:
                prove_by_induction(proof)
            elif name in SCALAR_PROOFS:
                SCALAR_PROOFS[name](proof)
            else:
                for counts in count_choices(subject, kernel, every=True):
                    for inputs in proof.cases(counts):
                        (run := Symbolic(proof, inputs)).run()
                        proof.expect(run)
            proof.discharge()
        for callee in sorted(callees):
            if not subject.is_part(subject.kernels[callee]) and not self.verdict(callee).passed:
                raise Unproved(f"it calls {callee}, which is {self.verdict(callee).status}")
        untold = [callee for callee in sorted(callees) if self._is_only_tested(callee)]
        if untold and specification and specification.equations:  # those speak of its result
            return Verdict(name, "tested", f"it is right if {untold[0]} is")
        if specification and specification.gives_values:
            if kernel.returns and not (specification.claim or specification.equations):
                raise Unproved("the bit that it returns has no specification")
            listed = ", ".join(map(str, specification.counts))
            return Verdict(
                name,
                "proved",
                f"for {counts_of(kernel)[0].name} = {listed}" if listed else specification.proviso,
            )
        if not outside:
            raise Unproved("it has no specification")
        return Verdict(name, "tested", outside + "; its bounds are proved" * bool(specification))

    def _is_only_tested(self, name: str) -> bool:
        subject = self.subject
        return not subject.is_part(subject.kernels[name]) and self.verdict(name).status == "tested"

    def _prove_part(self, kernel: Kernel) -> Verdict:
        subject = self.subject
        whole = [x for x in subject.entries.values() if not subject.is_part(x)]
        verdicts = {x.name: self.verdict(x.name) for x in whole}
        found = subject.footprints.items()
        callers = sorted({name for (name, _), x in found if kernel.name in x.callees})
        if not callers:
            raise Unproved("it has no specification, and no caller that has been proved")
        for caller in callers:
            if not verdicts[caller].passed:
                raise Unproved(
                    f"it has no specification, and {caller} is {verdicts[caller].status}"
                )
        proved = [caller for caller in callers if verdicts[caller].status == "proved"]
        if not proved:
            raise Unproved("it has no specification, and nor have its callers")
        return Verdict(kernel.name, "proved", f"within {', '.join(proved)}")

    def _explain(self, kernel: Kernel, failure: Unproved) -> Verdict:
        verdict = failure_verdict(self.subject, kernel.name, failure)
        specification = self.subject.specifications.get(kernel.name)
        if specification and specification.equations:  # its proof has simulated it already
            return verdict
        searches = self._search and verdict.status == "unproved" and failure.at is not None
        if searches and (example := find_counterexample(self.subject, kernel)):
            return Verdict(kernel.name, "refuted", f"{verdict.detail}\n{example}")
        return verdict
