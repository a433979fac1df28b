"""Lets one kernel serve every machine, though the sizes and bounds in its contract vary.

A kernel is declared once, with a `PerMachine` shape for each number that depends on the machine.
Fitting puts one machine's shapes in their place. The builder fits whatever it is given.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from ..errors import GenerationError
from .program import Traits
from .signature import Array, Cell, Count, Kernel, Length, Parameter, Shape, Struct, aligned_number


@dataclass(frozen=True)
class PerMachine(Shape):
    size_on: Callable[[Traits], int]
    bound_on: Callable[[Traits], int]

    def _flatten(self) -> Iterable[Cell]:
        raise GenerationError(f"the size of {self.c_type} depends on the machine: `fit` it first")


def machine_number(
    size: Callable[[Traits], int], bound: Callable[[Traits], int], c_type: str = "ls_limb"
) -> Shape:
    """An aligned number whose size in bytes, and whose bound, depend on the machine."""
    return PerMachine(c_type, True, size, bound)


def fit(shape: Shape, traits: Traits) -> Shape:
    match shape:
        case PerMachine():
            return aligned_number(shape.size_on(traits), shape.bound_on(traits), shape.c_type)
        case Array():
            return replace(shape, entry=fit(shape.entry, traits))
        case Struct():
            members = tuple((name, fit(member, traits)) for name, member in shape.members)
            return replace(shape, members=members)
    return shape


def fit_kernel(kernel: Kernel, traits: Traits) -> Kernel:
    def fitted(x: Parameter) -> Parameter:
        if isinstance(x, Length):
            return replace(x, max=min(x.max, 2**traits.size_bits - 1))
        return x if isinstance(x, Count) else replace(x, shape=fit(x.shape, traits))

    return replace(kernel, parameters=tuple(map(fitted, kernel.parameters)))


def widest_size(shape: Shape) -> int:
    """The size with 32-bit limbs, which is the largest on any machine. It serves for estimates."""
    return fit(shape, Traits(32)).size
