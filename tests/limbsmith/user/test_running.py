"""A user's file of kernels is run as they saved it, and its faults are told at their own line."""

import codecs
import sys

import pytest

import limbsmith
from tests.support.in_process import limbsmith as command
from tests.support.libraries import M4, cli
from tests.support.user_files import SMALL, saved


def generated(path, out):
    return {x.relative_to(out): x.read_bytes() for x in limbsmith.generate(M4, out, kernels=path)}


@pytest.mark.parametrize(
    ("folder", "name", "text"),
    [
        ("a", "mine.py", codecs.BOM_UTF8 + SMALL.replace("\n", "\r\n").encode()),
        ("a", "verify.py", SMALL),
        ("a", "limbsmith.py", SMALL),
        ("a", "contextlib.py", SMALL),
        ("my files */é", "no ending", SMALL),
    ],
    ids=["BOM and CRLF", "verify", "limbsmith", "contextlib", "odd path"],
)
def test_how_and_where_it_is_saved_changes_no_byte(tmp_path, folder, name, text):
    plain = generated(saved(tmp_path / "plain", SMALL), tmp_path / "one")
    assert generated(saved(tmp_path / folder, text, name), tmp_path / "two") == plain
    assert not any(tmp_path.name.encode() in data for data in plain.values())
    assert generated(saved(tmp_path, SMALL.replace("64", "48")), tmp_path / "one") != plain


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1\ndef f(:\n", "mine.py:2: SyntaxError"),
        ("import json\n\njson.loads('{')\n", "mine.py:3: JSONDecodeError"),
        ("import sys\nsys.exit(0)\n", "mine.py:2: it exits"),
        ("import absent_module\n", "mine.py:1: ModuleNotFoundError"),
        ("def f():\n    f()\nf()\n", "mine.py:2: RecursionError"),
        ("from limbsmith.dsl import Field\nF = Field('2^128-1')\n", "mine.py:2: "),
        (SMALL.replace("return a * b + a", "return a * c"), "mine.py:6: "),
        (SMALL.replace("mul_add", "_mul_add"), "no kernel that C can call"),
        ("", "mine.py: there is no kernel"),
        ("x = 1\0", "mine.py"),
        (SMALL.encode("utf-16"), "is not UTF-8"),
        ("#" * 1_000_001, "larger than the limit"),
        (SMALL.replace("mul_add", "self_test"), "own use for the name self_test"),
        (SMALL.replace("mul_add", "wipe_stack"), "own use for the name wipe_stack"),
    ],
    ids=lambda x: str(x)[-24:],
)
def test_a_bad_file_is_bad_input(tmp_path, text, message):
    out = tmp_path / "out"
    done = command("generate", "--target", M4, "--kernels", saved(tmp_path, text), "--out", out)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and not out.exists()


@pytest.mark.parametrize(("name", "message"), [("gone.py", "No such file"), (".", "directory")])
def test_what_is_no_file(tmp_path, name, message):
    done = command("verify", "--kernels", tmp_path / name)
    assert done.returncode == 2 and message in done.stderr


def test_each_file_imports_its_own_neighbours(tmp_path):
    text = "import sizes\n" + SMALL.replace("UInt[64]", "UInt[sizes.BITS]")
    path = sys.path[:]
    for bits in 40, 64:
        saved(folder := tmp_path / str(bits), f"BITS = {bits}", "sizes.py")
        (header,) = (
            x for x in generated(saved(folder, text), folder / "out").values() if b"extern" in x
        )
        assert f"a: a number < 2^{bits}".encode() in header
    assert sys.path == path and "sizes" not in sys.modules
    saved(folder, "\nBITS = 1 // 0", "sizes.py")
    with pytest.raises(limbsmith.InputError, match=r"sizes\.py:2: ZeroDivisionError"):
        generated(folder / "mine.py", folder / "out")


def test_it_leaves_no_litter_and_hides_none_of_our_imports(tmp_path):
    """In a new process, so that parsing the prime is the first to import these."""
    folder = tmp_path / "kernels"
    for name in "mpmath.py", "sympy.py", "fractions.py":
        saved(folder, "raise SystemExit('hidden')", name)
    saved(folder, SMALL, "helpers.py")
    text = (
        "from helpers import *\nfrom limbsmith.dsl import Field\nField('2^89-1')\nprint('hello')\n"
    )
    text += "if __name__ == '__main__':\n    raise SystemExit(9)\n"
    saved(folder, text, "random.py")
    before = sorted(folder.iterdir())
    options = "--target", M4, "--kernels", "kernels/random.py", "--out", "out"
    done = cli("generate", *options, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "hello\n")
    assert sorted(folder.iterdir()) == before
    assert "ls_mul_add(" in (tmp_path / "out/src/limbsmith.h").read_text()
