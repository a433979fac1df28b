"""What the DSL refuses, and that it says where."""

import pytest

from generator.contract import comment
from generator.dsl.builder import build
from generator.dsl.program import Traits
from generator.dsl.signature import Count, Input, Kernel, Output, byte_string
from generator.errors import GenerationError
from generator.schedule import Choices

WORD = byte_string(4)
TABLE = Input("table", byte_string(1).repeat(4))
COPY = Kernel("copy", "", (Output("r", WORD), Input("a", byte_string(4, 1000))), None)


def drops_a_carry(b, r, a, table):
    r.store(a.load() + 1)


def may_go_negative(b, r, a, table):
    r.store(5 - a.load())


def indexes_by_a_secret(b, r, a, table):
    r.store(table.at(a.load().low(2), 1).load())


def indexes_too_far(b, r, a, table):
    r.store(table.at(a.load().low(3), 1, secret_address=True).load())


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
    b.call("copy", b.scratch(WORD), a)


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
        (returns_a_secret, "one public bit", "build("),
    ],
)
def test_a_broken_rule_names_the_line(describe, problem, line):
    parameters = (Output("r", WORD, ("a",)), Input("a", WORD), TABLE)
    kernel = Kernel("broken", "", parameters, describe, returns="it is zero")
    with pytest.raises(GenerationError) as error:
        build(kernel, Traits(16), Choices(), {"copy": COPY})
    assert problem in str(error.value)
    assert "test_dsl, line" in str(error.value) and line in str(error.value)


def loops_n_times(b, r, n):
    with b.loop(n):
        r.store(0)


def passes_n_on(b, r, n):
    b.call("repeat", r, n)


@pytest.mark.parametrize(
    ("describe", "problem"), [(loops_n_times, "runs from 1"), (passes_n_on, "repeat's n")]
)
def test_a_count_that_may_be_zero_is_refused(describe, problem):
    """A loop's counter would wrap round."""

    def kernel(least):
        return Kernel("repeat", "", (Output("r", WORD), Count("n", 9, least)), describe)

    build(kernel(1), Traits(8), Choices(), {"repeat": kernel(1)})
    with pytest.raises(GenerationError, match=problem):
        build(kernel(0), Traits(8), Choices(), {"repeat": kernel(1)})


def test_a_descriptions_text_cannot_leave_its_comment():
    assert comment("x */ bx lr /* y\nz") == "x * / bx lr / * y z"
