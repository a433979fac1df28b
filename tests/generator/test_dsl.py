"""The DSL's shapes and calls, what it refuses, and that it says where."""

from dataclasses import replace

import pytest

from limbsmith.generator.arithmetic import balanced
from limbsmith.generator.arithmetic.scan import scan
from limbsmith.generator.arithmetic.selection import exchange, select
from limbsmith.generator.dsl.builder import build
from limbsmith.generator.dsl.choices import Choices
from limbsmith.generator.dsl.fitting import fit
from limbsmith.generator.dsl.linking import build_all
from limbsmith.generator.dsl.numbers import Sum
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import (
    Count,
    Input,
    Kernel,
    Output,
    aligned_number,
    byte_string,
    kernel,
    struct,
)
from limbsmith.generator.errors import GenerationError
from limbsmith.generator.fields.field import Field
from limbsmith.generator.fields.finite_field import store
from limbsmith.generator.fields.formula import Formula
from limbsmith.generator.fields.kernels import field_kernels
from limbsmith.generator.fields.pseudo_mersenne import PseudoMersenne
from limbsmith.generator.fields.quadratic import QuadraticField
from limbsmith.generator.output.contract import comment
from tests.support.interpreter import Interpreter

WORD = byte_string(4)
TABLE = Input("table", byte_string(1).repeat(4))
COPY = Kernel("copy", "", (Output("r", WORD), Input("a", byte_string(4, 1000))), None)


def drops_a_carry(b, r, a, table):
    r.store(a.load() + 1)


def may_go_negative(b, r, a, table):
    r.store(5 - a.load())


def indexes_by_a_secret(b, r, a, table):
    r.store(table.at(a.load().low(2)).load())


def indexes_too_far(b, r, a, table):
    r.store(table.at(a.load().low(3), secret_address=True).load())


def views_too_much(b, r, a, table):
    table.view(byte_string(5))


def loops_on_a_secret(b, r, a, table):
    b.loop(a.load().low(2)).__enter__()


def reads_after_writing(b, r, a, table):
    r.store(0)
    a.load()


def writes_an_input(b, r, a, table):
    a.store(0)


def outgrows_a_loop_variable(b, r, a, table):
    with b.loop(3) as loop:
        loop.carry(b.number(0), 10).value += 1


def uses_a_value_after_its_loop(b, r, a, table):
    with b.loop(3):
        x = a.load()
    r.store(x)


def breaks_a_callees_bound(b, r, a, table):
    b.call(COPY, b.scratch(WORD), a)


def returns_a_secret(b, r, a, table):
    return a.load().is_zero()


@pytest.mark.parametrize(
    ("describe", "problem", "line"),
    [
        (drops_a_carry, "a carry may be lost", "r.store(a.load() + 1)"),
        (may_go_negative, "may be negative", "5 - a.load()"),
        (indexes_by_a_secret, "an address depends on a secret", "table.at("),
        (indexes_too_far, "does not hold 8 entries", "table.at("),
        (views_too_much, "a view of 5 bytes", "table.view("),
        (loops_on_a_secret, "count depends on a secret", "b.loop("),
        (reads_after_writing, "which may alias it", "a.load()"),
        (writes_an_input, "read-only", "a.store(0)"),
        (outgrows_a_loop_variable, "must stay ≤ 10", "with b.loop(3)"),
        (uses_a_value_after_its_loop, "used after it", "r.store(x)"),
        (breaks_a_callees_bound, "contract of copy's a", "b.call("),
        (returns_a_secret, "one public bit", "def returns_a_secret("),
    ],
)
def test_a_broken_rule_names_the_line(describe, problem, line):
    parameters = (Output("r", WORD, ("a",)), Input("a", WORD), TABLE)
    broken = Kernel("broken", "", parameters, describe, returns="it is zero")
    with pytest.raises(GenerationError) as error:
        build(broken, Traits(16), Choices())
    assert problem in str(error.value)
    assert "test_dsl, line" in str(error.value) and line in str(error.value)


