"""Builds a subject, runs its campaign, and names the faults that can be exploited."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from generator.library import Library
from verify.image import Image
from verify.lab.campaign import Campaign, Tally, seeded
from verify.lab.cores.core import Path
from verify.lab.faults.model import VERDICTS, Injection, Outcome, Verdict
from verify.lab.faults.plan import Plan, contexts_of, make_plan
from verify.lab.faults.rig import Rig
from verify.lab.faults.scene import Scene
from verify.lab.faults.subjects import Subject
from verify.lab.source import DEBUG_FLAG, Site, Sources
from verify.toolchain import Compiler, Objects

CHUNK = 1024  # injections
CALLER = "caller.c"


@dataclass(frozen=True)
class Job:
    title: str
    image: Image
    prefix: str
    scenes: tuple[Scene, ...]
    rows: NDArray[np.uint32]

    @property
    def identity(self) -> object:
        digest = hashlib.sha256(self.image.flash + self.rows.tobytes()).hexdigest()
        return "fault", digest, self.scenes, VERDICTS

    @property
    def chunks(self) -> int:
        return -(-len(self.rows) // CHUNK)

    def run(self, chunk: int) -> Tally:
        rig, verdicts = Rig(self.image), []
        for scene, rows in groupby(self.rows[chunk * CHUNK :][:CHUNK].tolist(), lambda x: x[0]):
            injections = [Injection(*row[1:]) for row in rows]
            verdicts += self.scenes[scene].judge(rig, self.prefix, injections)
        return {"verdicts": np.array([VERDICTS.index(x) for x in verdicts], np.uint8)}

    def merge(self, earlier: Tally, later: Tally) -> Tally:
        return {"verdicts": np.concatenate([earlier["verdicts"], later["verdicts"]])}


@dataclass(frozen=True)
class Exploit:
    verdict: Verdict
    scene: str
    injection: Injection
    site: Site
    callers: tuple[Site, ...]  # the outermost first


@dataclass(frozen=True)
class Finding:
    subject: Subject
    symbol: str
    digest: str  # of the image's flash
    scenes: tuple[Scene, ...]
    plan: Plan
    verdicts: Counter[Verdict]
    exploits: list[Exploit]

    @property
    def tried(self) -> int:
        """Distinct instructions."""
        return len(np.unique(self.plan.addresses))

    @property
    def outcomes(self) -> dict[Outcome, int]:
        counts = self.verdicts.items()
        return {x: sum(n for verdict, n in counts if verdict.outcome is x) for x in Outcome}

    @property
    def as_expected(self) -> bool:
        """A control must have exploitable faults, and any other subject none."""
        return bool(self.exploits) != bool(self.subject.control)


class Laboratory:
    """One library, as it is shipped: the only flag of our own is for line numbers."""

    def __init__(
        self,
        library: Library,
        compiler: Compiler = "clang",
        caller: str = "",
        flags: Sequence[str] = (),
    ) -> None:
        self.library, self.prefix = library, library.settings.prefix
        self.files = library.files | (
            {CALLER: caller.replace("ls_", f"{self.prefix}_")} if caller else {}
        )
        self._objects = Objects(library.target, self.files, compiler, [DEBUG_FLAG, *flags])

    def image(self, scene: Scene) -> Image:
        return self._objects.link(map(self.library.symbol, scene.functions))

    def run(self, campaign: Campaign, subject: Subject, count: int, seed: int = 0) -> Finding:
        scenes = tuple(subject.scenes(subject.function, seed))
        image = self.image(scenes[0])
        rig, paths = Rig(image), []
        for scene in scenes:
            rig.core.restore(scene.enter(rig, self.prefix))
            paths.append(rig.core.path())
        kernels = (program.kernel for program in self.library.programs.values())
        arithmetic = {self.library.symbol(x.name) for x in kernels if not (x.decides or x.returns)}
        plan = make_plan(image, paths, [x.weight for x in scenes], arithmetic, count, seeded(seed))
        symbol = self.library.symbol(subject.function)
        tally = campaign.run(Job(symbol, image, self.prefix, scenes, plan.rows))
        verdicts = [VERDICTS[index] for index in tally["verdicts"].tolist()]
        exploits = self._name(image, scenes, paths, plan, verdicts)
        digest = hashlib.sha256(image.flash).hexdigest()[:12]
        return Finding(subject, symbol, digest, scenes, plan, Counter(verdicts), exploits)

    def _name(
        self,
        image: Image,
        scenes: tuple[Scene, ...],
        paths: list[Path],
        plan: Plan,
        verdicts: list[Verdict],
    ) -> list[Exploit]:
        found = [i for i, x in enumerate(verdicts) if x.outcome is Outcome.EXPLOITABLE]
        if not found:
            return []
        site, exploits = Sources(image, self.files).site, []
        for scene, indices in groupby(found, lambda i: int(plan.rows[i, 0])):
            contexts, chains = contexts_of(image, paths[scene])
            for i in indices:
                injection = Injection(*plan.rows[i, 1:].tolist())
                callers = tuple(map(site, chains[contexts[injection.at]]))
                place = site(int(plan.addresses[i]))
                exploits.append(Exploit(verdicts[i], scenes[scene].name, injection, place, callers))
        return exploits
