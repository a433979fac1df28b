"""What limbsmith.h declares of a user's own kernels: their C types, and their prototypes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..dsl.program import Traits
from ..dsl.signature import Count, Kernel
from .contract import comment, prototype
from .structs import struct_declarations

# A symbol of a kernel's name and this ending shows, in a linked image, that the kernel is a user's.
USER_MARK = ".user"


@dataclass(frozen=True)
class Interface:
    kernels: Sequence[Kernel]
    remarks: Mapping[str, Sequence[str]]  # the lines above each kernel and type, by its symbol
    traits: Traits

    @property
    def _types(self) -> dict[str, str]:
        """Each declaration by its type. ls_limb is private to the library, so none has it."""
        parameters = (x for kernel in self.kernels for x in kernel.parameters)
        found = struct_declarations(x.shape for x in parameters if not isinstance(x, Count))
        limb = f"uint{self.traits.bits}_t"
        return {x.rpartition(" ")[2][:-1]: re.sub(r"\bls_limb\b", limb, x) for x in found}

    @property
    def type_names(self) -> list[str]:
        """Without the prefix."""
        return [name.removeprefix("ls_") for name in self._types]

    @property
    def declarations(self) -> Iterator[tuple[list[str], str]]:
        """Each with the lines of its comment."""
        functions = {f"ls_{kernel.name}": prototype(kernel) for kernel in self.kernels}
        for symbol, declaration in (self._types | functions).items():
            yield [comment(line) for line in self.remarks.get(symbol, ())], declaration
