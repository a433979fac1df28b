"""What the prover proves, and the controls that it must not. CI proves all of out/ as well."""

import re
from dataclasses import replace

import pytest

from generator.library import ASSEMBLY
from generator.settings import FEATURES, Settings
from limbsmith import generate_field, proving
from tests.support import EXHAUSTIVE, FR5969, ISAS, M4, MEGA, ROOT, cli, firmware, library
from verify.emulators import Buffer, boot
from verify.errors import Fault
from verify.proof.calls import public_functions, sample_calls
from verify.proof.library import LibraryProof
from verify.proof.mutants import campaign, subject_of
from verify.proof.prover import Prover
from verify.proof.runtime import function_verdict
from verify.toolchain import Objects

MERSENNE = "2^127-1"
FIELD = ("fp_add", "fp_sub", "fp_canonical", "fp_mul", "fp_sqr", "fp_sqr_n", "fp2_sqr")
POINTS = ("fourq_double", "fourq_to_affine", "fourq_shared_secret")


def edited(built, path, pattern, replacement, function=""):
    """Its files, with the first match in one of them replaced."""
    text = built.files[path]
    start = text.index(f"\nls_{function}:") if function else 0
    changed, count = re.subn(pattern, replacement, text[start:], count=1)
    assert count == 1
    return built.files | {path: text[:start] + changed}


def proof_of(built, files):
    sources = {name: text for name, text in files.items() if name.startswith("src/")}
    return LibraryProof(built.target, built.settings, built.prime, sources)


@pytest.mark.parametrize("target", ISAS)
def test_kernels_and_an_exchange_are_proved(target):
    prover = Prover(subject_of(firmware(target)))
    verdicts = [
        *map(prover.verdict, FIELD + POINTS),
        function_verdict(prover.subject, "fourq_ecdh", "ls_fourq_ecdh"),
    ]
    assert [verdict for verdict in verdicts if verdict.status != "proved"] == []


@pytest.mark.parametrize(
    ("target", "prime"), [(M4, "2^256-189"), (MEGA, "2^89-1"), (FR5969, "2^130-5")]
)
def test_a_users_prime_is_proved(target, prime):
    verdicts = list(proving.of_library(library(target, prime)).kernels())
    assert {verdict.status for verdict in verdicts} == {"proved"}
    assert {"field_mul", "field_inv", "field_sqr_n"} <= {verdict.name for verdict in verdicts}


@pytest.mark.parametrize(("target", "count"), [(M4, 40), (MEGA, 15), (FR5969, 30)])
def test_no_mutant_that_fails_a_test_is_proved(target, count):
    names = () if EXHAUSTIVE else (*FIELD, "fourq_cache")
    outcomes = list(campaign(firmware(target), 200 if EXHAUSTIVE else count, 0, names))
    assert [x.mutant for x in outcomes if x.proved and x.fails_tests] == []
    assert sum(x.fails_tests for x in outcomes) > len(outcomes) / 2
    reasons = [x.verdict.detail for x in outcomes if not x.proved]
    assert [x for x in reasons if "\nat ls_" not in x and "no proof within" not in x] == []


COMPARE = """
#include <stdint.h>
void ls_field_canonical(uint32_t *r, const uint32_t *a);
void good_field_canonical(uint32_t *r, const uint32_t *a);

/* How often the two differ: on a, and then on random numbers below 2^127 + 2^125. */
unsigned compare(uint32_t *a, unsigned count)
{
    unsigned differences = 0;
    for (uint32_t x = a[0], r[4], s[4]; count--;) {
        ls_field_canonical(r, a);
        good_field_canonical(s, a);
        differences += r[0] != s[0] || r[1] != s[1] || r[2] != s[2] || r[3] != s[3];
        for (unsigned i = 0; i < 4; i += i < 3 || a[3] < 0xa0000000) {
            x ^= x << 13, x ^= x >> 17, x ^= x << 5;
            a[i] = x;
        }
    }
    return differences;
}
"""


def test_a_fault_that_100_000_random_inputs_miss_is_refuted():
    built = library(M4, MERSENNE)
    files = edited(built, ASSEMBLY, r"adc     ", "add.w   ", "field_canonical")
    good = built.files[ASSEMBLY].replace("ls_", "good_")
    sources = {"bad.S": files[ASSEMBLY], "good.S": good, "compare.c": COMPARE}
    machine = boot(Objects(built.target, sources).link())

    def differences(first, count):
        return machine.call("compare", Buffer(first.to_bytes(16, "little"), True), count).value

    assert sum(differences(3**70 + batch, 10_000) for batch in range(10)) == 0
    (verdict,) = proof_of(built, files).kernels(["field_canonical"])
    assert verdict.status == "refuted" and "at ls_field_canonical+" in verdict.detail
    assert differences(int(re.search(r"for a = (\w+)", verdict.detail)[1], 16), 1) == 1


