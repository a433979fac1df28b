"""Buffers that are read and written, numbers by value, and more arguments than registers."""

import random
from dataclasses import replace
from functools import cache

import pytest

from limbsmith.generator import pipeline
from limbsmith.generator.dsl.builder import build
from limbsmith.generator.dsl.choices import Choices
from limbsmith.generator.dsl.numbers import Sum
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import (
    MAX_PARAMETERS,
    InOut,
    Input,
    Kernel,
    Output,
    by_value,
    byte_string,
    kernel,
)
from limbsmith.generator.errors import GenerationError
from limbsmith.generator.isa.arguments import reach_incoming
from limbsmith.generator.isa.avr import convention as avr
from limbsmith.generator.library import ASSEMBLY
from limbsmith.generator.output.contract import prototype
from limbsmith.verify.checks.kernels import check_kernel
from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.machine import Buffer, boot
from limbsmith.verify.harness.toolchain import Objects
from limbsmith.verify.specs.kernel import EXACT, Specification
from tests.support.own_kernels import CHIPS, MACHINES, Own, built, library_of, prover_of

WORD, WIDE = byte_string(4), byte_string(6)
# After the output, each letter is a pointer, an `unsigned` or a `uint32_t`. The first has a
# `uint32_t` at the MSP430's last register, and the second at the AVR's.
PATTERNS = "pulllupplupulpl", "ppppppplupl", "ppppppppppppppp"
MAKE = {
    "p": lambda name: Input(name, WORD),
    "u": lambda name: by_value(name, 2**16 - 1),
    "l": lambda name: by_value(name, 2**32 - 1),
}


def weighted(*numbers):
    return sum(x * (2 * n + 3) for n, x in enumerate(numbers))


def weigh(b, r, *given):
    numbers = (x.load() if hasattr(x, "address") else x for x in given)
    terms = [Sum.of(x, 2 * n + 3) for n, x in enumerate(numbers)]
    r.store(sum(terms[1:], terms[0]).total())


def many(pattern):
    parameters = (MAKE[letter](f"a{n}") for n, letter in enumerate(pattern))
    return Kernel(f"weigh_{pattern}", "", (Output("r", WIDE), *parameters), weigh, scrub="all")


def calling(callee, name, **properties):
    def describe(b, r, *given):
        b.call(callee, first := b.scratch(WIDE), *given)
        b.call(callee, r, *given)  # the first call may have changed what was on the stack
        b.call(callee, first, *given)

    return replace(callee, name=f"{name}_{callee.name}", describe=describe, **properties)


@kernel("step", "", InOut("state", WORD.repeat(2), ("a",)), Input("a", WORD.repeat(2)), scrub="all")
def step(b, state, a):
    state[0].store(a[1].load())


@kernel("steps", "", Output("r", WORD), InOut("state", WORD.repeat(2)), scrub="all")
def steps(b, r, state):
    r.store(state[0].load())
    b.call(step, state, state)


PUBLIC = [*map(many, PATTERNS)]
HIDDEN = replace(PUBLIC[0], name="hidden", private=True)
CALLERS = [
    *(calling(callee, "through") for callee in (PUBLIC[1], HIDDEN)),
    calling(PUBLIC[0], "inner", private=True, scrub="nothing"),
]
CALLERS.append(calling(CALLERS[-1], "outer", private=False, scrub="all"))
STATED = {x.name: Specification(EXACT, weighted) for x in (*PUBLIC, HIDDEN, *CALLERS)} | {
    "step": Specification(EXACT, lambda state, a: [a[1], state[1]]),
    "steps": Specification(EXACT, lambda state: [state[0], state[1], state[1]]),
}
OWN = Own((*PUBLIC, HIDDEN, *CALLERS, step, steps), STATED)
firmware = cache(lambda machine: built(machine, OWN))


@pytest.mark.parametrize("machine", MACHINES)
def test_they_give_their_results_and_leave_nothing_behind(machine):
    for name in STATED:
        check_kernel(firmware(machine), name, examples=4)


@pytest.mark.parametrize("machine", CHIPS)
def test_they_are_proved_and_their_stack_is_as_stated(machine):
    chip = firmware(machine)
    prover = prover_of(chip)
    assert [x for x in map(prover.verdict, STATED) if not x.passed] == []
    for x in PUBLIC[0], CALLERS[0], CALLERS[-1]:
        _, run = chip.run_kernel(x.name, *([1] for _ in x.parameters[1:]))
        places = chip.library.functions[x.name].code[0].opcode.arguments
        stacked = chip.library.isa.word * sum(isinstance(at, int) for y in places for at in y)
        assert run.stack - stacked - chip.library.functions[x.name].stack in (0, stacked % 8)


