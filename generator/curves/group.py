"""A curve's group, as its tables of multiples and their lookups see it."""

from abc import ABC, abstractmethod
from typing import Any

from ..dsl.memory import Ref
from ..dsl.numbers import Number
from ..dsl.signature import Struct
from ..fields.finite_field import FiniteField


class Group(ABC):
    stem: str  # It begins the names of the kernels and the C types.
    field: FiniteField[Any]
    base: Any  # a point, whose coordinates are `Known`
    order: int  # of that point
    cached: Struct  # an entry of a table that is made at run time
    affine_cached: Struct  # an entry of a table in flash

    # On points that are known while generating.

    @abstractmethod
    def twice(self, p: Any) -> Any: ...

    @abstractmethod
    def sum(self, p: Any, q: Any) -> Any:
        """Of two points that are neither equal nor opposite."""

    @abstractmethod
    def stored(self, p: Any) -> Any:
        """A dataclass with the members of `affine_cached`."""

    # On either kind of entry, within a kernel.

    @abstractmethod
    def copy_signed(self, r: Ref, entry: Ref, negative: Number) -> None:
        """r = the entry, negated if the bit is set. Addresses may depend on that bit."""

    @abstractmethod
    def negate_if(self, r: Ref, negative: Number) -> None:
        """Negates the entry in place if the bit is set, on which no address depends."""
