"""All that a user's kernels need: their callees, their fields' kernels, and specifications."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from limbsmith.generator.dsl.fitting import fit_kernel
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Kernel
from limbsmith.verify.specs.common.divsteps import division_specifications
from limbsmith.verify.specs.common.fields import field_specifications, inversion
from limbsmith.verify.specs.kernel import STATED, Specification
from .annotations import Annotation
from .arrays import BytesType
from .definition import Definition, UserKernel, definition_of
from .elements import FieldType, Inverse
from .errors import Line, fail
from .integers import BYTE
from .structs import StructType
from .types import Type

_Need = Definition | FieldType | Inverse | StructType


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
        elif isinstance(need, Inverse):
            add(need.field)
        found[need] = None

    for kernel in kernels:
        add(definition_of(kernel))
    public = [x for x in found if isinstance(x, Definition) and not x.private]
    for field in (x for each in public for x in _types(each) if isinstance(x, FieldType)):
        for conversion in _conversions(field):
            add(conversion)
    _require_distinct([*found])
    return [*found]


def _helpers(need: _Need) -> list[Kernel]:
    if isinstance(need, FieldType):
        return need.inner.kernels
    return [*need.kernels] if isinstance(need, Inverse) else []


def _require_distinct(needs: list[_Need]) -> None:
    """Types and functions have one space of names in C."""
    owners: dict[str, tuple[str, Line]] = {}

    def claim(name: str, what: str, line: Line) -> None:
        if name in owners:
            (first, at), (second, later) = sorted([owners[name], (what, line)], key=lambda x: x[1])
            fail(
                f"{second} and {first} of line {at.number} are both named {name} in C: rename "
                'one, or give it another with name="..." in Field(...) or @kernel(...)',
                later,
            )
        owners[name] = what, line

    fields = [x for x in needs if isinstance(x, FieldType)]
    theirs = {x: field for field in fields for x in _conversions(field)}
    for need in needs:
        if isinstance(need, Definition) and need in theirs:
            claim(need.name, "a function of the field", theirs[need].line)
        elif not isinstance(need, Inverse):
            what = {Definition: "the kernel", FieldType: "the field", StructType: "the struct"}
            claim(need.name, what[type(need)], need.line)
        for helper in _helpers(need):
            line = need.field.line if isinstance(need, Inverse) else need.line
            claim(helper.name, "a function of the field", line)


def internal_kernels(kernels: Iterable[UserKernel], traits: Traits) -> list[Kernel]:
    """Theirs, and all that those may call under any schedule, with each callee first."""
    found: list[Kernel] = []
    for need in _needs(kernels):
        found += (fit_kernel(x, traits) for x in _helpers(need))
        if isinstance(need, Definition):
            found.append(need.kernel(traits))
    return found


def specifications(kernels: Iterable[UserKernel], traits: Traits) -> dict[str, Specification]:
    """One for each of `internal_kernels`."""
    found: dict[str, Specification] = {}
    for need in _needs(kernels):
        if isinstance(need, Definition):
            found[need.name] = STATED
        elif isinstance(need, FieldType):
            one = need.prime.constant_form(1, traits)
            found |= field_specifications(need.name, need.prime.p, one)
        elif isinstance(need, Inverse):
            name, prime = need.field.name, need.field.prime
            found |= division_specifications(name, prime.p)
            found[f"{name}_inv"] = inversion(prime.p, prime.constant_form(1, traits))
    return found
