"""Python's operators and built-in functions, on values that may hold unknowns.

A term reaches no code of Python's own but that which only moves values about. Whatever is not
listed here is refused, unless all that it is given is known.
"""

from __future__ import annotations

import ast
import functools
import math
import operator
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import islice
from typing import Any

from .flow import Flow, Raised, as_octets
from .packing import layout_of
from .records import compares_members
from .sequences import (
    SEQUENCES,
    Octets,
    Once,
    Part,
    Stream,
    Unusable,
    counted,
    decided,
    entry_of,
    from_bytes,
    joined,
    kind_of,
    length_of,
    mapped,
    members_of,
    pieces_of,
    sequence,
    sliced,
    to_bytes,
    usable,
)
from .terms import LOGIC, Number, Term, Unfollowed, interval_of

MAX_CASES = 256  # values of an index or a shift that depends on the data
MAX_EXPONENT = 1024  # of a power with no modulus
_ERRORS = ArithmeticError, LookupError, ValueError, TypeError, AttributeError, struct.error
BINARY = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow"},
    **{ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor", ast.MatMult: "matmul"},
}
COMPARISONS = {
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le},
    **{ast.Gt: operator.gt, ast.GtE: operator.ge},
}


class Function:
    """A function that only the interpreter can call."""

    def __init__(self, call: Callable[..., Any]) -> None:
        self.call = call


def is_known(x: Any) -> bool:
    unknown = Term, Stream, Part, Octets, Unusable, Function, Iterator, slice
    return not any(isinstance(piece, unknown) for piece in pieces_of(x))


def is_number(x: Any) -> bool:
    """Any other subclass of int may have operators of its own."""
    return type(x) in (int, bool, Term) or isinstance(x, IntEnum)


def natively(function: Callable[..., Any], *given: Any, **named: Any) -> Any:
    try:
        return function(*given, **named)
    except _ERRORS as error:
        raise Raised(f"{type(error).__name__}: {error}") from None


def _bits_of(x: Number, what: str) -> int:
    if not (ends := interval_of(x)) or ends[0] < 0:
        raise Unfollowed(f"{what} may be negative, or has no bound: reduce it with % first")
    return ends[1].bit_length()


