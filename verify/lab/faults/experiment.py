"""Runs a target's campaign on an image, and names the faults that can be exploited."""

from __future__ import annotations

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from limbsmith.verify.harness.image import Image
from limbsmith.verify.lab.campaign import Campaign, Tally, seeded
from limbsmith.verify.lab.faults.case import FaultCase
from limbsmith.verify.lab.faults.engine import fault_core
from limbsmith.verify.lab.faults.images import FaultImage
from limbsmith.verify.lab.faults.injector import Injector
from limbsmith.verify.lab.faults.model import VERDICTS, Effect, Injection, Verdict
from limbsmith.verify.lab.faults.plan import CASE, TIME, Coverage, Planner, Rows
from limbsmith.verify.lab.source import Site

# A number of faults; enough for every instruction and the whole control list; that list alone; or
# as much of that list as it takes to find an exploitable fault.
Extent = int | Literal["full", "control list", "until exploited"]

CHUNK = 65536  # injections, at most
_FIRST_TRY = 256  # faults, until one is exploitable. Each further try has four times as many.


@dataclass(frozen=True)
class FaultJob:
    title: str
    image: Image
    barriers: tuple[int, ...]
    cases: tuple[FaultCase, ...]
    rows: Rows  # by case, and then by time

    @property
    def identity(self) -> object:
        digest = hashlib.sha256(self.image.flash + self.rows.tobytes()).hexdigest()
        return "fault", digest, self.cases, VERDICTS

    @property
    def _chunks(self) -> list[Rows]:
        """Each is of one case."""
        cases = np.split(self.rows, np.flatnonzero(np.diff(self.rows[:, CASE])) + 1)
        return [part for rows in cases for part in np.array_split(rows, -(-len(rows) // CHUNK))]

    @property
    def chunks(self) -> int:
        return len(self._chunks)

    def run(self, chunk: int) -> Tally:
        rows, numbers = self._chunks[chunk], {id(x): n for n, x in enumerate(VERDICTS)}
        verdicts = self.cases[rows[0, CASE]].judge(
            Injector(self.image, self.barriers), rows[:, TIME:]
        )
        return {"verdicts": np.array([numbers[id(x)] for x in verdicts], np.uint8)}

    def merge(self, earlier: Tally, later: Tally) -> Tally:
        return {"verdicts": np.concatenate([earlier["verdicts"], later["verdicts"]])}


@dataclass(frozen=True)
class Exploit:
    verdict: Verdict
    case: str
    executed: int  # instructions before the fault
    fault: str
    site: Site
    callers: tuple[Site, ...]  # the outermost first


@dataclass(frozen=True)
class FaultFinding:
    cases: dict[str, int] = field(default_factory=dict)  # the injections in each
    coverage: Coverage = field(default_factory=Coverage)
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    exploits: list[Exploit] = field(default_factory=list)  # not named for "until exploited"
    flaw: str = ""  # what is wrong even with no fault, in which case none was injected

    @property
    def outcomes(self) -> dict[Effect, int]:
        counts = self.verdicts.items()
        return {x: sum(n for verdict, n in counts if verdict.outcome is x) for x in Effect}

    @property
    def exploitable(self) -> int:
        return self.outcomes[Effect.EXPLOITABLE]


class Experiment:
    """Some cases on one image, with their clean runs done."""

    def __init__(self, tested: FaultImage, cases: tuple[FaultCase, ...], seed: int = 0) -> None:
        self._tested, self._cases = tested, cases
        injector, paths = Injector(tested.image), []
        for case in cases:
            case.enter(injector)
            paths.append(injector.core.path())
        self.planner = Planner(tested.image, cases, paths, tested.arithmetic, seeded(seed))

    def run(self, campaign: Campaign, title: str, extent: Extent) -> FaultFinding:
        planner, done, numbers = self.planner, [], []
        is_exploitable = np.array([x.outcome is Effect.EXPLOITABLE for x in VERDICTS])
        for part in self._parts(extent):
            done.append(part[np.lexsort((part[:, TIME], part[:, CASE]))])
            barriers = tuple(sorted(planner.barriers))
            job = FaultJob(title, self._tested.image, barriers, self._cases, done[-1])
            numbers.append(campaign.run(job)["verdicts"])
            if is_exploitable[numbers[-1]].any():
                break
        rows, verdicts = np.concatenate(done), np.concatenate(numbers)
        named = np.flatnonzero(is_exploitable[verdicts] & (extent != "until exploited"))
        shares = np.bincount(rows[:, CASE], minlength=len(self._cases)).tolist()
        return FaultFinding(
            {case.name: share for case, share in zip(self._cases, shares, strict=True)},
            planner.coverage(rows),
            Counter(dict(zip(VERDICTS, np.bincount(verdicts).tolist(), strict=False))),
            [self._exploit(rows[i].tolist(), VERDICTS[verdicts[i]]) for i in named],
        )

    def _parts(self, extent: Extent) -> list[Rows]:
        control = self.planner.control
        if extent == "until exploited":
            return [x for x in np.split(control, _FIRST_TRY * 4 ** np.arange(4)) if len(x)]
        if extent == "control list":
            return [control]
        return [self.planner.plan(None if extent == "full" else extent)]

    def _exploit(self, row: list[int], verdict: Verdict) -> Exploit:
        address, callers = self.planner.place(row[CASE], row[TIME])
        site, case = self._tested.site, self._cases[row[CASE]].name
        injection = Injection(*row[TIME:])
        fault = injection.describe(fault_core(self._tested.image.target).register_names)
        return Exploit(verdict, case, injection.at, fault, site(address), tuple(map(site, callers)))
