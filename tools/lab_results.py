"""Prints docs/lab-results.md from report folders of `limbsmith leak` and `limbsmith fault`."""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

HEAD = """\
<!-- Written by tools/lab_results.py from the reports' JSON. Do not edit it. -->
# Results of the leakage and fault laboratories

All of these are simulated, and none is from hardware. [Leakage](leakage.md) and [faults](faults.md)
give the methods and their limits. Any change to the code moves the figures a little. To write this
page again, run each command below with an `--out` of its own, and then
`python tools/lab_results.py FOLDER... > docs/lab-results.md`."""


def _table(headings: list[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    for row in headings, ["---"] * len(headings), *rows:
        cells = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row)
        yield f"| {' | '.join(cells)} |"


def _figure(result: dict[str, Any] | None) -> str:
    if not result:
        return ""
    if "rho" in result:
        verdict = "recovered" if result["leaks"] else "fails"
        return f"{verdict}: rank {result['rank']}, ρ = {result['rho']:.2f}"
    peak = "∞" if result["peak_t"] is None else f"{result['peak_t']:.1f}"
    verdict = "leaks" if result["leaks"] else "no leak"
    return f"{verdict}: t = {peak}, limit {result['threshold']:.1f}"


def leakage(report: dict[str, Any]) -> Iterator[str]:
    rows, sources = [], {}
    for test in report["tests"]:
        theirs = test.get("published") or {}
        sources[theirs.get("source")] = None
        share = f"{test['samples']:,} of {test['call_instructions']:,}"
        if public := sum(stop - start for _, start, stop in test.get("left_out", ())):
            share += f", less {public:,} of the input and the output"
        found = _figure(test), _figure(test["control"]), test["standing"], theirs.get("result", "")
        rows.append(
            [f"`{test['row']}`", test["test"], test["buffers"], test["traces"], share, *found]
        )
    headings = ["Row", "Test", "Buffers", "Traces", "Instructions", "Found", "Control", "Verdict"]
    yield from _table([*headings, "Published"], rows)
    for stop in report["stopped"]:
        yield f"\n`{stop['row']}` stopped: {stop['finding']}."
    for source in filter(None, sources):
        yield f"\nThe published results are other people's, on their own code: {source}."


def faults(report: dict[str, Any]) -> Iterator[str]:
    builds: dict[str, Counter[str]] = defaultdict(Counter)
    for run in report["subjects"]:
        if run["control"]:
            counts = {"functions": 1, "faults": run["injections"], **run["outcomes"]}
            builds[run["build"]].update(counts)
    headings = ["build", *next(iter(builds.values()), ())]
    rows = ([f"`{build}`", *sums.values()] for build, sums in builds.items())
    yield from _table([heading.capitalize() for heading in headings], rows)
    standings = Counter(run["standing"] for run in report["subjects"])
    told = ", ".join(f"{count} {standing}" for standing, count in standings.items())
    yield f"\nThe sums are over the protected functions. Campaigns, with the controls: {told}."


def page(folders: Iterable[Path]) -> Iterator[str]:
    yield HEAD
    for folder in folders:
        is_leakage = (folder / "leakage.json").exists()
        path = folder / ("leakage.json" if is_leakage else "faults.json")
        report = json.loads(path.read_text("utf-8"))
        command = report["command"].removesuffix(" --out=repeated")
        compilers = "; ".join(dict.fromkeys(image["compiler"] for image in report["images"]))
        yield f"\n## {'Leakage' if is_leakage else 'Faults'} on {report['target']}\n"
        yield f"    {command}\n"
        yield f"limbsmith {report['limbsmith']}, seed {report['seed']}, {compilers}.\n"
        yield from leakage(report) if is_leakage else faults(report)


if __name__ == "__main__":
    print(*page(map(Path, sys.argv[1:])), sep="\n")
