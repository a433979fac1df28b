"""Figures as tables for the terminal."""

from collections.abc import Iterator, Mapping

from rich import box
from rich.table import Column, Table

from limbsmith.generator.library import Library
from limbsmith.generator.targets import architecture_of
from limbsmith.verify.harness.machine import Run
from ..bench import Figure
from ..peers import isa_benchmarks
from ..tuning.explain import Explanation


def _table(title: str, caption: str, first: str, *others: str) -> Table:
    columns = (Column(first, no_wrap=True), *(Column(name, justify="right") for name in others))
    return Table(
        *columns,
        title=title,
        caption=caption,
        box=box.SIMPLE_HEAD,
        padding=0,
        title_justify="left",
        caption_justify="left",
    )


def figures(library: Library, rows: list[Figure]) -> Table:
    settings, target = library.settings, library.target
    title = [target.name, f"profile {settings.profile}"]
    title.append(f"modulo {library.prime}" if library.prime else f"lookup {settings.lookup}")
    own = architecture_of(target).settings
    title += [f"{key} {value}" for key, value in settings.spelled().items() if key in own]
    headings = ["cycles", "stack", "flash"]
    caption = ["Emulated, with modelled timing. Stack and flash are in bytes."]
    isa = isa_benchmarks(target.isa)
    if target.core in isa.captions:
        caption.append(isa.captions[target.core])
    if isa.energy:
        headings.append("mJ")
        caption.append(f"Energy is for {isa.energy.device}.")
    if any(row.watchdog_gap for row in rows):
        headings.append("longest gap")
    if any(row.peer_figure == "published" for row in rows):
        caption.append("* Published by its authors.")
    if peers := dict.fromkeys(row.peer for row in rows if row.peer):
        headings += "peer", "ratio"
        caption.append(f"Peers: {', '.join(peers)}.")
    table = _table(", ".join(title), " ".join(caption), "", *headings)
    for row in rows:
        cells = [f" {n:,}" for n in (row.cycles, row.stack, row.flash)]
        if row.energy_mj is not None:
            cells.append(f" {row.energy_mj:.3f}")
        if row.watchdog_gap:
            cells.append(f" {row.watchdog_gap:,}")
        if row.peer_cycles:
            mark = "*" if row.peer_figure == "published" else ""
            cells += [f" {mark}{row.peer_cycles:,}", f" {row.peer_cycles / row.cycles:.2f}×"]
        table.add_row(row.operation, *cells)
    return table


def _shares(title: str, caption: str, cycles: Mapping[str, int]) -> Table:
    table, total = _table(title, caption, "", "cycles", "share"), sum(cycles.values())
    for name, spent in cycles.items():
        table.add_row(name, f"  {spent:,}", f"  {spent / total:.1%}")
    table.add_row("total", f"  {total:,}", style="bold")
    table.min_width = 56
    return table


def profile(symbol: str, run: Run) -> Table:
    caption = "Emulated. Each function's own cycles, without its callees'."
    return _shares(symbol, caption, dict(run.profile.most_common()))


def breakdown(symbol: str, found: Explanation) -> Table:
    total, peak = sum(found.cycles.values()), max(line.live for line in found.lines)
    caption = f"At most {peak} of {found.registers} registers are live."
    if found.lower_bound:
        caption += (
            f" Lower bound: {found.lower_bound:,} cycles, for its limb products and one pass over "
            f"its buffers. It takes {total / found.lower_bound:.2f} times that."
        )
    return _shares(symbol, caption, found.cycles)


def annotated(found: Explanation) -> Iterator[str]:
    yield "cycles  live registers"
    seen = {""}
    for line in found.lines:
        if line.statement not in seen and not line.remark:
            seen.add(line.statement)
            yield f"\n{line.statement}"
        cycles = f"{line.cycles}×{line.passes}" if line.passes > 1 else f"{line.cycles}"
        bar = f"{line.live:2} {'#' * line.live:<{found.registers}}"
        yield f"{cycles:>6}  {bar}  {'; '.join(line.text.splitlines()):<32} {line.remark}".rstrip()
