"""The library and its caller agree on every public type, whatever flags each is built with."""

import re
import subprocess

import pytest

from limbsmith.verify.harness.toolchain import zig
from limbsmith.verify.specs.common.hashing import SHA512
from limbsmith.verify.specs.common.signatures import KEY_SIZE
from limbsmith.verify.specs.common.verifiers import VERIFIER_SIZE
from tests.support.libraries import ROOT
from tests.support.portable import sources

CLANG = [zig(), "clang", "-nostdinc", "-isystem", zig().with_name("lib") / "include"]
COMPILERS = {
    "arm": ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb"],
    "avr": ["avr-gcc", "-mmcu=atmega2560"],
    "msp430": [*CLANG, "--target=msp430"],
}
CALLER = f"""
#include "limbsmith.h"
#include "FourQ_params.h"
#define REQUIRE(name, size) typedef char size_of_##name[sizeof(name) == (size) ? 1 : -1]
REQUIRE(ls_status, sizeof(int));
REQUIRE(ECCRYPTO_STATUS, sizeof(int));
REQUIRE(ls_sha512_state, {SHA512.state_size});
REQUIRE(ls_schnorrq_verifier, {VERIFIER_SIZE});
REQUIRE(ls_schnorrq_key, {KEY_SIZE});
REQUIRE(point_t, 64);

int describe(int tested)
{{
    ls_status status = LS_OK;

    status = tested ? ls_self_test() : LS_FAULT;
    switch (status) {{
    case LS_OK: return 1;
    case LS_BAD_KEY: case LS_BAD_SIGNATURE: case LS_RNG_FAILED: case LS_FAULT: break;
    }}
    return 0;
}}
"""
OPENS_A_VERIFIER = """
#include "limbsmith.h"
ls_status start(ls_verifier *v, const uint8_t *p) { return ls_schnorrq_verify_init(v, p, p); }
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The headers of a portable library, which is the one that every compiler may take."""
    folder = tmp_path_factory.mktemp("headers")
    for path, text in sources(features="fourqlib-api,x25519").files.items():
        if path.startswith("src/"):
            (folder / path.removeprefix("src/")).write_text(text, "utf-8")
    return folder


def compiled(folder, compiler, text, *flags):
    strict = ["-ffreestanding", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-I.", "-S", "-o-"]
    command = [*COMPILERS[compiler], *strict, "-xc", *flags, "-"]
    return subprocess.run(
        command, input=text, cwd=folder, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    "flags",
    [
        "-std=c99 -fshort-enums -fpack-struct",
        "-std=c99 -fno-short-enums -DLS_OWN_SHA512 -DLS_SHA512_STATE_BYTES=100",
        "-xc++ -std=c++11 -fshort-enums",
        "-xc++ -std=c++98 -fshort-enums -Wno-long-long",
    ],
)
def test_no_flag_changes_a_size(folder, compiler, flags):
    assert compiled(folder, compiler, CALLER, *flags.split()).stderr == ""


@pytest.mark.parametrize(
    ("compiler", "flag", "said"),
    [
        ("avr", "-mint8", "build without -mint8"),
        ("arm", "-mstructure-size-boundary=32", "build_without_mstructure_size_boundary"),
    ],
)
def test_a_flag_that_would_change_one_is_refused(folder, compiler, flag, said):
    assert said in compiled(folder, compiler, OPENS_A_VERIFIER, flag).stderr


def test_files_that_disagree_on_the_size_of_a_state_use_different_names(folder):
    larger = "-DLS_OWN_SHA512", "-DLS_SHA512_STATE_BYTES=300"
    name = "ls_schnorrq_verify_init_with_state_of_300"
    assert name not in compiled(folder, "arm", OPENS_A_VERIFIER).stdout
    for text in OPENS_A_VERIFIER, '#include "limbsmith_schnorrq_verify.c"':
        words = compiled(folder, "arm", text, *larger).stdout.split()
        assert name in words or f"{name}:" in words
        assert not {"ls_schnorrq_verify_init", "ls_schnorrq_verify_init:"} & {*words}


def test_the_example_of_the_interface_compiles(folder):
    (example,) = re.findall(
        r"```c\n(.*?)```", (ROOT / "docs/interface.md").read_text("utf-8"), re.S
    )
    text = f'#include "limbsmith.h"\nvoid f(uint8_t *sk, uint8_t *peer) {{\n{example}}}\n'
    assert compiled(folder, "arm", text, "-std=c99").stderr == ""
