"""Structs: a class whose annotations are its members."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, ClassVar, dataclass_transform

from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Shape, struct
from limbsmith.generator.statement import AsStruct, Reading
from .annotations import evaluated, fixed_type
from .errors import Line, blaming, fail, running_line, users_frame
from .names import identifier, member_name
from .source import member_line
from .trace import ACTIVE, Step
from .types import MAX_LEAVES, Leaf, Type

ALIGNMENT = 4  # the most that a word or a limb needs, on any machine


@dataclass(frozen=True)
class StructType(Type):
    kind: type
    members: tuple[tuple[str, Type], ...]
    line: Line = field(compare=False)

    @property
    def name(self) -> str:
        return self.kind.__name__

    def __str__(self) -> str:
        return self.name

    @cached_property
    def leaves(self) -> tuple[Leaf, ...]:
        return tuple(leaf for _, member in self.members for leaf in member.leaves)

    @property
    def shape(self) -> Shape:
        shapes = {name: member.shape for name, member in self.members}
        aligned = any(x.aligned for x in shapes.values())
        return replace(struct(f"ls_{self.name}", **shapes), aligned=aligned)

    def reading(self, traits: Traits) -> Reading:
        members = tuple((name, member.reading(traits)) for name, member in self.members)
        return AsStruct(self.name, members, self.kind)

    def refs(self, ref: Ref) -> list[Ref]:
        return [leaf for name, member in self.members for leaf in member.refs(ref.member(name))]

    def build(self, steps: Iterator[Step]) -> Any:
        return self.kind(*(member.build(steps) for _, member in self.members))

    def _steps(self, value: object, what: str) -> list[Step]:
        if type(value) is not self.kind:
            names = ", ".join(name for name, _ in self.members)
            self.refuse(value, what, f"write {self.name}({names})")
        return [x for name, member in self.members for x in member.steps(vars(value)[name], name)]

    def parts(self) -> Iterator[Type]:
        yield self
        for _, member in self.members:
            yield from member.parts()


@dataclass_transform(frozen_default=True)
class Struct:
    """A subclass lists its members as annotations. It is a frozen dataclass."""

    _meaning: ClassVar[StructType]

    def __init_subclass__(cls) -> None:
        frame, line, members = users_frame(), running_line(), {}
        identifier(cls.__name__, "a struct's name")
        if cls.__bases__ != (Struct,):
            fail("a struct extends only Struct: make the other one a member of it")
        for name, annotation in inspect.get_annotations(cls).items():
            with blaming(member_line(line, name)):
                if name in vars(cls):
                    fail(f"the member {name} has a default: remove it, and always give its value")
                written = evaluated(annotation, frame.f_globals, frame.f_locals)
                members[member_name(name)] = fixed_type(written, f"the type of {name}")
        cls._meaning = StructType(cls, tuple(members.items()), line)
        _check_layout(cls._meaning)
        cls.__annotations__ = dict.fromkeys(members, object)
        dataclass(frozen=True, eq=False)(cls)

    def __post_init__(self) -> None:
        """In a kernel, each member is checked. In a specification it is any plain value."""
        for name, member in self._meaning.members if ACTIVE.get() else ():
            vars(self)[name] = member.convert(vars(self)[name], f"the member {name}")

    def __eq__(self, other: object) -> Any:
        if type(other) is not type(self):
            if ACTIVE.get():
                self._meaning.steps(other, "the other operand")
            return NotImplemented
        return reduce(operator.and_, (x == vars(other)[name] for name, x in vars(self).items()))

    def __ne__(self, other: object) -> Any:
        return (self == other) ^ True

    def __bool__(self) -> bool:
        if ACTIVE.get():
            fail("a struct is neither true nor false: compare it with ==, and choose with `select`")
        return True


def _check_layout(type_: StructType) -> None:
    """C would put padding after a member of odd bytes, and the generator's shapes have none."""
    if not type_.members:
        fail("a struct needs members: annotate them in its body, as in `x: F`")
    if len(type_.leaves) > MAX_LEAVES:
        fail(f"a type holds at most {MAX_LEAVES} integers, bytes and elements: split this one")
    for name, member in type_.members if type_.shape.aligned else ():
        if not member.shape.aligned and (size := member.shape.size) % ALIGNMENT:
            fail(
                f"the member {name} has {size} bytes, so C would pad it: beside integers or "
                f"elements it needs a multiple of {ALIGNMENT}, such as {size + -size % ALIGNMENT}",
                member_line(type_.line, name),
            )
