"""Gives each kernel of an image its verdict."""

from limbsmith.generator.dsl.signature import Kernel
from .execution.budget import Budget, Exhausted
from .execution.image import LinkedCode, counts_of
from .execution.run import count_choices, footprint
from .execution.values import Inconclusive, Refuted, Unproved
from .execution.verdicts import Premised, Verdict, failure_verdict, given_callees
from .headings import Headings, check_heading
from .tactics.choice import prove_specification
from .tactics.counterexample import find_counterexample
from .tactics.leftovers import check_wiped
from .tactics.plain.cases import Cases
from .tactics.plain.runs import Unmet
from .tactics.plain.search import UNLIKE, Search
from .tactics.wiping import check_registers_cleared, prove_stack_wipe

SECONDS = 120.0  # of work, for one kernel: see execution/budget.py
FIRST_SEARCH = 0.5  # and for some inputs that are tried before a user's kernel is proved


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
            verdict = Verdict(name, "unproved", str(error), inconclusive=True)
            return self._with_example(kernel, verdict), []

    def _prove(self, kernel: Kernel) -> Premised:
        code, choices = self.code, count_choices(self.code, kernel)
        callees = sorted({x for counts in choices for x in footprint(code, kernel, counts).callees})
        for name in callees:
            if (theirs := code.specifications.get(name)) and theirs.cases:
                raise Unproved(f"{name} is proved only {theirs.proviso}")
        if kernel.scrub == "registers":
            check_registers_cleared(code, kernel)
        if kernel.scrub == "all":
            check_wiped(code, kernel)
        if kernel.wipes_stack:
            detail = prove_stack_wipe(code, kernel)
        elif kernel.statement:
            detail, callees = self._prove_statement(kernel, callees)
        else:
            prove_specification(code, kernel, Budget(self._seconds))
            specification = code.specifications[kernel.name]
            detail = specification.proviso
            if listed := ", ".join(map(str, specification.counts)):
                detail = f"for {counts_of(kernel)[0].name} = {listed}"
        if self._headings is not None:
            check_heading(code, kernel, self._headings)
        return Verdict(kernel.name, "proved", detail), callees

    def _prove_statement(self, kernel: Kernel, callees: list[str]) -> tuple[str, list[str]]:
        """Of a user's kernel. Gives the verdict's detail, and its callees at every length."""
        cases, search = Cases(self.code, kernel, Budget(self._seconds)), Search(self.code, kernel)
        if self._search:
            search.by_drawing(FIRST_SEARCH, draws=4)
        try:
            cases.prove()
        except (Unproved, Exhausted) as failure:
            if self._search and not isinstance(failure, Refuted):
                search.by_edges(self._seconds / 10)
                search.by_proofs(self._seconds / 4, cases.failed)
                search.by_drawing(self._seconds / 30, draws=500)
                if isinstance(failure, Unmet):
                    raise Inconclusive(f"{failure}\n{UNLIKE}", failure.at) from None
            raise
        return cases.scope, sorted({*callees, *cases.callees})

    def _explain(self, kernel: Kernel, failure: Unproved) -> Verdict:
        verdict = failure_verdict(self.code, kernel.name, failure)
        searches = verdict.status == "unproved" and failure.at is not None
        return self._with_example(kernel, verdict) if searches else verdict

    def _with_example(self, kernel: Kernel, verdict: Verdict) -> Verdict:
        specification = self.code.specifications.get(kernel.name)
        # The proofs of these have tried inputs already.
        tried = (specification and specification.equations) or kernel.statement
        if self._search and not tried and (example := find_counterexample(self.code, kernel)):
            return Verdict(kernel.name, "refuted", f"{verdict.detail}\n{example}")
        return verdict
