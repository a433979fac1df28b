"""All that a user's kernels need: their callees, their fields' kernels, and specifications."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from limbsmith.generator.dsl.fitting import fit_kernel
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Kernel
from limbsmith.verify.specs.common.fields import bare_field_specifications
from limbsmith.verify.specs.kernel import STATED, Specification
from .annotations import Annotation
from .arrays import BytesType
from .definition import Definition, UserKernel, definition_of
from .elements import FieldType, Helpers
from .errors import Line, fail
from .integers import BYTE
from .structs import StructType
from .types import Type

_Need = Definition | FieldType | Helpers | StructType


@cache
def _conversions(field: FieldType) -> tuple[Definition, Definition]:
    """The kernels by which C gets elements in and out, since their forms are not plain numbers."""
    size, prime = field.prime.bytes, field.prime

    def from_bytes(bytes: Any) -> Any:
        return field.of_integer(bytes.to_int("little"))

    def to_bytes(a: Any) -> Any:
        return a.to_int().to_bytes(size, "little")

    def define(function: Any, spec: Any, doc: str, types: dict[str, Type]) -> Definition:
        function.__annotations__ = {name: Annotation(x) for name, x in types.items()}
        function.__doc__ = doc
        return Definition(function, spec, f"{field.name}_{function.__name__}", {})

    encoded = BytesType(BYTE, size)
    return (
        define(
            from_bytes,
            lambda bytes: int.from_bytes(bytes, "little"),
            f"The little-endian number in bytes, whatever its value, modulo {prime}.",
            {"bytes": encoded, "return": field},
        ),
        define(
            to_bytes,
            lambda a: a.to_bytes(size, "little"),
            f"The number below {prime} that a stands for, in little-endian bytes.",
            {"a": field, "return": encoded},
        ),
    )


def _types(definition: Definition) -> Iterator[Type]:
    for type_ in (*definition.results.values(), *(x.type for x in definition.parameters.values())):
        yield from type_.parts() if type_ else ()


def _needs(kernels: Iterable[UserKernel]) -> list[_Need]:
    """Each comes after those that it needs."""
    found: dict[_Need, None] = {}

    def add(need: object) -> None:
        if need in found or not isinstance(need, _Need):
            return
        if isinstance(need, Definition):
            for x in (*_types(need), *need.trace.needs):
                add(x)
        elif isinstance(need, Helpers):
            add(need.field)
            if need.part != "arithmetic":
                add(Helpers(need.field, "arithmetic"))
        found[need] = None

    for kernel in kernels:
        add(definition_of(kernel))
    public = [x for x in found if isinstance(x, Definition) and not x.private]
    for field in (x for each in public for x in _types(each) if isinstance(x, FieldType)):
        for conversion in _conversions(field):
            add(conversion)
    _require_distinct([*found])
    return [*found]


def _names(needs: list[_Need]) -> Iterator[tuple[str, str, Line]]:
    """Each name that they have in C, with what has it and where that is defined."""
    theirs = {y: x for x in needs if isinstance(x, FieldType) for y in _conversions(x)}
    kinds = {Definition: "the kernel", FieldType: "the field", StructType: "the struct"}
    shared: dict[str, Line] = {}  # one such kernel serves every field
    for need in needs:
        if isinstance(need, Helpers):
            shared |= {x.name: need.field.line for x in need.kernels if not x.of_field}
            for x in (x for x in need.kernels if x.of_field):
                yield x.name, "a function of the field", need.field.line
        elif isinstance(need, Definition) and need in theirs:
            yield need.name, "a function of the field", theirs[need].line
        else:
            yield need.name, kinds[type(need)], need.line
    yield from ((name, "a function of the field", line) for name, line in shared.items())


def _require_distinct(needs: list[_Need]) -> None:
    """Types and functions have one space of names in C. The later line takes the blame."""
    owners: dict[str, tuple[str, Line]] = {}
    for name, what, line in sorted(_names(needs), key=lambda x: x[2]):
        if name in owners:
            first, at = owners[name]
            fail(
                f"{what} and {first} of line {at.number} are both named {name} in C: rename one, "
                'or give it another with name="..." in Field(...) or @kernel(...)',
                line,
            )
        owners[name] = what, line


def internal_kernels(kernels: Iterable[UserKernel], traits: Traits) -> list[Kernel]:
    """Theirs, and all that those may call under any schedule, with each callee first."""
    found: dict[str, Kernel] = {}
    for need in _needs(kernels):
        if isinstance(need, Helpers):
            found |= {x.name: fit_kernel(x, traits) for x in need.kernels}
        elif isinstance(need, Definition):
            found[need.name] = need.kernel(traits)
    return [*found.values()]


def specifications(kernels: Iterable[UserKernel], traits: Traits) -> dict[str, Specification]:
    """One for each of `internal_kernels`. A field's have those of their twins in a bare field."""
    found: dict[str, Specification] = {}
    for need in _needs(kernels):
        if isinstance(need, Helpers):
            stem, prime = need.field.name, need.field.prime
            bare = bare_field_specifications(prime.p, prime.constant_form(1, traits))
            for x in need.kernels:
                twin = "field" + x.name.removeprefix(stem) if x.of_field else x.name
                found[x.name] = bare[twin]
        elif isinstance(need, Definition):
            found[need.name] = STATED
    return found