FIELD, OTHER = Field(PseudoMersenne(64, 59), "field"), Field(PseudoMersenne(64, 83), "other")
LONG = FIELD.shape
BYTE = byte_string(1)
PARAMETERS = Output("r", BYTE.repeat(4), ("a",)), Input("a", BYTE.repeat(4)), Input("e", LONG)
COPY_BYTE = Kernel(
    "copy", "", (Output("r", BYTE), Input("a", BYTE)), lambda b, r, a: r.store(a.load())
)
IS_ODD = Kernel("is_odd", "", (Input("a", BYTE),), None, "it is odd")
POINT = struct("point", x=LONG, y=LONG, z=LONG)


def built(describe, parameters=PARAMETERS, returns="", bits=8):
    return build(Kernel("k", "", parameters, describe, returns), Traits(bits), Choices())


def refusal(describe, *arguments, **keywords):
    """The problem, and the text of the line that is blamed, which must be of this file."""
    with pytest.raises(GenerationError) as error:
        built(describe, *arguments, **keywords)
    problem, line = str(error.value).split("\n")
    assert line.startswith(f"  {__name__}, line ")
    return problem, line


def variable(b, a):
    return b.loop(2).__enter__().carry(b.number(0), 1)


KINDS = {
    "number": lambda b, a: a.load(),
    "bit": lambda b, a: a.load().is_zero(),
    "sum": lambda b, a: Sum.of(a.load()),
    "ref": lambda b, a: a,
    "element": lambda b, a: FIELD.load(a),
    "pair": lambda b, a: QuadraticField(FIELD, "pair").integer(b, 1),
    "step": lambda b, a: Formula(b).given(FIELD.load(a)),
    "variable": variable,
}
DECISIONS = {
    "cannot test": (
        lambda x, y: 1 if x else 0,
        lambda x, y: not x,
        lambda x, y: x or y,
        lambda x, y: x and y,
        lambda x, y: any([x, y]),
    ),
    "cannot compare": (
        lambda x, y: x == y,
        lambda x, y: x != 0,
        lambda x, y: x in (0, 1),
        lambda x, y: 0 in x,
    ),
    "cannot order": (
        lambda x, y: x < y,
        lambda x, y: x >= 3,
        lambda x, y: min(x, y),
        lambda x, y: max(3, x),
    ),
    "cannot look up": (lambda x, y: x in {0, 1},),
    "cannot count": (lambda x, y: range(x), lambda x, y: [3, 4][x], lambda x, y: int(x)),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("expected", DECISIONS)
def test_python_decides_nothing_by_a_value_of_the_kernel(kind, expected):
    for decide in DECISIONS[expected]:

        def describe(b, r, a, e, decide=decide):
            decide(KINDS[kind](b, e), KINDS[kind](b, e))

        problem, line = refusal(describe)
        assert expected in problem and f"line {decide.__code__.co_firstlineno}:" in line


def borrow(a):
    return a[0].load().wrapping_minus(a[1].load(), 1)[1]


@pytest.mark.parametrize(
    ("describe", "expected"),
    [
        (lambda b, r, a, e: select(borrow(a), e.load(), e.load()), "only a bit"),
        (lambda b, r, a, e: exchange(borrow(a), e.load(), e.load()), "only a bit"),
        (lambda b, r, a, e: balanced.choose(borrow(a), e.load(), e.load()), "only a bit"),
        (lambda b, r, a, e: (x := FIELD.load(e)).unless(borrow(a), x), "only a bit"),
        (lambda b, r, a, e: scan(b, r[0], a, e.load().low(3)), "index's bound"),
        (lambda b, r, a, e: balanced.lookup(b, r[0], a[:3], e.load().low(1)), "2^n entries"),
        (lambda b, r, a, e: scan(b, b.scratch(byte_string(1, 9)), a, b.number(1)), "fit the"),
        (lambda b, r, a, e: None, "r is never written"),
        (lambda b, r, a, e: r[0].store(0) or r[3].store(0), "not written at bytes 1 to 2"),
        (
            lambda b, r, a, e: r.at(a[0].load().low(2), secret_address=True).store(0),
            "r is never written",
        ),
        (lambda b, r, a, e: r[0].store(r[1].load()), "the output r is read"),
        (lambda b, r, a, e: r[0].store(b.scratch(BYTE).load()), "a scratch buffer is read"),
        (lambda b, r, a, e: b.call(COPY_BYTE, r[0], b.scratch(BYTE)), "a scratch buffer is read"),
        (lambda b, r, a, e: e.load().is_zero().reveal(), "what it returns is lost"),
        (lambda b, r, a, e: b.call(IS_ODD, a[0]), "would be lost"),
        (lambda b, r, a, e: b.call("copy", r[0], a[0]), "only a kernel"),
        (lambda b, r, a, e: b.apply(IS_ODD), "is no output"),
        (lambda b, r, a, e: b.call(COPY_BYTE, r[0]), "copy takes r, a"),
        (lambda b, r, a, e: b.loop(3), "encloses nothing"),
        (lambda b, r, a, e: e.load() & ~15, "no number is negative"),
        (lambda b, r, a, e: r[0].store(-1), "no number is negative"),
        (lambda b, r, a, e: e.load() >> -1, "cannot be negative"),
        (lambda b, r, a, e: e.load() << a[0].load(), "cannot count, index or shift"),
        (lambda b, r, a, e: a[a[0].load()], "cannot count, index or shift"),
        (lambda b, r, a, e: e.load() - 1, "wrapping_minus"),
        (lambda b, r, a, e: e.load() * 2, "Sum.product"),
        (lambda b, r, a, e: e.load()[::-1], "consecutive limbs"),
        (lambda b, r, a, e: a[::2], "consecutive entries"),
        (lambda b, r, a, e: a[4], "a has no entry 4"),
        (lambda b, r, a, e: a[4:], "this slice takes none"),
        (lambda b, r, a, e: a.x, "a has no member x"),
        (lambda b, r, a, e: b.scratch(POINT).w, "no member w: it has x, y, z"),
        (lambda b, r, a, e: b.scratch(POINT)[0], "is not an array"),
        (lambda b, r, a, e: (p := b.scratch(POINT)).x.beside(p.z), "does not follow"),
        (lambda b, r, a, e: (p := b.scratch(struct("s", x=LONG, y=BYTE))).x.beside(p.y), "shape"),
        (lambda b, r, a, e: store(b.scratch(POINT), {"w": FIELD.load(e)}), "no member w"),
        (lambda b, r, a, e: r[0].store(a[0]), "ref.load()"),
        (lambda b, r, a, e: a.view(aligned_number(4)), "any address"),
        (lambda b, r, a, e: b.scratch(byte_string(1, 256)).store(256), "does not fit its 1"),
        (lambda b, r, a, e: b.constant("c", BYTE, 1).load() + b.constant("c", BYTE, 2), "other"),
        (lambda b, r, a, e: FIELD.load(e) * 3, "elements of one field"),
        (lambda b, r, a, e: FIELD.load(e) + OTHER.load(e), "one field"),
        (lambda b, r, a, e: FIELD.load(e).power(0), "at least 1"),
        (lambda b, r, a, e: FIELD.load(e).store(b.scratch(LONG.repeat(2))), "holds 2"),
    ],
)
def test_a_misuse_in_one_line(describe, expected):
    problem, line = refusal(describe)
    assert expected in problem and f"line {describe.__code__.co_firstlineno}:" in line


def stops_short(b, r, a, e):
    with b.loop(3) as loop:
        loop.walk(r).store(0)


def reads_ahead(b, r, a, e):
    (spare := b.scratch(BYTE.repeat(5)))[0].store(0)
    with b.loop(4) as loop:
        here, ahead = loop.walk(spare, 2, step=1)
        here.store(ahead.load())


def reads_any_entry(b, r, a, e):
    (spare := b.scratch(BYTE.repeat(2)))[0].store(0)
    spare.at(a[0].load().low(1), secret_address=True).load()


def rereads_what_it_overwrote(b, r, a, e):
    with b.loop(4) as loop:
        loop.walk(r).store(a[0].load())


def adds_up_without_a_carry(b, r, a, e):
    total = b.number(0)
    with b.loop(4) as loop:
        total ^= loop.walk(a).load()
        loop.walk(r).store(total)


def counts_in_python(b, r, a, e):
    count = 0
    with b.loop(4) as loop:
        loop.walk(r).store(count)
        count += 1


def starts_from_within(b, r, a, e):
    with b.loop(4) as loop:
        loop.carry(a[0].load(), 255)


def walks_afterwards(b, r, a, e):
    with b.loop(4) as loop:
        pass
    loop.walk(r)


def keeps_a_cursor(b, r, a, e):
    with b.loop(4) as loop:
        cursor = loop.walk(a, 1)
    cursor.at(b.number(0))


def reveals_afterwards(b, r, a, e):
    with b.loop(4):
        x = a[0].load()
    x.reveal()


def carries_from_an_inner_loop(b, r, a, e):
    with b.loop(4) as outer:
        last = outer.carry(b.number(0), 255)
        with b.loop(4) as inner:
            last.value = inner.walk(a).load()


def overwrites_an_element(b, r, a, e):
    (spare := b.scratch(LONG)).store(1)
    x = FIELD.load(spare)
    spare.store(2)
    x.canonical()


def overwrites_an_element_in_a_loop(b, r, a, e):
    (spare := b.scratch(LONG)).store(1)
    x = FIELD.load(spare)
    with b.loop(2):
        (x + x).store(spare)


@pytest.mark.parametrize(
    ("describe", "expected", "text"),
    [
        (stops_short, "r is not written at byte 3", "def stops_short"),
        (reads_ahead, "may not have been written, at byte 1", "ahead.load()"),
        (reads_any_entry, "may not have been written, at byte 1", "spare.at("),
        (rereads_what_it_overwrote, "an earlier pass has written r", "a[0].load()"),
        (adds_up_without_a_carry, "from the same total", "with b.loop(4)"),
        (counts_in_python, "from the same count", "with b.loop(4)"),
        (starts_from_within, "make it before", "loop.carry("),
        (walks_afterwards, "this loop has ended", "loop.walk("),
        (keeps_a_cursor, "used after it", "cursor.at("),
        (reveals_afterwards, "used after it", "x.reveal()"),
        (carries_from_an_inner_loop, "used after it", "as outer"),
        (overwrites_an_element, "its buffer is overwritten", "x.canonical()"),
        (overwrites_an_element_in_a_loop, "its buffer is overwritten", "with b.loop(2)"),
    ],
)
def test_a_misuse_of_loops_or_memory(describe, expected, text):
    problem, line = refusal(describe)
    assert expected in problem and text in line


def test_what_a_kernel_returns():
    def from_a_loop(b):
        with b.loop(2) as loop:
            return loop.index()

    assert "returns nothing" in refusal(lambda b: None, (), "it is so")[0]
    assert "made inside a loop" in refusal(from_a_loop, (), "it is so")[0]


def test_a_value_of_another_kernel():
    kept = []
    built(lambda b, a: kept.append(a.load()), (Input("a", BYTE),))
    assert "another kernel" in refusal(lambda b, r: r.store(kept[0]), (Output("r", BYTE),))[0]


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ((Output("r", BYTE, ("x",)), Input("a", BYTE)), "may_alias"),
        ((Output("r", BYTE), Input("r", BYTE)), "two parameters"),
        ((Output("r", BYTE), Count("n", 2**16)), "from 0 to 65535"),
        ((Output("r", aligned_number(3)), Input("a", BYTE)), "not whole, aligned limbs"),
    ],
)
def test_a_contract_that_cannot_be_kept(parameters, expected):
    assert expected in refusal(lambda b, r, _: r.store(0), parameters, bits=16)[0]


