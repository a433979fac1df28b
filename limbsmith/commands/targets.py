"""`limbsmith targets`."""

from rich.table import Table

from limbsmith.generator.configuration import ISA_OPTIONS, resolve
from limbsmith.generator.isa.target import KIB
from limbsmith.generator.targets import PORTABLE, TARGETS
from .options import console


def targets() -> None:
    """List the chips and their defaults."""
    keys = "profile", "lookup", "comb", *ISA_OPTIONS
    table = Table("target", "ISA", "flash", "RAM", *keys, box=None)
    for target in *TARGETS.values(), PORTABLE:
        spelled = resolve(target).spelled()
        memories = (f"{round(memory.size / KIB)} KiB" for memory in (target.flash, target.ram))
        defaults = (spelled.get(key, "") for key in keys)
        machine = ("C99", "any", "any") if target == PORTABLE else (target.isa, *memories)
        table.add_row(target.name, *machine, *defaults)
    console.print(table, soft_wrap=False)
