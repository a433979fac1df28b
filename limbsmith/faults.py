"""What `limbsmith fault` runs: its builds, their campaigns, and the standing of each."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from limbsmith.generator.curves.registry import FEATURES
from limbsmith.generator.library import Library
from limbsmith.generator.pipeline import Memo
from limbsmith.reports.evidence import Exhibit, Origin
from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.foreign import read_foreign, require_functions
from limbsmith.verify.harness.toolchain import Compiler
from limbsmith.verify.lab.campaign import Campaign
from limbsmith.verify.lab.faults.given import Given
from limbsmith.verify.lab.faults.laboratory import Extent, Finding, Trial
from limbsmith.verify.lab.faults.scene import Misbehaves
from limbsmith.verify.lab.faults.specimens import Specimen, Workshop
from limbsmith.verify.lab.faults.subjects import PROTECTED, Subject, with_controls
from limbsmith.verify.lab.terms import Standing

COMPILERS: tuple[Compiler, ...] = ("gcc", "clang")
LEVELS = (("-O0",), ("-O1",), ("-Os",), ("-O2",), ("-O3",), ("-Os", "-flto"))
GIVEN = "given"  # the name of a user's image, in a report


@dataclass(frozen=True)
class Build:
    compiler: Compiler
    level: tuple[str, ...] = ()  # one of the matrix

    def __str__(self) -> str:
        return " ".join((self.compiler, *self.level))


def matrix(compiler: Compiler | None = None) -> list[Build]:
    return [Build(x, level) for x in COMPILERS if compiler in (None, x) for level in LEVELS]


@dataclass(frozen=True)
class Entry:
    """One campaign."""

    subject: Subject
    symbol: str
    build: Build | None  # None for the user's image
    extent: Extent
    specimen: Specimen
    finding: Finding
    control: Entry | None

    @property
    def name(self) -> str:
        """For its files. Some of FourQlib's names differ from ours only in their case."""
        words = ["fourqlib"] * (not self.subject.prefixed) + [self.subject.function]
        level = str(self.build) if self.build and self.build.level else ""
        return "-".join(words + re.findall(r"\w+", level))

    @property
    def shortfall(self) -> str:
        """Why finding nothing would show nothing."""
        tried, instructions = self.finding.coverage.instructions
        if self.extent == "until exploited":
            return ""
        if tried < instructions:
            return f"only {tried:,} of its {instructions:,} distinct instructions were tried"
        if self.subject.control and not (self.control and self.control.finding.exploitable):
            return "no control showed an exploitable fault"
        return ""

    @property
    def standing(self) -> Standing:
        """A control must have exploitable faults, and any other subject none."""
        found = bool(self.finding.exploitable)
        if self.finding.flaw:
            return Standing.FAILED
        if self.shortfall and not found:
            return Standing.INCONCLUSIVE
        return Standing.FAILED if found == bool(self.subject.control) else Standing.EXPECTED


class Study:
    """The campaigns of one command. Each library has just the features that its subjects need."""

    def __init__(self, origin: Origin, seed: int, extent: Extent) -> None:
        self.origin, self.seed, self.extent = origin, seed, extent
        self.target, settings, _ = origin.request.resolve()
        self.prefix = settings.prefix
        self.entries: list[Entry] = []
        self.left_out: dict[str, str] = {}
        self.unchecked = 0  # those of the left out that should have had a campaign
        self._memo: Memo = {}
        self._library = cache(self._make_library)
        self.given = None
        if origin.elf:
            image = read_foreign(origin.elf, self.target, origin.stubs)
            require_functions(origin.elf, image, self.prefix)
            self.given = Given(image, self.prefix)

    def _make_library(self, features: str) -> Library:
        return self.origin.request.with_settings(features=features).library(self._memo)

    def _workshop(self, build: Build, features: str) -> Workshop:
        cflags = (*build.level, *self.origin.cflags)
        return Workshop(self._library(features), features, build.compiler, cflags)

    def subjects(self, named: Sequence[Subject]) -> Sequence[Subject]:
        """Those that are named, or else every protected one that there is."""
        return self.given.subjects(named) if self.given else named or PROTECTED

    def run(
        self, campaign: Campaign, subjects: Sequence[Subject], builds: Sequence[Build]
    ) -> Iterator[Entry]:
        """With a user's image, the one build is for the controls that the image cannot give."""
        quick = self.extent == "control list"
        for build in builds:
            workshop, done = cache(partial(self._workshop, build)), dict[str, Entry]()
            for subject in dict.fromkeys(subjects) if quick else with_controls(subjects):
                symbol, asked = subject.symbol(self.prefix), subject in subjects
                extent = self.extent if asked else "until exploited"
                examine = partial(self._examine, campaign, subject, extent)
                where, tested = None, self._in_given_image(subject, examine)
                if not tested and self.given and asked:
                    self.unchecked += 1
                    continue
                if not tested:
                    specimen = workshop(subject.features).specimen(subject)
                    where, tested = build, (specimen, examine(specimen, 0))
                entry = Entry(subject, symbol, where, extent, *tested, done.get(subject.control))
                self.entries.append(done.setdefault(subject.function, entry))
                yield entry
        if self.given:
            faulted = [entry.subject for entry in self.entries if not entry.build]
            self.left_out = self.given.others(faulted) | self.left_out

    def _examine(
        self, campaign: Campaign, subject: Subject, extent: Extent, specimen: Specimen, user: int
    ) -> Finding:
        scenes, symbol = subject.scenes(self.prefix, self.seed, user), subject.symbol(self.prefix)
        try:
            return Trial(specimen, scenes, self.seed).run(campaign, symbol, extent)
        except Misbehaves as flaw:
            return Finding(flaw=str(flaw))

    def _in_given_image(
        self, subject: Subject, examine: Callable[[Specimen, int], Finding]
    ) -> tuple[Specimen, Finding] | None:
        """None if there is no such function that can be run. One that cannot be is left out."""
        if not (self.given and self.given.has(subject)):
            return None
        try:
            user = self.given.user_of(subject)
            specimen = self.given.specimen(subject, self._library(",".join(FEATURES)))
            finding = examine(specimen, user)
            if finding.flaw and self.given.is_local(subject):
                raise Fault(
                    f"{finding.flaw}, but link-time optimisation may have changed its arguments"
                )
        except Fault as fault:
            self.left_out[subject.symbol(self.prefix)] = " ".join(str(fault).split())
            return None
        return specimen, finding

    @property
    def exhibits(self) -> dict[Specimen | None, Exhibit]:
        """The user's image comes first, under None. Sources come with exploitable faults."""
        exhibits: dict[Specimen | None, Exhibit] = {}
        if self.given:
            exhibits[None] = Exhibit(GIVEN, self.given.image)
        cited = {entry.specimen for entry in self.entries if entry.finding.exploits}
        for entry in self.entries:
            specimen = entry.specimen
            if entry.build and specimen not in exhibits:
                settings = specimen.library.settings.spelled()
                sources = specimen.files if specimen in cited else {}
                exhibits[specimen] = Exhibit(entry.name, specimen.image, settings, sources)
        return exhibits
