"""A user's specification means the same on unknowns as in Python, or else it is refused."""

import functools
import importlib.util
import itertools
import linecache
import math
import operator
import struct
from dataclasses import dataclass, field
from enum import IntFlag
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from limbsmith.verify.specs.plain.flow import Raised
from limbsmith.verify.specs.plain.interpreter import Interpreter
from limbsmith.verify.specs.plain.sequences import Octets, Stream, numbers_in
from limbsmith.verify.specs.plain.terms import Terms, Unfollowed, interval_of
from limbsmith.verify.specs.plain.tracing import Evaluation

LOW, HIGH, LONGEST = -5, 6, 3


def compare(function):
    """On every pair of small integers, or every short string of a few bytes."""
    terms = Terms()
    interpreter, takes_data = Interpreter(terms), function.__code__.co_varnames[0] == "data"
    if takes_data:
        variables = [terms.variable("length", (1, LONGEST))]
        given = [Stream(variables[0], lambda n: terms.entry("data", 0, n, 255), Octets)]
        strings = (itertools.product((0, 3, 255), repeat=n + 1) for n in range(LONGEST))
        cases = [([bytes(x)], [len(x)]) for x in itertools.chain(*strings)]
    else:
        given = variables = [terms.variable(name, (LOW, HIGH)) for name in "ab"]
        cases = [(x, x) for x in itertools.product(range(LOW, HIGH + 1), repeat=2)]
    found = numbers_in(interpreter.call(function, *given))
    for arguments, values in cases:
        known = dict(zip(variables, values, strict=True))
        run = Evaluation(terms, interpreter.folds, known, lambda _, n, __, x=arguments: x[0][n])
        is_allowed = all(run.of(x.bit) for x in interpreter.requirements)
        try:
            wanted = numbers_in(function(*arguments))
        except (ArithmeticError, LookupError, ValueError, struct.error):
            assert not is_allowed, arguments
            continue
        assert is_allowed and [*map(run.of, found)] == wanted, arguments
        for x, value in zip(found, wanted, strict=True):
            low, high = interval_of(x) or (value, value)
            assert low <= value <= high


class Pair(NamedTuple):
    x: int
    y: int

    def __add__(self, other):
        return Pair(self.x + other.x, self.y + other.y)

    @property
    def norm(self):
        return self.x**2 + self.y**2

    def is_zero(self):
        return self.x == 0


def early_return(a, b):
    words = [a, b]
    for n in range(3):
        if words[0] == n:
            return words
        words[n % 2] += 1
    return [-x for x in words]


def two_names(a, b):
    first = second = [0, 0, 0]
    if a > b:
        first[a % 3] = b
    second += [a]
    return first


def raising(a, b):
    if a == 3 and b < 0:
        raise ValueError
    return [7, 8, 9][b], (a + 2).to_bytes(1, "big")[0]


def late_name(a, b):
    sums = (a + n for n in range(2))
    a = b
    return list(sums)


def applied(function):
    return function()


def swapped_state(data):
    state = [1, 2]
    for byte in data:
        state[0] ^= byte
        state = [state[1], (state[0] + state[1]) % 256]
    return state


def built_list(data):
    doubled = []
    for n, byte in enumerate(data, 1):
        doubled.append(n * byte)
    return sum(doubled)


def stored_pairs(data):
    pairs = zip(data, reversed(data), strict=True)
    return sum(x * y for x, y in pairs)


def carryless(a, b):
    total, b = 0, b % 8
    while b:
        total ^= a if b & 1 else 0
        a, b = a << 1, b >> 1
    return total


def running_sums(data):
    totals, total = list(data), 0
    for i, x in enumerate(totals):
        totals[i] += x
        total += totals[i]
    return total, len(totals)


