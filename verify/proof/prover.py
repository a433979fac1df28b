"""Gives each kernel of an image its verdict."""

from limbsmith.generator.dsl.signature import Kernel
from .execution.budget import Budget, Exhausted
from .execution.image import LinkedCode, counts_of
from .execution.run import count_choices, footprint
from .execution.values import Inconclusive, Unproved
from .execution.verdicts import Premised, Verdict, failure_verdict, given_callees
from .headings import Headings, check_heading
from .tactics.choice import prove_specification
from .tactics.counterexample import find_counterexample
from .tactics.wiping import check_registers_cleared, prove_stack_wipe

SECONDS = 120.0  # of work, for one kernel: see execution/budget.py


class Prover:
    """With `search`, a failed proof is followed by a search for an input that shows the fault.

    With `headings`, each kernel's heading must state what has been proved.
    """

    def __init__(
        self,
        code: LinkedCode,
        seconds: float = SECONDS,
        search: bool = True,
        headings: Headings | None = None,
    ) -> None:
        self.code, self._seconds, self._search, self._headings = code, seconds, search, headings
        self.verdicts: dict[str, Verdict] = {}
        self.premised: dict[str, Premised] = {}

    def verdict(self, name: str) -> Verdict:
        if name not in self.verdicts:
            self.verdicts[name] = Verdict(name, "unproved", "it calls itself")
            verdict, callees = self.premised.get(name) or self.on_premise(name)
            self.verdicts[name] = given_callees(verdict, map(self.verdict, callees))
        return self.verdicts[name]

    def on_premise(self, name: str) -> Premised:
        kernel = self.code.kernels[name]
        try:
            return self._prove(kernel)
        except Unproved as failure:
            return self._explain(kernel, failure), []
        except RecursionError:
            return Verdict(name, "unproved", "its calls or its data nest too deeply", True), []
        except Exhausted as error:
            return Verdict(name, "unproved", str(error), inconclusive=True), []

    def _prove(self, kernel: Kernel) -> Premised:
        code, choices = self.code, count_choices(self.code, kernel)
        callees = sorted({x for counts in choices for x in footprint(code, kernel, counts).callees})
        for name in callees:
            if (theirs := code.specifications.get(name)) and theirs.cases:
                raise Unproved(f"{name} is proved only {theirs.proviso}")
        if kernel.scrub == "registers":
            check_registers_cleared(code, kernel)
        if kernel.wipes_stack:
            detail = prove_stack_wipe(code, kernel)
        elif kernel.statement:
            raise Inconclusive("no tactic takes a specification in plain Python")
        else:
            prove_specification(code, kernel, Budget(self._seconds))
            specification = code.specifications[kernel.name]
            detail = specification.proviso
            if listed := ", ".join(map(str, specification.counts)):
                detail = f"for {counts_of(kernel)[0].name} = {listed}"
        if self._headings is not None:
            check_heading(code, kernel, self._headings)
        return Verdict(kernel.name, "proved", detail), callees

    def _explain(self, kernel: Kernel, failure: Unproved) -> Verdict:
        verdict = failure_verdict(self.code, kernel.name, failure)
        specification = self.code.specifications.get(kernel.name)
        tried = specification and specification.equations  # its proof has tried inputs already
        searches = self._search and verdict.status == "unproved" and failure.at is not None
        if searches and not tried and (example := find_counterexample(self.code, kernel)):
            return Verdict(kernel.name, "refuted", f"{verdict.detail}\n{example}")
        return verdict