def test_a_count_at_run_time_writes_a_part_and_vouches_for_no_more():
    def copy(b, r, a, n):
        with b.loop(n) as loop:
            loop.walk(r).store(loop.walk(a).load())

    def copy_and_read(b, r, a, n):
        copy(b, r, a, n)
        r[1].load()

    parameters = (*PARAMETERS[:2], Count("n", 4))
    assert Interpreter(built(copy, parameters)).run(b"abcd", 2) == b"ab\0\0"
    assert "at byte 1" in refusal(copy_and_read, parameters)[0]


def test_an_output_may_be_written_in_any_order_that_constants_give():
    def reverse(b, r, a):
        with b.loop(4) as loop:
            r.at(3 - loop.index()).store(loop.walk(a).load())

    parameters = Output("r", BYTE.repeat(4)), PARAMETERS[1]
    assert Interpreter(built(reverse, parameters)).run(b"abcd") == b"dcba"


def test_a_temporary_from_before_a_loop_is_copied_within_it():
    def describe(b, r, e):
        (spare := b.scratch(LONG)).store(e.load())
        with b.loop(2):
            FIELD.load(spare).store(r)

    program = built(describe, (Output("r", LONG), Input("e", LONG)))
    assert Interpreter(program).run(b"12345678") == b"12345678"


