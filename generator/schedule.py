"""A schedule: the tuned choices of each kernel. catalogue.py reads one from TOML."""

from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from .dsl.choices import Choices
from .dsl.signature import Kernel
from .edits.key import ABOVE


class Layer(NamedTuple):
    default: dict[str, Any]
    own: dict[str, dict[str, Any]]  # by kernel
    when: tuple[str, ...] = ()  # what must hold of the prime
    shipped: bool = False


@dataclass(frozen=True)
class Schedule:
    """Tables laid one over another: a later one overrides only what it names."""

    keys: type[Choices] = Choices  # those of the chip's ISA; another ISA's key has no effect
    layers: tuple[Layer, ...] = ()
    conditions: tuple[str, ...] = ()  # of the library's prime, for kernels that are of no field
    users: tuple[str, ...] = ()  # a user's kernels, which are nothing like our own of their names

    def choices(self, kernel: Kernel | str) -> Choices:
        """Whatever a field is called, its kernels take the shipped tables of a bare field's.

        Edits that do not fit give way to those of the tables beneath, unless they are empty. Those
        shipped for a kind of prime fit only some, so they lie beneath an empty key: none is stale.
        """
        name, field = (kernel, None) if isinstance(kernel, str) else (kernel.name, kernel.of_field)
        holding = set(field.conditions if field else self.conditions)
        ours = [] if name in self.users else [name]
        if field and name.startswith(f"{field.stem}_"):
            bare = "field" + name.removeprefix(field.stem)
            ours = [bare, *ours] if field.has_own_tables else [bare]
        merged: dict[str, Any] = {}
        edits: list[str] = []
        for default, own, when, shipped in (x for x in self.layers if holding.issuperset(x.when)):
            tables = (own.get(x, {}) for x in (ours if shipped else [name]))
            merged |= (table := reduce(or_, tables, default))
            if "edits" in table:
                edits = [table["edits"], *edits] if table["edits"] else []
                if edits and shipped and when:
                    edits.insert(0, "")
        choices = self.keys(**merged)
        return choices.model_copy(update={"edits": ABOVE.join(edits)}) if edits[1:] else choices