@pytest.mark.parametrize(
    ("kernel", "pattern", "replacement", "complaint"),
    [
        ("field_add", r"    pop", "    mov r11, #0\n    pop", "does not preserve r11"),
        ("field_add", r"\[r0, #12\]", "[r0, #16]", "reaches outside r"),
        ("field_add", r"\[r0, #4\]", "[r1, #4]", "writes to its input a"),
        ("field_add", r"    push", "    str r1, [sp, #-4]\n    push", "outside the stack"),
        ("field_add", r"    push", "    str r1, [r0, #8]\n    push", "may have been overwritten"),
        ("field_add", r"    push", "    ldr r3, [r1]\n    cbz r3, 1f\n nop\n1:  push", "a branch"),
        ("field_add", r"    push", "    udiv r3, r3, r3\n    push", "no semantics for udiv"),
        ("field_to_bytes", r"strb\S*", "strh", "unaligned"),
        ("field_sqr_n", r"bne\S* +\S+", "nop", "no one loop"),
        ("field_inv", r"(r2, #0x)\w+", r"\g<1>9", "not shown to be congruent"),
    ],
)
def test_a_broken_contract_is_not_proved(kernel, pattern, replacement, complaint):
    built = library(M4, MERSENNE)
    (verdict,) = proof_of(built, edited(built, ASSEMBLY, pattern, replacement, kernel)).kernels(
        [kernel]
    )
    assert not verdict.passed and complaint in verdict.detail


@pytest.mark.parametrize(
    ("planted", "complaint"),
    [
        ("if (sk[3] & 1) ls_burn();", "a branch depends on a secret"),
        ("pk[0] = ((volatile const uint8_t *)sk)[sk[0] & 31];", "an address depends on a secret"),
        ("ls_fourq_decode(&p.extended, sk); ls_fourq_encode(pk, &p.affine);", "be < 2^127"),
    ],
)
def test_a_leak_or_a_misfit_in_the_c_is_found(planted, complaint):
    built = library(M4)
    files = edited(built, "src/limbsmith_fourq.c", r"(?=ls_fourq_fixed_base\(&p, sk\))", planted)
    (verdict,) = proof_of(built, files).functions(["fourq_public_key"])
    assert verdict.status == "unproved" and complaint in verdict.detail


def test_every_public_function_has_a_sample_call():
    headers = {x.as_posix(): x.read_text("utf-8") for x in (ROOT / "out" / M4).glob("src/*.h")}
    names = public_functions(headers, Settings(features=FEATURES))
    assert {"sha512_final", "ed25519_verify_hardened", "SchnorrQ_Sign_SCA_secure"} < names.keys()
    assert "SchnorrQ_Sign_SCA_secure" not in public_functions(headers, Settings())
    assert [name for name in names if not sample_calls(name)] == []
    assert function_verdict(subject_of(firmware(M4)), "new", "ls_new").status == "unproved"


def test_a_leak_through_fourqlibs_interface_is_found():
    built, name = library(M4, features="fourqlib-api"), "SchnorrQ_FullKeyGeneration"
    leak = "if (random_bytes(secret, 32) == 1 && secret[0])"
    files = edited(built, "src/limbsmith_fourqlib.c", r"if \(random_bytes.*", leak)
    leaky, sound = proof_of(built, files).functions([name, "SchnorrQ_Sign"])
    assert "a branch depends on a secret" in leaky.detail and sound.status == "proved"


def test_verdicts_are_the_same_from_several_processes():
    built = library(M4, MERSENNE)
    files = edited(built, ASSEMBLY, r"umaal ", "umlal ", "field_mul")
    one, two = (list(proof_of(built, files).kernels(jobs=jobs)) for jobs in (1, 2))
    assert one == two and {x.status for x in two} == {"proved", "refuted", "unproved"}


def test_the_atmegas_direct_lookup_is_not_taken_for_a_scan():
    subject = subject_of(firmware(MEGA))
    subject.settings = subject.settings.model_copy(update={"lookup": "scan"})
    assert "an address depends on a secret" in Prover(subject).verdict("fourq_lookup").detail


def test_a_kernel_without_a_specification_is_not_a_pass():
    subject = subject_of(firmware(M4))
    subject.specifications = {x: y for x, y in subject.specifications.items() if x != "fourq_cache"}
    verdict = Prover(subject).verdict("fourq_cache")
    assert (verdict.status, verdict.detail) == ("unproved", "it has no specification")


def test_a_caller_is_not_proved_if_its_callee_is_not():
    built = library(M4, MERSENNE)
    files = edited(built, ASSEMBLY, r"umaal ", "umlal ", "field_mul")
    (spoilt := replace(built)).__dict__["files"] = files
    proving.require_proved(spoilt, ["field_add"])
    with pytest.raises(Fault, match="it calls field_mul, which is refuted"):
        proving.require_proved(spoilt, ["field_inv"])


def test_the_command_proves_a_folder_as_it_stands(tmp_path):
    generate_field("2^130-5", M4, tmp_path, settings={"prefix": "my"})
    done = cli("prove", tmp_path)
    assert done.returncode == 0 and "proved    field_mul\n" in done.stdout
    done = cli("prove", tmp_path, "--kernel", "my_field_mul", "--seconds", 0)
    assert done.returncode == 1 and "UNPROVED  field_mul: no proof within 0" in done.stdout
    assembly = tmp_path / ASSEMBLY
    assembly.write_text(assembly.read_text("utf-8").replace("umaal ", "umlal "), "utf-8")
    done = cli("prove", tmp_path, "--kernel", "field_mul")
    assert done.returncode == 1 and "REFUTED   field_mul" in done.stdout


@pytest.mark.parametrize(
    "arguments", [["nowhere"], ["out/cortex-m4", "--target", M4], ["--target", "portable"]]
)
def test_bad_use_is_refused(arguments):
    done = cli("prove", *arguments)
    assert done.returncode == 2 and "Traceback" not in done.stderr
