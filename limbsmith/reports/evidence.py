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
from pathlib import Path

from limbsmith.folder import require_folder, require_replaceable, write_folder
from limbsmith.generating import Request
from limbsmith.generator import VERSION
from limbsmith.generator.output.sources import render
from limbsmith.verify.harness.image import Image
from limbsmith.verify.harness.toolchain import Compiler
from limbsmith.verify.lab.source import Site

REPORT, SCHEDULE = "report.md", "images/schedule.toml"
RESULTS_VERSION = 2


@dataclass(frozen=True)
class Origin:
    """Where a command's images come from: our own builds, or the user's file."""

    request: Request
    compiler: Compiler | None = "clang"  # None if the command runs each in turn
    cflags: tuple[str, ...] = ()
    elf: Path | None = None
    stubs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Exhibit:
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
    exhibits: Sequence[Exhibit]
    left_out: Mapping[str, str]  # the reason, for each function or test that was not checked

    @property
    def command(self) -> str:
        """To be run in the report's folder. Only the user's flags may name a file outside it."""
        origin, request = self.origin, self.origin.request
        target, settings, _ = request.resolve()
        words = ["limbsmith", *self.words, f"--target={target.name}"]
        if origin.elf:
            words += [f"--elf={self.exhibits[0].path}", *(f"--stub={x}" for x in origin.stubs)]
        elif origin.compiler:
            words.append(f"--compiler={origin.compiler}")
        if origin.cflags:
            words.append(f"--cflags={shlex.join(origin.cflags)}")
        for key, value in settings.spelled().items():
            if key in request.settings:
                words.append(f"--set={key}={SCHEDULE if key == 'schedule' else value}")
        return shlex.join([*words, "--out=repeated"])

    @property
    def facts(self) -> dict[str, object]:
        images = [
            {
                "name": exhibit.name,
                "file": exhibit.path,
                "sha256": exhibit.image.sha256,
                "compiler": exhibit.image.compiler,
                "flags": exhibit.image.flags,
                "settings": dict(exhibit.settings),
            }
            for exhibit in self.exhibits
        ]
        return {
            "version": RESULTS_VERSION,
            "limbsmith": VERSION,
            "note": self.note,
            "command": self.command,
            "target": self.origin.request.resolve()[0].name,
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
        for exhibit in self.exhibits:
            everything |= exhibit.files
        if schedule := self.origin.request.resolve()[1].schedule:
            everything[SCHEDULE] = schedule.read_bytes()
        write_folder(folder, everything)
        return folder / REPORT


def require_report_folder(folder: Path, what: str, results: str) -> None:
    """Before the campaign. `results` names the file of figures that stands beside the report."""
    require_folder(folder, what, results)
    require_replaceable(folder, results, REPORT)


def as_code(command: str) -> str:
    """On one line, and fit to stand between Markdown's backticks."""
    return " ".join(command.replace("`", "'").split())


def code(text: str) -> str:
    """Any text, such as a symbol of the user's image, as code in a cell of a Markdown table."""
    cell = as_code(text).replace("|", "\\|")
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