def repeat(describe, least):
    return Kernel("repeat", "", (Output("r", WORD), Count("n", 9, least)), describe)


def loops_n_times(b, r, n):
    with b.loop(n):
        r.store(0)


def passes_n_on(b, r, n):
    b.call(repeat(loops_n_times, 1), r, n)


def test_a_count_that_may_be_zero_vouches_for_nothing_in_its_loop():
    for describe, problem in (loops_n_times, "r is never written"), (passes_n_on, "repeat's n"):
        build(repeat(describe, 1), Traits(8), Choices())
        with pytest.raises(GenerationError, match=problem):
            build(repeat(describe, 0), Traits(8), Choices())


def test_a_descriptions_text_cannot_leave_its_comment():
    assert comment("x */ bx lr /* y\nz") == "x * / bx lr / * y z"
    assert comment("/*/ ???/ \0\u202e\ud800 \\") == r"/ * / ? ? ?/ \x00\u202e\ud800 \x5c"


def test_members_and_entries_lie_where_their_shape_puts_them():
    row = struct("uint8_t", tag=BYTE, load=BYTE.repeat(2))

    def describe(b, r, table):
        found = table[1].tag, table[-1].member("load")[1], table[1:][0].cells[1], table[0].tag
        for place, byte in zip(r, found, strict=True):
            place.store(byte.load())

    program = built(describe, (Output("r", BYTE.repeat(4)), Input("table", row.repeat(3))))
    assert Interpreter(program).run(b"abcdefghi") == b"diea"