FOLLOWED = [
    lambda a, b: (a // 3, a % -4, a // -2, ~a, a >> 1, divmod(a * b, 5), abs(a - b)),
    lambda a, b: (a & b, a | b, a ^ b, a & -4, a << b % 3, (a % 8).bit_count(), 2 ** (b % 4)),
    lambda a, b: (a and b, a or b, not a, a < b <= 2, a in (1, b), b not in range(-1, 3)),
    lambda a, b: (min(a, b, 1), max([a, b]), any((a, b)), all(x > 0 for x in (a, b))),
    lambda a, b: (pow(a, 3, 7), pow(b, -2, 5), math.prod([a, b]), (a, b) == (1, 2)),
    lambda a, b: int.from_bytes((a * b).to_bytes(2, "big", signed=True), "little", signed=True),
    lambda a, b: functools.reduce(operator.xor, map(lambda x: x * b, [a, 3])),  # noqa: C417
    lambda a, b: ((Pair(a, b) + Pair(1, a)).norm, Pair(a, 0) != Pair(b, 0)),
    lambda a, b: applied(Pair(a, b).is_zero),
    lambda a, b: struct.unpack(">hB", struct.pack("<bH", a, b)),
    lambda a, b: (pow(a, b % 8, 11), (a % 16).bit_length(), bytes([a, b]) < b"\x02\x03"),
    carryless,
    early_return,
    two_names,
    raising,
    late_name,
    lambda data: (sum(data), max(data), min(data), all(data), data[-1], data == data[::-1]),
    swapped_state,
    built_list,
    stored_pairs,
    running_sums,
]


@pytest.mark.parametrize("function", FOLLOWED)
def test_it_means_what_python_does(function):
    compare(function)


class Ratio(NamedTuple):
    x: int
    z: int

    def __eq__(self, other):
        return self.x * other.z == other.x * self.z


@dataclass
class Tagged:
    x: int
    tag: int = field(compare=False)


@dataclass
class Indexed:
    x: int

    def __getitem__(self, n):
        return self.x == n


@dataclass
class Cached:
    x: int

    @functools.cached_property
    def is_zero(self):
        return self.x == 0


class Flags(IntFlag):
    ONE = 1


def used_twice(data):
    pairs = enumerate(data)
    return sum(x for _, x in pairs) + sum(n for n, _ in pairs)


def partly_used(a, b):
    values = (x for x in (a, b))
    return any(values) + sum(values)


def skipped_effect(a, b):
    seen = [0]

    def look(x):
        seen[0] += 1
        return x

    return any(look(x) for x in (a, b)), seen


def rebound(data):
    factor = 1
    scaled = (x * factor for x in data)
    factor = 2
    return sum(scaled)


def rebound_in_a_loop(data):
    total = 1
    for x in (byte * total for byte in data):
        total += x
    return total


def length_by_another_name(data):
    first = second = []
    for byte in data:
        first.append(byte)
    return len(second)


def length_in_a_closure(data):
    def count():
        return len(found)

    found = []
    for _ in data:
        found.append(count())
    return sum(found)


def one_state_twice(data):
    first = second = [0]
    for byte in data:
        first[0] += byte
        second[0] += 1
    return first[0]


def grown_by_another_name(data):
    first = second = bytearray(data)
    first += b"\x01"
    return len(second)


def grown_set(a, b):
    first = second = set()
    first |= set(range(1))
    return a in second


def earlier_entry(data):
    totals = list(data)
    for i in range(len(totals)):
        totals[i] += totals[0]
    return sum(totals)


def changed_by_another_name(data):
    first = second = list(data)
    for i in range(len(first)):
        first[i] = 0
    return sum(second)


REFUSED = [
    lambda a, b: (a, b).count(0),
    lambda a, b: Ratio(a, 1) == Ratio(b, 2),
    lambda a, b: Tagged(a, a) == Tagged(a, b),
    lambda a, b: Indexed(a)[0],
    lambda a, b: Cached(a).is_zero,
    lambda a, b: ~(Flags.ONE & a % 2),
    lambda a, b: type(a) is int,
    lambda a, b: isinstance(a, bool),
    lambda a, b: hash(a),
    lambda a, b: {0: 1}.get(a, 0),
    lambda a, b: int(a / 2),
    used_twice,
    partly_used,
    skipped_effect,
    rebound,
    rebound_in_a_loop,
    length_by_another_name,
    length_in_a_closure,
    one_state_twice,
    grown_by_another_name,
    grown_set,
    earlier_entry,
    changed_by_another_name,
]


@pytest.mark.parametrize("function", REFUSED)
def test_what_might_mean_something_else_is_refused(function):
    with pytest.raises(Unfollowed):
        compare(function)


def loaded(path, text):
    path.write_text(text)
    linecache.clearcache()
    module = importlib.util.module_from_spec(importlib.util.spec_from_file_location("x", path))
    exec(compile(text, str(path), "exec"), vars(module))
    return module.f


def test_a_source_that_has_changed_is_refused(tmp_path):
    path, text = tmp_path / "mine.py", "def f(a, b):\n    return a + (b == 5)\n"
    compare(stale := loaded(path, text))
    compare(loaded(path, text.replace("5", "7")))
    with pytest.raises(Unfollowed, match="not what its source now says"):
        compare(stale)


EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b", "a", "b", "0", "1", "-3", "12"]),
    lambda x: st.one_of(
        st.builds("({} {} {})".format, x, st.sampled_from([*"+-*&|^<", "==", "and", "or"]), x),
        st.builds("({} {} {})".format, x, st.sampled_from(["%", "//"]), st.integers(-8, 8)),
        st.builds("({} {} {})".format, x, st.sampled_from(["<<", ">>"]), st.integers(0, 3)),
        st.builds("({} if {} else {})".format, x, x, x),
        st.builds("{}({})".format, st.sampled_from(["-", "~", "abs", "bool"]), x),
    ),
    max_leaves=10,
)


@settings(max_examples=100, deadline=None, database=None, derandomize=True)
@given(EXPRESSIONS)
def test_drawn_expressions(tmp_path_factory, text):
    function = loaded(tmp_path_factory.getbasetemp() / "drawn.py", f"f = lambda a, b: {text}\n")
    try:
        compare(function)
    except Raised:
        with pytest.raises(ZeroDivisionError):
            function(0, 0)
