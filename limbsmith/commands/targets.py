"""`limbsmith targets`."""

from __future__ import annotations

from rich.table import Table

from limbsmith.commands.options import console
from limbsmith.generator.configuration import resolve
from limbsmith.generator.targets import KIB, PORTABLE, TARGETS


def targets() -> None:
    """List the chips and their defaults."""
    table = Table(
        "target", "ISA", "flash", "RAM", "profile", "lookup", "comb", "multiplier", box=None
    )
    for target in *TARGETS.values(), PORTABLE:
        spelled = resolve(target).spelled()
        memories = (f"{round(memory.size / KIB)} KiB" for memory in (target.flash, target.ram))
        defaults = (spelled.get(key, "") for key in ("profile", "lookup", "comb", "multiplier"))
        machine = ("C99", "any", "any") if target == PORTABLE else (target.isa, *memories)
        table.add_row(target.name, *machine, *defaults)
    console.print(table, soft_wrap=False)
