"""`limbsmith prove` on a user's own image, and on builds under other flags."""

import hashlib
import re
import subprocess

import pytest

from limbsmith import proving
from limbsmith.generating import Request
from limbsmith.verify.harness.toolchain import Objects, write_sources
from limbsmith.verify.proof.recognising import settings_of
from tests.support.libraries import EXHAUSTIVE, M4, MEGA, cli, library

GCC = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -ffunction-sections -nostdlib -Isrc"
LINK = "-Wl,--gc-sections,-e,main,-Ttext=0x08000000,-Tdata=0x20000000"
MAIN = """
#include "limbsmith.h"
uint8_t buffers[3][32];
unsigned long __stack_chk_guard = 0x1234;
void __stack_chk_fail(void) { for (;;); }
void kick(void) { *(volatile unsigned *)0x40003000 = 0xAAAA; }
int main(void) { return (int)ls_x25519(buffers[0], buffers[1], buffers[2]); }
"""


def linked(folder, flags, planted="", main=MAIN):
    files = library(M4, features="x25519").files | {"src/main.c": main}
    path = "src/limbsmith_x25519.c"
    files[path], count = re.subn(r"(?=ls_x25519_start\(&)", planted, files[path])
    assert count == 1
    write_sources(folder, files)
    units = [name for name in files if re.fullmatch(r"src/.*\.[cS]", name)]
    command = [*f"{GCC} {LINK} {flags}".split(), *units, "-o", "app.elf"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "app.elf"


@pytest.mark.slow
def test_a_users_image_is_proved_and_named(tmp_path):
    elf = linked(tmp_path, "-Os -fstack-protector-all -DLS_WATCHDOG_HOOK=kick")
    done = cli("prove", "--elf", elf, "--target", M4, "--stub", "kick", "--jobs", 1)
    assert done.returncode == 0, done.stdout
    assert hashlib.sha256(elf.read_bytes()).hexdigest() in done.stdout
    assert "features=x25519 " in done.stdout and "To repeat: limbsmith prove --elf" in done.stdout
    assert "proved    fp25519_mul\n" in done.stdout and "proved    x25519: " in done.stdout
    assert re.search("left out .* not in the image: .* x25519_public_key,", done.stdout)
    done = cli("prove", "--elf", elf, "--target", M4, "--set", "prefix=other")
    assert done.returncode == 3 and "0 proved" in done.stdout and "prefix=ls" in done.stdout


@pytest.mark.parametrize(
    "condition", ["shared == sk", pytest.param("(uintptr_t)sk & 1", marks=pytest.mark.slow)]
)
def test_a_leak_in_a_users_image_is_found(tmp_path, condition):
    elf = linked(tmp_path, "-O2", f"if ({condition} && sk[3] & 1) ls_wipe_stack();")
    (verdict,) = proving.of_image(elf, Request(M4)).functions()
    assert not (verdict.passed or verdict.inconclusive) and "depends on a secret" in verdict.detail


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["-O2 -flto", "-O3 -flto -Wl,-u,ls_x25519"])
def test_a_copy_that_the_linker_has_inlined_is_not_passed(tmp_path, flags):
    main = MAIN.replace("int main", "__attribute__((flatten)) int main")
    proof = proving.of_image(linked(tmp_path, flags, main=main), Request(M4))
    assert all(verdict.passed for verdict in proof.functions())
    assert [(x.name, x.inconclusive) for x in proof.unchecked()] == [("main", True)]


@pytest.mark.slow
def test_a_boot_loader_has_nothing_unchecked(tmp_path):
    """Its check calls a static function of the library's through a pointer."""
    built, elf = library(M4, features="ed25519"), tmp_path / "boot.elf"
    names = [f"ed25519_verify_{x}" for x in ("init", "update", "final_hardened")]
    objects = Objects(built.target, built.files, "gcc")
    elf.write_bytes(objects.link(map(built.symbol, names)).elf)
    proof = proving.of_image(elf, Request(M4))
    assert {*names} <= {verdict.name for verdict in proof.functions() if verdict.passed}
    assert proof.unchecked() == []
    elf.write_bytes(objects.link(["ls_sha512_compress"]).elf)
    assert [verdict.name for verdict in proving.of_image(elf, Request(M4)).unchecked()] == ["the C"]


@pytest.mark.slow
def test_the_profile_is_recognised():
    built = library(M4, profile="small")
    image = Objects(built.target, built.files).link(["ls_self_test"])
    assert settings_of(image, {}) == built.settings
    assert settings_of(image, {"profile": "fast"}).profile == "fast"


BUILDS = [
    (M4, "gcc", "-O3 -flto -fstack-protector-strong"),
    (M4, "gcc", "-O0 -fPIC"),
    (M4, "gcc", "-Os -mfloat-abi=hard -mfpu=fpv4-sp-d16"),
    (M4, "clang", "-O2 -flto"),
    (MEGA, "gcc", "-Os -mcall-prologues -mrelax"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("target", "compiler", "flags"), BUILDS if EXHAUSTIVE else BUILDS[:1])
def test_the_c_is_proved_under_other_flags(target, compiler, flags):
    built = library(target, features="fourq-protected")
    proof = proving.of_library(built, compiler, cflags=flags.split())
    verdicts = [
        *proof.kernels(["wipe_stack", "fourq_small_multiple"]),
        *proof.functions(["fourq_protected_ecdh"]),
    ]
    assert [verdict for verdict in verdicts if verdict.status != "proved"] == []
    assert proof.images[0].flags.endswith(flags)


@pytest.mark.slow
def test_too_few_mutants_are_inconclusive():
    done = cli("prove", "--target", M4, "--prime", "2^127-1", "--mutants", 3, "--jobs", 2)
    assert done.returncode == 3 and "3 mutants" in done.stdout and "Inconclusive" in done.stdout