def test_a_shape_for_every_machine_has_a_size_only_once_it_is_fitted():
    pair = Field(PseudoMersenne(130, 5), "field").shape.repeat(2)
    assert [fit(pair, Traits(bits)).size for bits in (8, 16, 32)] == [34, 36, 40]
    with pytest.raises(GenerationError, match="depends on the machine"):
        _ = pair.size


@kernel("twice", "", Output("r", BYTE), Input("a", BYTE))
def copies_twice(b, r, a):
    b.call(COPY_BYTE, r, b.apply(COPY_BYTE, a))


def linked(*kernels, earlier=()):
    programs = build_all(kernels, Traits(8), lambda _: Choices(), earlier)
    return [program.kernel.name for program in programs]


def test_a_callee_is_built_once_and_before_its_caller():
    assert linked(copies_twice) == linked(copies_twice, COPY_BYTE) == ["copy", "twice"]
    assert linked(copies_twice, earlier=[COPY_BYTE]) == ["twice"]


def test_a_callee_must_be_the_kernel_that_has_its_name():
    """A caller of a kernel that saves registers would break beside one that does not."""
    with pytest.raises(GenerationError, match="two different kernels are named copy"):
        linked(replace(COPY_BYTE, private=True), copies_twice)


def test_a_kernel_may_not_call_itself():
    circular = replace(COPY_BYTE, describe=copies_twice.describe)
    with pytest.raises(GenerationError, match="may not call itself: copy → copy"):
        linked(circular)


def test_a_description_among_the_fields_is_credited_with_its_own_lines():
    *_, to_bytes = field_kernels(FIELD.prime, Traits(8))
    statements = {x.note.statement for x in build(to_bytes, Traits(8), Choices()).body}
    assert statements == {"encoded.store(field.load(a).to_number())"}