class Operations(Flow):
    def call(self, function: Any, *given: Any, **named: Any) -> Any:
        raise NotImplementedError

    def truth(self, x: Any) -> Number:
        if is_number(x) or isinstance(x, Stream):
            return 1 - self.terms.zero(x.length if isinstance(x, Stream) else x)
        return int(bool(usable(x) if isinstance(x, SEQUENCES) else self.known(x, "a truth value")))

    def known(self, x: Any, what: str) -> Any:
        if not is_known(x):
            raise Unfollowed(f"{what} depends on the inputs: make it a constant")
        return x

    def number(self, x: Any) -> Number:
        if not is_number(x):
            raise Unfollowed(x.reason if isinstance(x, Unusable) else "an integer is wanted here")
        return x

    def entries(self, x: Any) -> Iterable[Any]:
        if isinstance(x, Stream):
            raise Unfollowed("this needs a fixed length: write a `for` loop over the data")
        if isinstance(x, Iterator):
            self.walked(x)
        elif not isinstance(x, SEQUENCES):
            self.known(x, "what is walked")
        walker: Iterable[Any] = natively(iter, usable(x))
        return walker

    def by_cases(self, x: Number, case: Callable[[int], Any]) -> Any:
        """`case` of a number that has few values."""
        if not (ends := interval_of(x)) or ends[1] - ends[0] >= MAX_CASES:
            raise Unfollowed(f"an index or a shift may have over {MAX_CASES} values: mask it")

        def up_to(high: int) -> Any:
            if high == ends[0]:
                return case(high)
            return self.either(
                self.terms.zero(x - high), lambda: case(high), lambda: up_to(high - 1)
            )

        return up_to(ends[1])

    # Operators.

    def binary(self, name: str, x: Any, y: Any) -> Any:
        if is_known([x, y]) and not isinstance(x, list) and not isinstance(y, list):
            return natively(getattr(operator, f"__{name}__"), x, y)
        if is_number(x) and is_number(y):
            return self._arithmetic(name, x, y)
        if name == "mul" and isinstance(y, SEQUENCES) and is_number(x):
            x, y = y, x
        if isinstance(x, SEQUENCES) and name in ("add", "mul") and not hasattr(x, "_fields"):
            return self._joined(x, y) if name == "add" else self._repeated(x, y)
        for one, other, method in (x, y, f"__{name}__"), (y, x, f"__r{name}__"):
            if not is_number(one) and members_of(one) is not None and hasattr(one, method):
                return self.call(getattr(one, method), other)
        raise Unfollowed("this operator needs integers")

    def _arithmetic(self, name: str, x: Number, y: Number) -> Number:
        if name in LOGIC:
            return self.terms.logic(name, x, y)  # type: ignore[arg-type]
        if name in ("add", "sub", "mul"):
            return getattr(operator, name)(x, y)
        if name in ("truediv", "matmul"):
            raise Unfollowed("/ gives a float: write x // c, or x * pow(y, p - 2, p)")
        if isinstance(y, Term):
            if name in ("mod", "floordiv"):
                raise Unfollowed("a divisor depends on the inputs: make it a constant")
            return self.by_cases(y, lambda n: self.number(self.binary(name, x, n)))
        if name == "pow":
            if not 0 <= y <= MAX_EXPONENT:
                raise Unfollowed("this power is negative or large: write pow(x, e, p)")
            return x**y
        if name in ("lshift", "rshift"):
            y = natively(operator.lshift, 1, y)
        self.require(y != 0, "ZeroDivisionError")
        return x * y if name == "lshift" else x % y if name == "mod" else x // y

    def _joined(self, x: Any, y: Any) -> Any:
        self.require(kind_of(x) is kind_of(y) is not range, "TypeError: these cannot be joined")
        if isinstance(x, Stream) or isinstance(y, Stream):
            first, second = (z if isinstance(z, Stream) else [*z] for z in (x, y))
            return joined(self.terms, first, second, kind_of(x))
        return self._like(x, [*x, *y])

    def _repeated(self, x: Any, times: Number) -> Any:
        entries = [*self.entries(x)]
        if not isinstance(times, Term):
            return self._like(x, entries * self.number(times))
        length = counted(self.terms, times, 1) * len(entries)
        self.freeze(entries)
        made = sequence(length, lambda n: entry_of(entries, n % len(entries)), kind_of(x))
        return self.own(made) if kind_of(x) is list else made

    def _like(self, x: Any, entries: list[Any]) -> Any:
        """A `bytes` is told from a `bytearray` by having no owner."""
        made = kind_of(x)(entries)
        return self.own(made) if type(made) is list or self.owns(x) else made

    def compare(self, kind: ast.cmpop, x: Any, y: Any) -> Number:
        if isinstance(kind, ast.Is | ast.IsNot):
            if not any(z is None or type(z) is object for z in (x, y)):
                raise Unfollowed("`is` does not compare values: write ==")
            return (x is y) == isinstance(kind, ast.Is)
        if isinstance(kind, ast.In | ast.NotIn):
            if isinstance(y, range) and y.step == 1 and isinstance(x, Term):
                absent = 1 - self.terms.all(
                    [self._at_most(y.start, x), self._at_most(x, y.stop - 1)]
                )
            elif is_known([x, y]):
                absent = not natively(operator.contains, y, x)
            elif isinstance(y, (*SEQUENCES, set, frozenset, dict)):
                absent = self.terms.all(1 - self._equal(self.number(x), z) for z in self.entries(y))
            else:
                raise Unfollowed("`in` is followed only for a list, a tuple, a range or a set")
            return absent if isinstance(kind, ast.NotIn) else 1 - absent
        if is_known([x, y]):
            return natively(COMPARISONS[type(kind)], x, y)
        if isinstance(kind, ast.Eq | ast.NotEq):
            return self._equal(x, y) if isinstance(kind, ast.Eq) else 1 - self._equal(x, y)
        x, y = (x, y) if isinstance(kind, ast.LtE | ast.Gt) else (y, x)
        if kind_of(x) is kind_of(y) is Octets and length_of(x) == length_of(y):
            x, y = self._from_bytes(x), self._from_bytes(y)
        at_most = self._at_most(self.number(x), self.number(y))
        return at_most if isinstance(kind, ast.LtE | ast.GtE) else 1 - at_most

    def _at_most(self, x: Number, y: Number) -> Number:
        return 1 - self.terms.negative(y - x)

    def _equal(self, x: Any, y: Any) -> Number:
        terms = self.terms
        if kind_of(x) is kind_of(y) is Octets and Stream not in (type(x), type(y)):
            numbers = (from_bytes(terms, [*map(self.number, z)]) for z in (x, y))
            return terms.zero(operator.sub(*numbers)) if len(x) == len(y) else 0
        if isinstance(x, Stream) and isinstance(y, Stream) and x.kind is y.kind:
            if not decided(terms.zero(x.length - y.length)):
                return 0
            return self._all(Stream(x.length, lambda n: self._equal(x.at(n), y.at(n)), list))
        if not all(is_number(z) or compares_members(z) for z in pieces_of((x, y))):
            raise Unfollowed("these cannot be compared: compare their members")
        bits: list[Number] = []
        mapped(lambda ours, theirs: bits.append(terms.zero(ours - theirs)), x, y)
        return terms.all(bits)

    def item(self, x: Any, index: Any) -> Any:
        if isinstance(x, Part):
            return self.item(x.entries, x.within(index))
        if isinstance(index, slice):
            if isinstance(x, Stream) or not is_known([index.start, index.stop, index.step]):
                found = sliced(self.terms, x if isinstance(x, Stream) else [*x], index, kind_of(x))
                return self.own(found) if type(found) is list else found
            found = natively(operator.getitem, x, index)
            return self._like(x, found) if isinstance(x, list) else found
        if isinstance(x, Stream):
            index = index + x.length if decided(self.terms.negative(self.number(index))) else index
            inside = [self._at_most(0, index), self._at_most(index, x.length - 1)]
            self.require(all(map(decided, inside)), "IndexError")
            return x.at(index)
        if isinstance(index, Term):
            return self.by_cases(index, lambda n: self.item(x, n))
        return natively(operator.getitem, x, self.known(index, "a key"))

    def set_item(self, x: Any, index: Any, value: Any) -> None:
        if isinstance(x, Part):
            self.set_item(x.entries, x.within(index), value)
        elif isinstance(index, Term):
            self.by_cases(index, lambda n: self.set_item(x, n, value))
        elif isinstance(index, slice):
            self.changing(x)
            self.known([index.start, index.stop, index.step], "a slice that is assigned to")
            natively(operator.setitem, x, index, self._checked(x, self.entries(value)))
        else:
            bit, old = self.changing(x, resized=False), self.item(x, index)
            (value,) = self._checked(x, [value])
            x[index] = self.merged(bit, value, old) if isinstance(bit, Term) else value

    def _checked(self, x: Any, entries: Iterable[Any]) -> list[Any]:
        entries = list(entries)
        for entry in entries if isinstance(x, Octets) else ():
            self._require_within(entry, 0, 255, "ValueError: a byte must be in range(256)")
        return entries

    def _require_within(self, x: Any, low: int, high: int, problem: str) -> None:
        self.require(self._at_most(low, self.number(x)), problem)
        self.require(self._at_most(x, high), problem)

    # Functions and methods.

    def built_in(self, function: Any) -> Callable[..., Any] | None:
        table: dict[Any, Callable[..., Any]] = {
            **{int: lambda x: self.number(x) + 0, bool: self.truth, len: self._len},
            **{pow: self._pow, divmod: self._divmod, abs: self._abs, range: self._range},
            **{min: functools.partial(self._extreme, 1), max: functools.partial(self._extreme, -1)},
            **{sum: self._sum, all: self._all, any: self._any, math.prod: self._prod},
            **{zip: self._zip, enumerate: self._enumerate, reversed: self._reversed},
            **{list: self._list, tuple: lambda x=(): tuple(self.entries(x)), map: self._map},
            **{bytes: self._bytes, bytearray: self._bytearray},
            **{int.from_bytes: self._from_bytes, int.to_bytes: self._to_bytes},
            **{struct.pack: self._pack, struct.unpack: self._unpack},
            **{functools.reduce: self._reduce, isinstance: self._isinstance},
            **{
                getattr(operator, f"__{name}__"): functools.partial(self.binary, name)
                for name in BINARY.values()
            },
        }
        return next((ours for theirs, ours in table.items() if theirs == function), None)

    def method(self, x: Any, name: str) -> Callable[..., Any] | None:
        table: dict[str, Callable[..., Any]] = {}
        if is_number(x):
            table = {"to_bytes": self._to_bytes, "bit_count": self._bit_count}
            table["bit_length"] = self._bit_length
        elif isinstance(x, list):
            table = {
                "append": lambda x, y: self.extend(x, [y]),
                "extend": self.extend,
                "copy": lambda x: self._like(x, x),
            }
        if kind_of(x) is Octets:
            table |= {"join": self._join, "ljust": self._ljust}
        return functools.partial(table[name], x) if name in table else None

    def extend(self, x: list[Any], more: Any) -> None:
        self.changing(x)
        x += self._checked(x, self.entries(more))

    def _isinstance(self, x: Any, kinds: Any) -> bool:
        """Only if the answer is the same for each type that it might have on integers."""
        examples = [x]
        if is_number(x):
            examples = [0, False]
        elif kind_of(x) is Octets:
            examples = [b"", bytearray()]
        if (
            isinstance(x, Stream | Part | Function)
            or len({isinstance(y, kinds) for y in examples}) > 1
        ):
            raise Unfollowed("this type is not known: leave out the test")
        return isinstance(examples[0], kinds)

    def _len(self, x: Any) -> Number:
        return x.length if isinstance(x, Part) else natively(length_of, x)

    def _pow(self, base: Number, exp: Number, mod: Any = None) -> Number:
        if mod is None:
            return self.binary("pow", base, exp)
        if self.number(self.known(mod, "a modulus")) < 2:
            raise Unfollowed("a modulus must be above 1")
        if isinstance(exp, Term):
            found = 1
            for n in reversed(range(_bits_of(exp, "an exponent"))):
                factor = self.terms.choice(self.terms.field(exp, n, 1), self.number(base), 1)
                found = found * found * factor % mod
            return found
        if self.number(exp) < 0:
            from sympy import isprime

            if not isprime(mod):
                raise Unfollowed("an inverse is followed only modulo a prime")
            self.require(self.truth(self.number(base) % mod), "ValueError: 0 has no inverse")
            exp *= 2 - mod
        return self.terms.power(self.number(base), exp, mod)

    def _divmod(self, x: Number, y: Number) -> tuple[Number, Number]:
        return self.binary("floordiv", x, y), self.binary("mod", x, y)

    def _abs(self, x: Number) -> Number:
        return self.terms.choice(self.terms.negative(self.number(x)), -x, x)

    def _bit_count(self, x: Number) -> Number:
        return sum(self.terms.field(x, n, 1) for n in range(_bits_of(x, "what is counted")))

    def _bit_length(self, x: Number) -> Number:
        if not isinstance(x, Term):
            return x.bit_length()
        return sum(self._at_most(1 << n, x) for n in range(_bits_of(x, "what is measured")))

    def _range(self, *given: Number) -> Any:
        start, stop, step = (0, *given, 1) if len(given) == 1 else (*given, 1)[:3]
        self.require(self.number(self.known(step, "the step of a range")) != 0, "ValueError")
        distance = (self.number(stop) - self.number(start)) * (1 if step > 0 else -1)
        return sequence(counted(self.terms, distance, abs(step)), lambda n: start + n * step, range)

    def _folded(self, step: Callable[[Any, Any], Any], entries: Any, *start: Any) -> Any:
        if not isinstance(entries, Stream):
            return natively(functools.reduce, step, self.entries(entries), *start)
        entries = self.walked(entries)
        if not start:
            start, entries = (self.item(entries, 0),), self.item(entries, slice(1, None))
        return self.fold(entries, start[0], lambda state, entry, _: step(state, entry))[0]

    def _reduce(self, function: Any, entries: Any, *start: Any) -> Any:
        return self._folded(functools.partial(self.call, function), entries, *start)

    def _sum(self, entries: Any, start: Any = 0) -> Any:
        return self._folded(functools.partial(self.binary, "add"), entries, start)

    def _prod(self, entries: Any, start: Any = 1) -> Any:
        return self._folded(functools.partial(self.binary, "mul"), entries, start)

    def _all(self, entries: Any) -> Number:
        with self.unchanging():
            return self._folded(lambda x, y: self.terms.all([x, self.truth(y)]), entries, 1)

    def _any(self, entries: Any) -> Number:
        with self.unchanging():
            return self._folded(lambda x, y: self.terms.logic("or", x, self.truth(y)), entries, 0)

    def _extreme(self, sign: int, *given: Any, default: Any = None) -> Number:
        def step(x: Number, y: Number) -> Number:
            gap = (self.number(y) - self.number(x)) * sign
            return self.terms.choice(self.terms.negative(gap), y, x)

        entries = given if len(given) > 1 else given[0]
        if not isinstance(entries, Stream) and not (entries := [*self.entries(entries)]):
            self.require(default is not None, "ValueError: there is no entry")
            return default
        ends = interval_of(self.number(self.item(entries, 0)))
        if not (ends and isinstance(entries, Stream)):
            return self._folded(step, entries)

        def bounded(x: Number, y: Number) -> Number:
            self._require_within(y, *ends, "an entry is beyond the first one's bounds")
            return step(x, y)

        return self._folded(bounded, entries, ends[sign > 0])  # as a kernel's loop would begin

    def _zip(self, *given: Any, strict: bool = False) -> Any:
        if not any(isinstance(x, Stream) for x in given):
            return self.own(zip(*map(self.entries, given), strict=strict))
        computes = any(isinstance(x, Once) and x.computes for x in given)
        given = tuple(
            self.walked(x) if isinstance(x, Stream) else [*self.entries(x)] for x in given
        )
        lengths = [*map(length_of, given)]
        least = functools.reduce(lambda x, y: x if decided(self._at_most(x, y)) else y, lengths)
        same = not strict or all(decided(self.terms.zero(x - least)) for x in lengths)
        self.require(same, "ValueError: the lengths differ")
        rows = sequence(least, lambda n: tuple(entry_of(x, n) for x in given), list)
        return self.once(rows, computes)

    def _enumerate(self, x: Any, start: int = 0) -> Any:
        if isinstance(x, Stream):
            return self._zip(self._range(start, self.number(start) + x.length), x)
        return self.own(enumerate(self.entries(x), self.known(start, "the first index")))

    def _reversed(self, x: Any) -> Any:
        if isinstance(x, Stream):
            return self.once(self.item(x, slice(None, None, -1)), computes=False)
        return self.own(natively(reversed, x))

    def _map(self, function: Any, *given: Any) -> Any:
        if not isinstance(rows := self._zip(*given), Stream):
            return self.own(self.call(function, *row) for row in rows)
        return self.once(self.collected(rows, lambda x: [self.call(function, *x)]), computes=True)

    def _list(self, x: Any = ()) -> Any:
        if isinstance(x, Stream):
            return self.own(Stream(x.length, self.walked(x).at, list))
        return self.own([*self.entries(x)])

    def _bytes(self, x: Any = ()) -> Any:
        if is_number(x):
            self.require(self._at_most(0, x), "ValueError: negative count")
            return as_octets(self._repeated(b"\0", x))
        if isinstance(x, Stream):
            self.walked(x)
            return Stream(x.length, lambda n: self._byte(x.at(n)), Octets)
        return Octets(self._checked(Octets(), self.entries(x)))

    def _bytearray(self, x: Any = ()) -> Any:
        self.has_bytearray = True
        return self.own(self._bytes(x))

    def _byte(self, x: Any) -> Number:
        if not (ends := interval_of(self.number(x))) or ends[0] < 0 or ends[1] > 255:
            raise Unfollowed("these are not seen to be bytes: write % 256")
        return x

    def _join(self, between: Sequence[Number], pieces: Any) -> Any:
        if len(between):
            raise Unfollowed('only b"".join is followed')

        def octets(piece: Any) -> Iterable[Number]:
            self.require(kind_of(piece) is Octets, "TypeError: only bytes can be joined")
            return self.entries(piece)

        if isinstance(pieces, Stream):
            return as_octets(self.collected(pieces, octets))
        return Octets(x for piece in self.entries(pieces) for x in octets(piece))

    def _ljust(self, x: Any, width: Number, fill: bytes = b" ") -> Any:
        return self._joined(x, self._repeated(fill, width - length_of(x)))

    def _ordered(self, octets: Iterable[Number], order: str) -> Octets:
        self.require(order in ("little", "big"), "ValueError: there is no such byteorder")
        return Octets([*octets][:: 1 if order == "little" else -1])

    def _from_bytes(self, x: Any, byteorder: str = "big", *, signed: bool = False) -> Number:
        octets = self._ordered(self._checked(Octets(), self.entries(x)), byteorder)
        total = from_bytes(self.terms, octets)
        if octets and self.known(signed, "`signed`"):
            return total - octets[-1] // 128 * 256 ** len(octets)
        return total

    def _to_bytes(
        self, x: Number, length: int = 1, byteorder: str = "big", *, signed: bool = False
    ) -> Octets:
        self.require(self.known(length, "a length") >= 0, "ValueError: negative length")
        low = -(256**length // 2) if self.known(signed, "`signed`") else 0
        self._require_within(x, low, low + 256**length - 1, "OverflowError: int too big to convert")
        return self._ordered(to_bytes(self.terms, x, length), byteorder)

    def _pack(self, text: str, *numbers: Number) -> Octets:
        order, kinds = layout_of(text)
        pairs = zip(numbers, kinds, strict=True)
        parts = (self._to_bytes(x, size, order, signed=signed) for x, (size, signed) in pairs)
        return Octets(x for part in parts for x in part)

    def _unpack(self, text: str, x: Any) -> tuple[Number, ...]:
        (order, kinds), rest = layout_of(text), iter(octets := [*self.entries(x)])
        fits = kind_of(x) is Octets and len(octets) == sum(size for size, _ in kinds)
        self.require(fits, "struct.error: these are not the bytes that the format needs")
        return tuple(self._from_bytes([*islice(rest, n)], order, signed=s) for n, s in kinds)
