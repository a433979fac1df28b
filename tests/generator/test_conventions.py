"""Private kernels that take operands in registers, and the selections that SEL makes."""

import re
from itertools import pairwise

import pytest

from limbsmith.generator.contents import CURVES
from limbsmith.generator.errors import GenerationError
from limbsmith.generator.isa.machine import Instruction, Kind, instructions
from limbsmith.generator.isa.passing import passing_of
from limbsmith.generator.library import ASSEMBLY
from limbsmith.generator.passes.check import check
from limbsmith.generator.pipeline import draft_of
from limbsmith.verify.proof.execution.run import passing_of as passing_found
from limbsmith.verify.proof.library import LibraryProof
from tests.support.libraries import M4, faults, firmware, library, schedule_file

NRF = "nrf52840"
LADDER = {"features": "x25519"}
LATER_PASSES = r"\1beq.w 1f\nsub sp, #8\nb.w \2\n1:"
LOW = tuple(f"r{n}" for n in range(8))


def proof_of(made, name="", pattern="", replacement=""):
    """With the first match in that kernel's text replaced."""
    text = made.files[ASSEMBLY]
    start = text.index(f"/* ls_{name}:") if name else 0
    changed, count = re.subn(pattern, replacement, text[start:], count=1)
    assert count == 1
    sources = {path: x for path, x in made.files.items() if path.startswith("src/")}
    sources[ASSEMBLY] = text[:start] + changed
    return LibraryProof.of_files(made.target, made.settings, CURVES, sources)


def everywhere(folder, wanted):
    return schedule_file(folder, M4, f"[default]\nin_registers = {list(wanted)}")


@pytest.mark.parametrize(
    "wanted",
    [
        ("result", "first", "second"),
        pytest.param(("result",), marks=pytest.mark.slow),
        pytest.param(("first",), marks=pytest.mark.slow),
    ],
    ids="-".join,
)
def test_each_convention_is_right_and_is_found_by_the_prover(wanted, tmp_path):
    settings = {"features": "fourq-ecdh", "profile": "small"}
    built = firmware(M4, schedule=everywhere(tmp_path, wanted), **settings)
    made, proof = built.library, proof_of(built.library)
    own = {name: passing_of(x, made.isa) for name, x in made.programs.items()}
    assert len(own["fp_sub"].by_value) == len(wanted) and own["fourq_double"] is None
    assert faults(built, 3) == []
    names = "fp_sub", "fp_mul", "fp_sqr_n", "fp2_sub", "fp2_mul", "fourq_double"
    assert {verdict.status for verdict in proof.kernels(names)} == {"proved"}
    code = proof.provers[0].code
    assert all(passing_found(code, code.kernels[name]) == own[name] for name in names)


def test_a_reserved_register_leaves_the_operands_in_memory():
    def product(*reserved):
        made = library(NRF, reserved_registers=reserved, **LADDER)
        return passing_of(made.programs["fp25519_mul"], made.isa)

    assert product("r9").registers == {"r": LOW, "a": LOW, "b": ("r8",)}
    assert product("r7") is None
    assert faults(firmware(NRF, reserved_registers=("r7",), **LADDER), 2) == []


def test_a_public_kernel_keeps_the_platform_s_convention(tmp_path):
    asked = library(M4, "2^89-1", schedule=everywhere(tmp_path, ["result", "first"]))
    assert asked.listings["field_mul"].lines == library(M4, "2^89-1").listings["field_mul"].lines


def test_a_value_goes_from_call_to_call_in_its_registers():
    made = library(NRF, **LADDER)
    code = [*instructions(made.functions["x25519_double"].code)]
    calls = [n for n, item in enumerate(code) if item.opcode.callee]
    between = (code[a + 1 : b] for a, b in pairwise(calls))
    assert any(not any(item.uses_bus for item in run) for run in between)


def test_a_result_is_made_in_its_registers_and_not_copied_there():
    for name in "fp25519_mul", "fp25519_sub":
        code = library(NRF, **LADDER).functions[name].code
        assert not any(item.opcode.kind is Kind.MOVE for item in instructions(code))


def test_the_checker_sees_the_words_that_a_call_is_given():
    made = library(NRF, **LADDER)
    draft = draft_of(made.programs["x25519_double"], made.isa, made.functions)
    code = list(draft.plain.code)
    at, call = next((n, x) for n, x in enumerate(code) if x.opcode.callee and x.outs)
    check(draft.program.kernel, draft.lowered, tuple(code), made.isa)
    code.insert(at, Instruction(made.isa.move, (call.outs[0],), (call.outs[1],)))
    with pytest.raises(GenerationError, match="fails the dataflow check"):
        check(draft.program.kernel, draft.lowered, tuple(code), made.isa)


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "complaint"),
    [
        ("fp25519_sub", r"bx +lr", "mov r7, r6\nbx lr", "congruent|should be"),
        ("fp25519_mul", r"its words in r0, r1", "its words in r1, r0", "heading was changed"),
        ("x25519_double", r"(bl +ls_fp25519_sqr)", r"\1\nmov r0, r1", "congruent|not shown"),
        ("fp25519_select", r"uadd8 .* clear the GE flags.*", "", "leaves data in ge"),
        ("x25519_steps", r"(?s)(.*?uadd8 .*?)bne\S* ", r"\1beq.w ", "returns|loop|pass"),
        # A count of 1 is still right, but each later pass finds its frame moved.
        (
            "x25519_steps",
            r"(?s)(.*?uadd8 .*?)bne\S* +(\S+)",
            LATER_PASSES,
            "pass|outside|undefined",
        ),
    ],
)
def test_the_prover_refuses_a_broken_kernel(name, pattern, replacement, complaint):
    (verdict,) = proof_of(library(NRF, **LADDER), name, pattern, replacement).kernels([name])
    assert verdict.status != "proved" and re.search(complaint, verdict.detail)


def test_the_ladder_sets_the_flags_of_sel_once_a_step():
    text = "\n".join(library(M4, **LADDER).listings["x25519_steps"].lines)
    assert len(re.findall(r"\bsel\b", text)) == 16
    assert len(re.findall(r"\buadd8\b", text)) == 2  # and it clears them at the end
