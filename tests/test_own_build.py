"""`verify --elf`, on images made as a user's build makes them."""

import subprocess

import pytest
from in_process import limbsmith
from support import FR5969, M4, MEGA, firmware, library

from generator.targets import TARGETS
from verify.toolchain import Objects

MAIN = """
#include "limbsmith.h"
uint8_t key[32];
void feed(void) { *(volatile int *)0x40003000 = 0xAAAA; }
int main(void) { return ls_fourq_public_key(key, key); }
"""


def gcc_image(folder, *flags, edit=lambda text: text):
    for name, text in (library(M4).files | {"src/main.c": MAIN}).items():
        if name.startswith("src/"):
            (folder / name[4:]).write_text(edit(text), "utf-8")
    common = ["-mcpu=cortex-m4", "-Os", "-ffunction-sections", "-ffreestanding", "-nostdlib"]
    link = ["-Wl,--gc-sections,-e,main,-Ttext=0x26000,-Tbss=0x20000000", "-o", "user.elf"]
    sources = folder.glob("*.[cS]")
    subprocess.run(["arm-none-eabi-gcc", *common, *flags, *link, *sources], cwd=folder, check=True)
    return folder / "user.elf"


def test_a_good_image_at_another_address_with_a_watchdog(tmp_path):
    command = ("verify", "--target", M4, "--elf", gcc_image(tmp_path, "-DLS_WATCHDOG_HOOK=feed"))
    done = limbsmith(*command, "--stub", "feed")
    assert done.returncode == 0 and "ok    ls_fourq_public_key: constant time" in done.stdout
    assert "ls_fourq_ecdh" not in done.stdout
    assert "at feed+" in limbsmith(*command).stdout


@pytest.mark.parametrize(
    ("before", "after", "report"),
    [
        ("if (column)", "if (column > 1)", "which is wrong"),
        ("if (column)", "if (*k > 1) ls_burn();\nif (column)", "path depends on the secret"),
    ],
)
def test_a_miscompiled_image(tmp_path, before, after, report):
    image = gcc_image(tmp_path, edit=lambda text: text.replace(before, after))
    done = limbsmith("verify", "--target", M4, "--elf", image)
    assert done.returncode == 1 and report in done.stdout


@pytest.mark.parametrize("target", [MEGA, FR5969])
def test_the_other_isas(target, tmp_path):
    (tmp_path / "x.elf").write_bytes(firmware(target).objects.link(["ls_fourq_mul_base"]).elf)
    done = limbsmith("verify", "--target", target, "--elf", tmp_path / "x.elf")
    assert "2 passed, 0 failed" in done.stdout


@pytest.mark.parametrize(
    ("far", "said"), [("main", "1 passed, 0 failed"), ("ls_fourq_mul", "outside the flash")]
)
def test_a_function_beyond_16_bit_addresses(tmp_path, far, said):
    text = ".text\n.type ls_self_test, @function\nls_self_test: clr r12\nret\n"
    text += f".global {far}\n.type {far}, @function\n{far} = 0x12000\n"
    (tmp_path / "x.elf").write_bytes(Objects(TARGETS[FR5969], {"x.S": text}).link().elf)
    done = limbsmith("verify", "--target", FR5969, "--elf", tmp_path / "x.elf")
    assert said in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("damage", "options", "message"),
    [
        (lambda elf: b":10000000", f"--target {M4}", "not an ELF file"),
        (lambda elf: elf[:2000], f"--target {M4}", "damaged"),
        (lambda elf: elf, f"--target {MEGA}", "is for EM_ARM"),
        (lambda elf: elf, f"--target {M4} --set prefix=other", "no public function"),
        (lambda elf: elf, f"--target {M4} --stub nothing", "unknown function"),
        (lambda elf: elf, "", "needs the chip's --target"),
    ],
)
def test_a_wrong_file_is_bad_use(tmp_path, damage, options, message):
    (tmp_path / "x.elf").write_bytes(damage(firmware(M4).machine.image.elf))
    done = limbsmith("verify", "--elf", tmp_path / "x.elf", *options.split())
    assert done.returncode == 2 and message in done.stderr
