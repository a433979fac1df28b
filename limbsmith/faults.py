"""What `limbsmith fault` runs: its builds, their campaigns, and how each compares with its control."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from generator.errors import InputError
from generator.library import Library
from generator.pipeline import Memo
from generator.settings import FEATURES
from limbsmith.reports import Exhibit, Origin
from verify.errors import Fault
from verify.foreign import read_foreign
from verify.image import Image
from verify.lab.campaign import Campaign
from verify.lab.faults.laboratory import Extent, Finding, Trial
from verify.lab.faults.scene import Misbehaves
from verify.lab.faults.specimens import Specimen, Workshop, given_specimen
from verify.lab.faults.subjects import PROTECTED, SUBJECTS, Subject, with_controls
from verify.lab.terms import Standing
from verify.toolchain import Compiler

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
    specimen: Specimen
    extent: Extent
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
        self.target, self.settings, _ = origin.request.resolve()
        self.entries: list[Entry] = []
        self.left_out: dict[str, str] = {}
        self.unchecked = 0  # those of the left out that should have had a campaign
        self._memo: Memo = {}
        self._library = cache(self._make_library)
        self.given = origin.elf and read_foreign(origin.elf, self.target, origin.stubs)

    def _make_library(self, features: str) -> Library:
        return self.origin.request.with_settings(features=features).library(self._memo)

    def _symbol(self, subject: Subject) -> str:
        return subject.symbol(self.settings.prefix)

    def _workshop(self, build: Build, features: str) -> Workshop:
        cflags = (*build.level, *self.origin.cflags)
        return Workshop(self._library(features), features, build.compiler, cflags)

    def subjects(self, named: Sequence[Subject]) -> Sequence[Subject]:
        """Those that are named, or else every protected one that there is."""
        if not self.given:
            return named or PROTECTED
        has, prefix = self.given.symbols, self.settings.prefix
        found = named or [subject for subject in PROTECTED if self._symbol(subject) in has]
        missing = [self._symbol(x) for x in found if self._symbol(x) not in has]
        if missing or not found:
            raise InputError(
                f"{self.origin.elf} has no {', '.join(missing) or 'protected function'}. Give its "
                f"prefix with --set if that is not {prefix}, and do not strip the file. Under LTO, "
                "keep each function that is to be checked with -Wl,-u,NAME"
            )
        return found

    def run(
        self, campaign: Campaign, subjects: Sequence[Subject], builds: Sequence[Build]
    ) -> Iterator[Entry]:
        """With a user's image, the one build is for the controls that it lacks."""
        quick = self.extent == "control list"
        for build in builds:
            workshop, done = cache(partial(self._workshop, build)), dict[str, Entry]()
            for subject in dict.fromkeys(subjects) if quick else with_controls(subjects):
                symbol = self._symbol(subject)
                theirs = self.given and symbol in self.given.symbols
                extent = self.extent if subject in subjects else "until exploited"
                try:
                    if self.given and theirs:
                        specimen, user = self._given_specimen(self.given, subject)
                    else:
                        specimen, user = workshop(subject.features).specimen(subject), 0
                    finding = self._examine(campaign, specimen, subject, user, extent)
                except Fault as fault:
                    if not theirs:
                        raise
                    self.left_out[symbol] = " ".join(str(fault).split())
                    self.unchecked += subject in subjects
                    continue
                where, control = None if theirs else build, done.get(subject.control)
                entry = Entry(subject, symbol, where, specimen, extent, finding, control)
                self.entries.append(done.setdefault(subject.function, entry))
                yield entry
        if self.given:
            self._leave_out_the_rest(self.given)

    def _examine(
        self, campaign: Campaign, specimen: Specimen, subject: Subject, user: int, extent: Extent
    ) -> Finding:
        scenes = subject.scenes(self.settings.prefix, self.seed, user)
        try:
            return Trial(specimen, scenes, self.seed).run(campaign, self._symbol(subject), extent)
        except Misbehaves as flaw:
            return Finding(flaw=str(flaw))

    def _given_specimen(self, image: Image, subject: Subject) -> tuple[Specimen, int]:
        """With the number of the first of the subject's users that the image has."""
        users = [self._symbol(SUBJECTS[name]) for name in subject.users]
        present = [number for number, symbol in enumerate(users) if symbol in image.symbols]
        if users and not present:
            raise Fault(f"the key that it makes cannot be tried without {' or '.join(users)}")
        library = self._library(",".join(FEATURES))
        if missing := [x for x in map(library.symbol, subject.needs) if x not in image.symbols]:
            raise Fault(f"it cannot be called without {' and '.join(missing)}")
        return given_specimen(image, library, subject), min(present, default=0)

    def _leave_out_the_rest(self, image: Image) -> None:
        library = self._library(",".join(FEATURES))
        faulted = {entry.symbol for entry in self.entries if not entry.build}
        faulted |= {library.symbol(x) for entry in self.entries for x in entry.subject.needs}
        protected = [self._symbol(subject) for subject in PROTECTED]
        for symbol in [*protected, *map(library.symbol, library.interface)]:
            if symbol in image.symbols and symbol not in faulted:
                reason = (
                    "it was not named"
                    if symbol in protected
                    else "it has no defence against faults"
                )
                self.left_out.setdefault(symbol, reason)

    @property
    def exhibits(self) -> dict[Specimen | None, Exhibit]:
        """The user's image comes first, under None. Sources come with exploitable faults."""
        exhibits: dict[Specimen | None, Exhibit] = {}
        if self.given:
            exhibits[None] = Exhibit(GIVEN, self.given)
        cited = {entry.specimen for entry in self.entries if entry.finding.exploits}
        for entry in self.entries:
            specimen = entry.specimen
            if entry.build and specimen not in exhibits:
                settings = specimen.library.settings.spelled()
                sources = specimen.files if specimen in cited else {}
                exhibits[specimen] = Exhibit(entry.name, specimen.image, settings, sources)
        return exhibits
