"""The counts of steps that the generator writes into the protected C."""

import re

import pytest

from limbsmith.generating import Request
from limbsmith.generator.errors import GenerationError
from limbsmith.generator.output.steps import StepCounter
from limbsmith.generator.resources import RUNTIME_FILES

HELPERS = """
#define ROUNDS 5
#define TWICE(g) (LS_STEP(g), LS_STEP(g))

static void repeat(guard *g, unsigned times)
{
    while (times--) {
        LS_TIMES(times);
        LS_STEP(g);
    }
}

"""
ELSEWHERE = """
static void repeat(guard *g, unsigned times)
{
    kernel(g); /* LS_STEP(g) */
}

void shared(guard *g)
{
    repeat(g, 100);
    TWICE(g);
}
#define TWICE(g) LS_STEP(g)
"""


def totals(body):
    text = f"{HELPERS}int work(guard *g)\n{{\n{body}\n}}\nint due = LS_STEPS_OF(work);\n"
    counted = StepCounter({"a.c": text, "b.c": ELSEWHERE}, {"COLUMNS": 7}).with_totals("a.c")
    return [int(x) for x in re.findall(r"(\d+) /\* LS_STEPS_", counted)]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("kernel(g);", [0]),
        ("LS_STEP(g); if (check(TWICE(g))) return LS_FAULT; LS_STEP(g);", [4]),
        ("repeat(g, ROUNDS); repeat(g, 2 * COLUMNS + 1);", [20]),
        ("shared(g);", [1]),  # each file has its own static functions and macros
        ("for (i = 0; i < 3; i++) {\nLS_TIMES(3); TWICE(g); }\nLS_STEP(g);", [7]),
        ("#if A\nTWICE(g);\n#else\nrepeat(g, 2);\n#endif", [2]),
        (
            "TWICE(g); give(LS_STEPS_SO_FAR); repeat(g, 3); f(LS_STEPS_BEFORE(work, repeat));",
            [2, 2, 5],
        ),
    ],
)
def test_totals(body, expected):
    assert totals(body) == expected


@pytest.mark.parametrize(
    "body",
    [
        "if (x) LS_STEP(g);",
        "if (x) { TWICE(g); }",
        "if (x) f(); else LS_STEP(g);",
        "return x ? TWICE(g) : 0;",
        "if (x || shared(g)) return LS_FAULT;",
        "while (shared(g)) f();",
        "for (i = 0; i < 3; i++)\nLS_STEP(g);",
        "EACH(at, size) LS_STEP(g);",
        "if (x) return LS_OK; LS_STEP(g);",
        "repeat(g, x);",
        "call(shared);",
        "#if A\nLS_STEP(g);\n#endif",
        "while (x) { LS_TIMES(2); give(LS_STEPS_SO_FAR); }",
        "give(LS_STEPS_OF(nothing));",
    ],
)
def test_what_cannot_be_counted_is_refused(body):
    with pytest.raises(GenerationError, match=r"^a\.c: "):
        totals(body)


def test_a_step_that_is_added_to_a_loop_of_the_runtime_needs_no_second_edit(tmp_path, monkeypatch):
    """The ephemeral ladder advances 252 times."""

    def due():
        text = Request("portable", {"features": "x25519-protected"}).sources().files
        return int(re.search(r"steps = (\d+)", text["src/limbsmith_x25519_ephemeral.c"])[1])

    name, call = "limbsmith_x25519_ladder.c", "ls_x25519_advance(pair, &w->ladder);"
    before, edited = due(), tmp_path / name
    edited.write_text(RUNTIME_FILES[name].read_text().replace(call, f"{call} LS_STEP(&w->guard);"))
    monkeypatch.setitem(RUNTIME_FILES, name, edited)
    assert due() == before + 252
