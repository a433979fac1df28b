"""What `limbsmith fault` runs: its builds, their campaigns, and the standing of each."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from limbsmith.generator.curves.registry import FEATURES
from limbsmith.labs.evidence import GIVEN, Origin, TestedImage
from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.toolchain import Compiler
from limbsmith.verify.lab.campaign import Campaign
from limbsmith.verify.lab.faults.case import Misbehaves
from limbsmith.verify.lab.faults.experiment import Experiment, Extent, FaultFinding
from limbsmith.verify.lab.faults.images import FaultImage, LibraryBuild, UserImage
from limbsmith.verify.lab.faults.targets import FaultTarget, protected_targets, with_controls
from limbsmith.verify.lab.terms import Standing

COMPILERS: tuple[Compiler, ...] = ("gcc", "clang")
LEVELS = (("-O0",), ("-O1",), ("-Os",), ("-O2",), ("-O3",), ("-Os", "-flto"))


@dataclass(frozen=True)
class BuildFlavour:
    compiler: Compiler
    level: tuple[str, ...] = ()  # one of the matrix

    def __str__(self) -> str:
        return " ".join((self.compiler, *self.level))


def matrix(compiler: Compiler | None = None) -> list[BuildFlavour]:
    return [BuildFlavour(x, level) for x in COMPILERS if compiler in (None, x) for level in LEVELS]


@dataclass(frozen=True)
class FaultRun:
    """One campaign."""

    target: FaultTarget
    symbol: str
    build: BuildFlavour | None  # None for the user's image
    extent: Extent
    tested: FaultImage
    finding: FaultFinding
    control: FaultRun | None

    @property
    def name(self) -> str:
        """For its files."""
        level = str(self.build) if self.build and self.build.level else ""
        return "-".join([self.target.file_prefix + self.target.name, *re.findall(r"\w+", level)])

    @property
    def shortfall(self) -> str:
        """Why finding nothing would show nothing."""
        tried, instructions = self.finding.coverage.instructions
        if self.extent == "until exploited":
            return ""
        if tried < instructions:
            return f"only {tried:,} of its {instructions:,} distinct instructions were tried"
        if self.target.control and not (self.control and self.control.finding.exploitable):
            return "no control showed an exploitable fault"
        return ""

    @property
    def standing(self) -> Standing:
        """A control must have exploitable faults, and any other target none."""
        found = bool(self.finding.exploitable)
        if self.finding.flaw:
            return Standing.FAILED
        if self.shortfall and not found:
            return Standing.INCONCLUSIVE
        return Standing.FAILED if found == bool(self.target.control) else Standing.EXPECTED


class FaultStudy:
    """The campaigns of one command."""

    def __init__(self, origin: Origin, seed: int, extent: Extent) -> None:
        self.origin, self.seed, self.extent = origin, seed, extent
        self.prefix = origin.settings.prefix
        self.entries: list[FaultRun] = []
        self.left_out: dict[str, str] = {}
        self.unchecked = 0  # those of the left out that should have had a campaign
        self.given = UserImage(origin.user_image, self.prefix) if origin.elf else None

    def _build(self, build: BuildFlavour, features: str) -> LibraryBuild:
        cflags = (*build.level, *self.origin.cflags)
        return LibraryBuild(self.origin.library(features), features, build.compiler, cflags)

    def targets(self, named: Sequence[FaultTarget]) -> Sequence[FaultTarget]:
        """Those that are named, or else every protected one that there is."""
        return self.given.targets(named) if self.given else named or protected_targets()

    def run(
        self, campaign: Campaign, targets: Sequence[FaultTarget], builds: Sequence[BuildFlavour]
    ) -> Iterator[FaultRun]:
        """With a user's image, the one build is for the controls that the image cannot give."""
        quick = self.extent == "control list"
        for build in builds:
            build_of, done = cache(partial(self._build, build)), dict[str, FaultRun]()
            for target in dict.fromkeys(targets) if quick else with_controls(targets):
                symbol, asked = target.function.symbol(self.prefix), target in targets
                extent = self.extent if asked else "until exploited"
                examine = partial(self._examine, campaign, target, extent)
                where, tested = None, self._in_given_image(target, examine)
                if not tested and self.given and asked:
                    self.unchecked += 1
                    continue
                if not tested:
                    image = build_of(target.features).image_for(target)
                    where, tested = build, (image, examine(image, 0))
                entry = FaultRun(target, symbol, where, extent, *tested, done.get(target.control))
                self.entries.append(done.setdefault(target.name, entry))
                yield entry
        if self.given:
            faulted = [entry.target for entry in self.entries if not entry.build]
            self.left_out = self.given.others(faulted) | self.origin.other_libraries | self.left_out

    def _examine(
        self, campaign: Campaign, target: FaultTarget, extent: Extent, image: FaultImage, user: int
    ) -> FaultFinding:
        cases = target.cases(self.prefix, self.seed, user)
        symbol = target.function.symbol(self.prefix)
        try:
            return Experiment(image, cases, self.seed).run(campaign, symbol, extent)
        except Misbehaves as flaw:
            return FaultFinding(flaw=str(flaw))

    def _in_given_image(
        self, target: FaultTarget, examine: Callable[[FaultImage, int], FaultFinding]
    ) -> tuple[FaultImage, FaultFinding] | None:
        """None if there is no such function that can be run. One that cannot be is left out."""
        if not (self.given and self.given.has(target)):
            return None
        try:
            user = self.given.user_of(target)
            image = self.given.image_for(target, self.origin.library(",".join(FEATURES)))
            finding = examine(image, user)
            if finding.flaw and self.given.is_local(target):
                raise Fault(
                    f"{finding.flaw}, but link-time optimisation may have changed its arguments"
                )
        except Fault as fault:
            self.left_out[target.function.symbol(self.prefix)] = " ".join(str(fault).split())
            return None
        return image, finding

    @property
    def images(self) -> dict[FaultImage | None, TestedImage]:
        """The user's image comes first, under None. Sources come with exploitable faults."""
        images: dict[FaultImage | None, TestedImage] = {}
        if self.given:
            images[None] = TestedImage(GIVEN, self.given.image)
        cited = {entry.tested for entry in self.entries if entry.finding.exploits}
        for entry in self.entries:
            if entry.build and (tested := entry.tested) not in images:
                settings = tested.library.settings.spelled()
                sources = tested.files if tested in cited else {}
                images[tested] = TestedImage(entry.name, tested.image, settings, sources)
        return images
