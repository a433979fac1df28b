"""What the reports of `leak` and `fault` share.

A report is one folder that stands alone. Beside the findings it holds each image that was tested,
how that image was made, what was left out, and a command that repeats the run from that folder.
"""

from __future__ import annotations

import csv
import io
import json
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from limbsmith.folder import require_folder, require_replaceable, write_folder
from limbsmith.generating import Request
from limbsmith.generator import VERSION
from limbsmith.generator.isa.target import Target
from limbsmith.generator.library import Library
from limbsmith.generator.output.sources import render
from limbsmith.generator.pipeline import Memo
from limbsmith.generator.settings import Settings
from limbsmith.verify.harness.foreign import read_foreign, require_functions
from limbsmith.verify.harness.image import Image
from limbsmith.verify.harness.inventory import other_prefixes
from limbsmith.verify.harness.toolchain import Compiler
from limbsmith.verify.lab.source import Site

REPORT, SCHEDULE = "report.md", "images/schedule.toml"
RESULTS_VERSION = 2
GIVEN = "given"  # the name of a user's image, in a report


@dataclass(frozen=True)
class Origin:
    """Where a command's images come from: our own builds, or the user's file."""

    request: Request
    compiler: Compiler | None = "clang"  # None if the command runs each in turn
    cflags: tuple[str, ...] = ()
    elf: Path | None = None
    stubs: tuple[str, ...] = ()
    _libraries: dict[str, Library] = field(default_factory=dict, init=False)
    _memo: Memo = field(default_factory=dict, init=False)

    @cached_property
    def target(self) -> Target:
        return self.request.resolve()[0]

    @cached_property
    def settings(self) -> Settings:
        return self.request.resolve()[1]

    def library(self, features: str = "") -> Library:
        """With just those features, so that small chips hold it; or else with the user's."""
        if features not in self._libraries:
            request = self.request.with_settings(features=features) if features else self.request
            self._libraries[features] = request.library(self._memo)
        return self._libraries[features]

    @cached_property
    def user_image(self) -> Image:
        assert self.elf
        image = read_foreign(self.elf, self.target, self.stubs)
        require_functions(self.elf, image, self.settings.prefix)
        return image

    @property
    def other_libraries(self) -> dict[str, str]:
        """Those in the user's image that have another prefix, as what a report leaves out."""
        others = other_prefixes(self.user_image, self.settings.prefix)
        return {f"{x}_*": f"it is another library: run again with --set prefix={x}" for x in others}


@dataclass(frozen=True)
class TestedImage:
    """One image that was tested. Of a user's file only the name and the image are known."""

    name: str  # of its folder in the report: letters, digits, - and _
    image: Image
    settings: Mapping[str, str] = field(default_factory=dict)
    sources: Mapping[str, str] = field(default_factory=dict)  # by path

    @property
    def folder(self) -> str:
        return f"images/{self.name}"

    @property
    def path(self) -> str:
        return f"{self.folder}/image.elf"

    @property
    def files(self) -> dict[str, str | bytes]:
        files: dict[str, str | bytes] = {self.path: self.image.elf}
        for path, text in self.sources.items():
            if path.endswith((".c", ".h", ".S")):
                files[f"{self.folder}/{Path(path).name}"] = text
        return files


@dataclass(frozen=True)
class Evidence:
    """All that a reader needs, beside the findings, to judge a run and to repeat it."""

    origin: Origin
    words: Sequence[str]  # the command's name, and each of its own arguments that a result needs
    note: str  # what is simulated
    images: Sequence[TestedImage]
    left_out: Mapping[str, str]  # the reason, for each function or test that was not checked

    @property
    def command(self) -> str:
        """To be run in the report's folder. Only the user's flags may name a file outside it."""
        origin = self.origin
        words = ["limbsmith", *self.words, f"--target={origin.target.name}"]
        if origin.elf:
            words += [f"--elf={self.images[0].path}", *(f"--stub={x}" for x in origin.stubs)]
        elif origin.compiler:
            words.append(f"--compiler={origin.compiler}")
        if origin.cflags:
            words.append(f"--cflags={shlex.join(origin.cflags)}")
        for key, value in origin.settings.spelled().items():
            if key in origin.request.settings:
                words.append(f"--set={key}={SCHEDULE if key == 'schedule' else value}")
        return shlex.join([*words, "--out=repeated"])

    @property
    def facts(self) -> dict[str, object]:
        images = [
            {
                "name": tested.name,
                "file": tested.path,
                "sha256": tested.image.sha256,
                "compiler": tested.image.compiler,
                "flags": tested.image.flags,
                "settings": dict(tested.settings),
            }
            for tested in self.images
        ]
        return {
            "version": RESULTS_VERSION,
            "limbsmith": VERSION,
            "note": self.note,
            "command": self.command,
            "target": self.origin.target.name,
            "compiler": None if self.origin.elf else self.origin.compiler,
            "stubs": list(self.origin.stubs),
            "images": images,
            "left_out": dict(self.left_out),
        }

    def write(
        self,
        folder: Path,
        page: str,
        results: str,
        figures: Mapping[str, object],
        files: Mapping[str, str],
    ) -> Path:
        """Returns the report, which is `page` and then this evidence.

        `figures` join the shared facts in the JSON file `results`. `files` are plots and tables.
        """
        ending = render("evidence.md", evidence=self, version=VERSION, code=code)
        everything: dict[str, str | bytes] = {
            REPORT: f"{page.rstrip()}\n\n{ending}",
            results: json.dumps({**self.facts, **figures}, indent=1) + "\n",
            **files,
        }
        for tested in self.images:
            everything |= tested.files
        if schedule := self.origin.settings.schedule:
            everything[SCHEDULE] = schedule.read_bytes()
        write_folder(folder, everything)
        return folder / REPORT


def require_report_folder(folder: Path, what: str, results: str) -> None:
    """Before the campaign. `results` names the file of figures that stands beside the report."""
    require_folder(folder, what, results)
    require_replaceable(folder, results, REPORT)


def code(text: str) -> str:
    """Any text, such as a symbol of the user's image, as code in a cell of a Markdown table."""
    cell = " ".join(text.replace("`", "'").split()).replace("|", "\\|")
    return f"`{cell}`" if cell else ""


def place(site: Site, callers: Iterable[Site]) -> dict[str, object]:
    """The columns that name an instruction."""
    return {
        "address": f"{site.address:#x}",
        "function": site.function,
        "instruction": site.instruction,
        "line": site.line,
        "statement": site.statement,
        "callers": " > ".join(f"{call.function} {call.line}".strip() for call in callers),
    }


def csv_text(rows: Sequence[Mapping[str, object]]) -> str:
    """Of at least one row, whose keys are the headings."""
    writer = csv.DictWriter(text := io.StringIO(), rows[0].keys(), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
