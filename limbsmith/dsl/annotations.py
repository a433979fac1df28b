"""The types, as a user writes them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from limbsmith.generator.errors import InputError
from limbsmith.generator.fields.registry import parse_prime
from .arrays import ArrayType, BytesType
from .elements import FieldType
from .errors import KernelError, describe, fail, running_line, whole_number
from .integers import BYTE, MAX_BITS, IntegerType
from .names import identifier
from .trace import ACTIVE, Symbolic
from .types import MAX_LEAVES, Type


@dataclass(frozen=True)
class Varying:
    """An array whose length is known only when the kernel runs."""

    entry: Type
    shared: str = ""  # the name of its length, if other parameters may have the same

    def __str__(self) -> str:
        return "Bytes" if self.entry == BYTE else f"Array[{self.entry}]"


@dataclass(frozen=True)
class Changing:
    """A parameter that is both read and written."""

    inner: Type | Varying

    def __str__(self) -> str:
        return f"InOut[{self.inner}]"


@dataclass(frozen=True)
class Counting:
    def __str__(self) -> str:
        return "Count"


@dataclass(frozen=True)
class _SharedLength:
    _name: str

    def __repr__(self) -> str:
        return f'Count("{self._name}"), the length of an array'


Meaning = Type | Varying | Changing | Counting


class _Table:
    """Plain constants, which a kernel may index by one of its own integers."""

    _type: Type

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, Symbolic):
            return self._type.convert(self, "the table")[index]
        return super().__getitem__(index)  # type: ignore[misc]


class _ListTable(_Table, list[object]):
    pass


class _ByteTable(_Table, bytes):
    pass


class Annotation:
    __slots__ = ("_meaning",)

    def __init__(self, meaning: Meaning) -> None:
        self._meaning = meaning

    def __repr__(self) -> str:
        return str(self._meaning)

    def __call__(self, value: object) -> Any:
        """The value, as one of this type. Outside a kernel it stays a plain one."""
        type_ = fixed_type(self, "the type of a value")
        if ACTIVE.get():
            return type_.convert(value, "the value")
        if isinstance(type_, ArrayType) and isinstance(value, bytes | list | tuple):
            kind = _ByteTable if isinstance(value, bytes) else _ListTable
            (table := kind(value))._type = type_
            return table
        return value


class Field(Annotation):
    """The integers modulo an odd prime of 64 to 521 bits. In C its elements are ls_`name`."""

    __slots__ = ()
    _meaning: FieldType

    def __init__(self, prime: str | int, *, name: str | None = None) -> None:
        if not isinstance(prime, str | int):
            fail(f'the prime is {describe(prime)}: write it as in Field("2^130 - 5")')
        try:
            parsed = parse_prime(prime if isinstance(prime, str) else hex(prime))
        except InputError as error:
            fail(str(error))
        name = f"fp{parsed.bits}" if name is None else identifier(name, "a field's name")
        if name.startswith("_"):
            fail("C calls a field's from_bytes, so its name cannot be private: begin with a letter")
        super().__init__(FieldType(parsed, name, running_line()))

    @property
    def p(self) -> int:
        return self._meaning.prime.p

    def __call__(self, value: object) -> Any:
        """The element that an integer is congruent to. Outside a kernel that is a plain int."""
        if ACTIVE.get():
            return self._meaning.of_integer(value)
        if not isinstance(value, int):
            fail(f"an element is made of an int, and this is {describe(value)}: write F(5)")
        return value % self.p


class _Subscripted:
    def __new__(cls, *_: object, **__: object) -> NoReturn:
        fail(f"{cls.__name__} is not called: {cls.__doc__}")


class UInt(_Subscripted):
    """UInt[n] is an integer from 0 to 2^n − 1, and UInt[1] is a bit."""

    def __class_getitem__(cls, bits: int) -> Annotation:
        return Annotation(IntegerType(whole_number(bits, "the number of bits", 1, MAX_BITS)))


class Bytes(_Subscripted):
    """Bytes[n] is n bytes, and Bytes alone is as many as the caller gives."""

    def __class_getitem__(cls, length: object) -> Annotation:
        if isinstance(length, _SharedLength):
            return Annotation(Varying(BYTE, length._name))
        return Annotation(BytesType(BYTE, whole_number(length, "the length", 1, MAX_LEAVES)))


class Array(_Subscripted):
    """Array[T, n] is n values of the type T, and Array[T] is as many as the caller gives."""

    def __class_getitem__(cls, given: object) -> Annotation:
        entry, *lengths = given if isinstance(given, tuple) and given else (given,)
        type_ = fixed_type(entry, "the type of an array's entries")
        if not lengths:
            return Annotation(Varying(type_))
        if lengths[1:]:
            fail("an array has one length: write Array[Array[T, columns], rows]")
        if isinstance(lengths[0], _SharedLength):
            return Annotation(Varying(type_, lengths[0]._name))
        count = whole_number(lengths[0], "the length", 1, MAX_LEAVES // len(type_.leaves))
        return Annotation(ArrayType(type_, count))


class InOut(_Subscripted):
    """InOut[T] is a parameter of the type T that is both read and written."""

    def __class_getitem__(cls, given: object) -> Annotation:
        inner = meaning_of(given, "the type in InOut[...]")
        if isinstance(inner, Changing | Counting):
            fail(f"{inner} cannot be written: put a type such as UInt[32] in InOut[...]")
        return Annotation(Changing(inner))


class Count:
    """A parameter that is a public size_t. Count("n") is one length for several arrays."""

    def __new__(cls, name: str) -> Any:
        return _SharedLength(identifier(name, "the name of a length"))


_INSTEAD: dict[object, str] = {
    int: "UInt[bits]",
    bool: "UInt[1]",
    float: "UInt[bits], since a kernel has no floats",
    bytes: "Bytes[length], or Bytes",
    bytearray: "InOut[Bytes[length]]",
    list: "Array[type, length]",
    UInt: "UInt[bits]",
    Array: "Array[type, length]",
    InOut: "InOut[type]",
    Field: 'F, after F = Field("2^130 - 5")',
}


def meaning_of(annotation: object, what: str) -> Meaning:
    if annotation is Bytes:
        return Varying(BYTE)
    if annotation is Count:
        return Counting()
    if isinstance(meaning := getattr(annotation, "_meaning", None), Meaning):
        return meaning
    origin = getattr(annotation, "__origin__", annotation)
    anything = "a Field, UInt[bits], Bytes[length], Array[type, length] or a subclass of Struct"
    instead = next((cure for x, cure in _INSTEAD.items() if x is origin), anything)
    fail(f"{what} is {describe(origin)}, which is no type of a kernel: write {instead}")


def fixed_type(annotation: object, what: str) -> Type:
    if not isinstance(meaning := meaning_of(annotation, what), Type):
        fail(
            f"{what} cannot be {meaning}, which is only for parameters: write a type of a fixed "
            "size, such as Bytes[16], Array[F, 4] or UInt[32]"
        )
    return meaning


def evaluated(annotation: object, outer: dict[str, Any], inner: Mapping[str, Any]) -> object:
    """Under `from __future__ import annotations` each is text, and one in quotes is so twice."""
    for _ in range(2):
        if isinstance(annotation, str):
            try:
                annotation = eval(annotation, outer, inner)
            except KernelError:
                raise
            except Exception as error:
                fail(f"this annotation cannot be read ({error}): define its type above this line")
    return annotation
