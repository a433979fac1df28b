"""Figures as tables for the terminal."""

from collections.abc import Iterator, Mapping

from rich import box
from rich.table import Column, Table

from limbsmith.bench import Figure
from limbsmith.generator.library import Library
from limbsmith.tuning.explain import Explanation
from limbsmith.verify.harness.machine import Run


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
    hooked = any(row.watchdog_gap for row in rows)
    settings, target = library.settings, library.target
    detail = f"modulo {library.prime}" if library.prime else f"lookup {settings.lookup}"
    detail += f", multiplier {settings.multiplier}" * bool(settings.multiplier)
    caption = "Emulated, with modelled timing. Stack and flash are in bytes."
    caption += " XMEGA: an ATmega core, with the XMEGA's timing applied." * (target.core == "xmega")
    caption += " Energy is for a MICAz node." * (target.isa == "avr")
    caption += " * Published by its authors." * any(row.peer_figure == "published" for row in rows)
    peers = dict.fromkeys(row.peer for row in rows if row.peer)
    caption += f" Peers: {', '.join(peers)}." * bool(peers)
    headings = [
        "cycles",
        "stack",
        "flash",
        *["mJ"] * (target.isa == "avr"),
        *["longest gap"] * hooked,
        *["peer", "ratio"] * bool(peers),
    ]
    table = _table(f"{target.name}, profile {settings.profile}, {detail}", caption, "", *headings)
    for row in rows:
        cells = [f" {n:,}" for n in (row.cycles, row.stack, row.flash)]
        if row.energy_mj is not None:
            cells.append(f" {row.energy_mj:.3f}")
        if row.watchdog_gap:
            cells.append(f" {row.watchdog_gap:,}")
        if row.peer_cycles:
            mark = "*" * (row.peer_figure == "published")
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
        cycles = f"{line.cycles}" + f"×{line.passes}" * (line.passes > 1)
        bar = f"{line.live:2} {'#' * line.live:<{found.registers}}"
        yield f"{cycles:>6}  {bar}  {'; '.join(line.text.splitlines()):<32} {line.remark}".rstrip()
