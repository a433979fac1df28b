"""The choices among ways to multiply FourQ's points."""

from dataclasses import dataclass

from limbsmith.generator.curves.fixed_base import Comb
from limbsmith.generator.curves.fourq import scalars
from limbsmith.generator.curves.lookups import Lookup


@dataclass(frozen=True)
class Method:
    lookup: Lookup
    comb: Comb
    window: int | None  # its width, or None for the endomorphisms
    base_multiples: int  # the odd multiples of the generator that verification has

    @property
    def entries(self) -> int:
        """Of the table that is built for a variable base."""
        return 1 << self.window - 1 if self.window else 8

    @property
    def digits(self) -> int:
        return scalars.window_digits(self.window) if self.window else scalars.DIGITS

    @property
    def lanes(self) -> int:
        """The parts that a scalar is split into."""
        return 1 if self.window else 4
