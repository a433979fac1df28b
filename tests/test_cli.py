"""The commands, as a user runs them."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest
from in_process import limbsmith
from support import M4, MEGA, ROOT, cli

from generator.targets import TARGETS
from limbsmith.folder import write_folder
from verify import firmware, kernel_checks
from verify.emulators import avr
from verify.errors import ToolError
from verify.protocol import Protocol


def test_the_command_in_a_report_makes_the_same_files(tmp_path):
    sets = ("--set", "prefix=p1", "--set", "reserved_registers=r9", "--set", "profile=small")
    assert limbsmith("generate", "--target", M4, "--out", tmp_path / "a", *sets).returncode == 0
    report = (tmp_path / "a" / "limbsmith-report.md").read_text()
    command = re.search(r"```sh\nlimbsmith (.*?)```", report, re.S)[1].replace("\\\n", "")
    assert cli(*shlex.split(command.replace("DIR", str(tmp_path / "b")))).returncode == 0
    first, second = ((tmp_path / name / ".limbsmith.json").read_text() for name in "ab")
    assert first == second


def test_a_field_with_its_settings_from_a_pipe(tmp_path):
    reading, writing = os.pipe()
    with open(writing, "w") as pipe:
        pipe.write('prefix = "poly"')
    with open(reading):
        options = "--target", MEGA, "--config", f"/dev/fd/{reading}", "--out", tmp_path
        assert limbsmith("field", "--prime", "2^130-5", *options).returncode == 0
    assert "#define POLY_FIELD_BYTES 17" in (tmp_path / "src" / "limbsmith.h").read_text()


def test_a_library_does_not_replace_a_report(tmp_path):
    write_folder(tmp_path, {"leakage.json": "an hour's work"})
    done = limbsmith("generate", "--target", M4, "--out", tmp_path)
    assert done.returncode == 2 and "something other than a library" in done.stderr
    assert (tmp_path / "leakage.json").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        f"field --prime 2^128-1 --target {M4} --out OUT",
        f"generate --target {M4} --out OUT --set lookup",
        f"generate --target {M4} --out OUT --config OUT",
        "generate --target z80 --out OUT",
        "generate --out OUT",
        "bench --set multiplier=16",
        "bench --page README.md",
        f"tune --target {M4} --out README.md/schedule.toml",
        "bench --page README.md/page.md",
        pytest.param(f"bench --page {'x' * 300}.md", id="a long name"),
        f"verify --examples {10**12}",
        "verify --target msp430f1611 --prime 2^89-1 --compiler gcc",
    ],
)
def test_bad_use_is_status_2(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    done = limbsmith(*arguments.replace("OUT", str(tmp_path / "out")).split())
    assert done.returncode == 2 and done.stderr and not (tmp_path / "out").exists()


def test_a_failed_check_is_status_1_and_says_how_to_repeat_it(monkeypatch):
    monkeypatch.setattr(kernel_checks, "oracle", lambda *_: (lambda *_: False, Protocol()))
    done = limbsmith("verify", "--target", M4, "--prime", "2^89-1")
    assert done.returncode == 1
    assert f"To repeat: limbsmith verify --target {M4} --prime '2^89-1'" in done.stdout


def missing(*_, **__):
    raise ToolError("apt install something")


def test_without_simavr_the_other_targets_are_verified(monkeypatch):
    monkeypatch.setattr(avr, "Emulator", missing)
    done = limbsmith("verify", "--prime", "2^89-1", "--examples", "2")
    assert done.returncode == 0 and "apt install" in done.stderr
    assert "msp430fr5969" in done.stdout and "0 failed" in done.stdout
    assert limbsmith("verify", "--prime", "2^89-1", "--target", MEGA).returncode == 2


def test_with_every_target_left_out_nothing_has_passed(monkeypatch):
    monkeypatch.setattr(firmware, "Objects", missing)
    assert limbsmith("verify", "--prime", "2^89-1").returncode == 2


def test_bench():
    command = "bench", "--target", M4, "--set", "lookup=direct"
    rows = json.loads(limbsmith(*command, "--json").stdout)
    mul = next(row for row in rows if row["operation"] == "ls_fourq_mul")
    assert mul["target"] == M4
    assert 0 < mul["stack"] < mul["flash"] < mul["cycles"] < mul["peer_cycles"]
    table = limbsmith(*command).stdout
    assert re.search(rf"ls_fourq_mul +{mul['cycles']:,} .*442,003", table) and "FourQlib" in table


def test_targets():
    listed = limbsmith("targets").stdout
    assert all(name in listed for name in TARGETS)


def test_the_exchange_example():
    command = [sys.executable, "examples/exchange.py", "out"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert done.stdout.count("They agree.") == 4