@pytest.mark.parametrize("machine", CHIPS[:2])
def test_a_wrong_statement_of_them_is_refuted(machine):
    prover = prover_of(firmware(machine))
    swapped = Specification(EXACT, lambda *x: weighted(*x[:-3], x[-1], x[-2], x[-3]))
    prover.code.specifications[CALLERS[1].name] = swapped
    prover.code.specifications["step"] = Specification(EXACT, lambda state, a: [a[1], a[0]])
    assert {prover.verdict(x).status for x in (CALLERS[1].name, "step")} == {"refuted"}


def caller_in_c(callee):
    """It has a frame. On AVR, Clang may lose a value in Z when a caller without one takes stack."""

    def argument(n, x):
        return f"(const uint8_t *)(a + {n})" if "*" in x or "[" in x else f"({x.split()[0]})a[{n}]"

    declared = prototype(callee).split(", ")[1:]
    arguments = ", ".join(argument(n, x) for n, x in enumerate(declared))
    call = f"void from_c_{callee.name}(uint8_t *r, const uint32_t *a)"
    body = f"volatile char kept = 0; ls_{callee.name}(r, {arguments}); (void)kept;"
    return f"{prototype(callee)}\n{call} {{ {body} }}\n"


@pytest.mark.parametrize(
    ("machine", "compiler"), [*((x, "clang") for x in CHIPS), ("m4", "gcc"), ("avr", "gcc")]
)
def test_c_passes_them_where_they_are_taken_from(machine, compiler):
    library, source = firmware(machine).library, random.Random(machine)
    callers = "#include <stdint.h>\n" + "".join(map(caller_in_c, PUBLIC))
    sources = {"callers.c": callers, "kernels.S": library.files[ASSEMBLY]}
    chip = boot(Objects(library.target, sources, compiler).link())
    for pattern in PATTERNS:
        numbers = [source.getrandbits(16 if letter == "u" else 32) for letter in pattern]
        given, r = b"".join(x.to_bytes(4, "little") for x in numbers), Buffer.output(WIDE.size)
        chip.call(f"from_c_weigh_{pattern}", r, Buffer(given), interrupts=True)
        assert int.from_bytes(r.data, "little") == weighted(*numbers)


def test_the_checker_sees_an_argument_that_is_read_from_the_wrong_place(monkeypatch):
    monkeypatch.setattr(avr, "reach_incoming", lambda code, at: reach_incoming(code, at - 1))
    with pytest.raises(GenerationError, match="fails the dataflow check"):
        library_of("avr", Own(PUBLIC[:1]))


def test_a_secret_in_a_saved_register_would_be_left_on_the_stack(monkeypatch):
    monkeypatch.setattr(avr, "_secret_places", lambda *_: set())
    with pytest.raises(Fault, match="what it leaves behind"):
        check_kernel(built("avr", Own(PUBLIC[:1], STATED)), PUBLIC[0].name, examples=4)


@pytest.mark.parametrize("machine", CHIPS[:3])
def test_a_kernel_that_wipes_must_go_as_deep_as_callees_that_do_not(machine, monkeypatch):
    plain = replace(PUBLIC[2], private=True, scrub="nothing")
    inner = calling(plain, "inner")
    outer = calling(inner, "outer", private=False, scrub="all")
    own = Own((plain, inner, outer), {outer.name: Specification(EXACT, weighted)})
    check_kernel(built(machine, own), outer.name, examples=4)
    monkeypatch.setattr(pipeline, "_left_by_callees", lambda *_: 8)
    with pytest.raises(Fault, match="what it leaves behind"):
        check_kernel(built(machine, own), outer.name, examples=4)


def test_the_limits_are_stated():
    with pytest.raises(GenerationError, match=f"at most {MAX_PARAMETERS} arguments"):
        build(many("p" * MAX_PARAMETERS), Traits(8), Choices())
    with pytest.raises(GenerationError, match="an argument in r16, which is reserved"):
        library_of("avr", Own(PUBLIC[:1]), reserved_registers="r16")


def test_a_callee_that_reads_and_writes_needs_a_written_buffer_that_is_not_an_input():
    def refused(describe):
        with pytest.raises(GenerationError) as error:
            build(Kernel("k", "", step.parameters[1:], describe), Traits(8), Choices())
        return str(error.value)

    assert "scratch buffer is read" in refused(lambda b, a: b.call(step, b.scratch(a.shape), a))
    assert "a is read-only" in refused(lambda b, a: b.call(step, a, a))
