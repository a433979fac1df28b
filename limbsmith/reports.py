"""What the reports of `leak` and `fault` share."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from limbsmith.folder import require_folder, require_replaceable
from verify.lab.source import Site

REPORT = "report.md"


def require_report_folder(folder: Path, what: str, results: str) -> None:
    """Before the campaign. `results` names the file of figures that stands beside the report."""
    require_folder(folder, what, results)
    require_replaceable(folder, results, REPORT)


def as_code(command: str) -> str:
    """On one line, and fit to stand between Markdown's backticks."""
    return " ".join(command.replace("`", "'").split())


def place(site: Site, callers: Iterable[Site]) -> dict[str, object]:
    """The columns that name an instruction."""
    return {
        "address": f"{site.address:#x}",
        "function": site.function,
        "instruction": site.instruction,
        "line": site.line,
        "statement": site.statement,
        "callers": " > ".join(f"{call.function} {call.line}" for call in callers),
    }


def csv_text(rows: Sequence[Mapping[str, object]]) -> str:
    """Of at least one row, whose keys are the headings."""
    writer = csv.DictWriter(text := io.StringIO(), rows[0].keys(), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
