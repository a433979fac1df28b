"""A schedule: the tuned choices of each kernel. catalogue.py reads one from TOML."""

from dataclasses import dataclass
from typing import Any

from .dsl.choices import Choices

Layer = tuple[dict[str, Any], dict[str, dict[str, Any]]]  # the defaults, and each kernel's own


@dataclass(frozen=True)
class Schedule:
    """Tables laid one over another: a later one overrides only what it names."""

    keys: type[Choices] = Choices  # those of the chip's ISA; another ISA's key has no effect
    layers: tuple[Layer, ...] = ()

    def choices(self, kernel: str) -> Choices:
        merged: dict[str, Any] = {}
        for default, own in self.layers:
            merged |= default | own.get(kernel, {})
        return self.keys(**merged)
