"""The jobs from Python, on kernels that are defined in the test's own module."""

import re
import runpy
from concurrent.futures import ThreadPoolExecutor

import pytest

import limbsmith
from limbsmith import CheckError, InputError, Library
from limbsmith.dsl import Bytes, Count, Field, InOut, Struct, UInt, kernel, repeat
from tests.support.libraries import FR5969, M4, MEGA, ROOT
from tests.support.user_files import SMALL, VARIED, saved

F = Field("2^64 - 59", name="fe")
M = Field("0xb7e151628aed2a6b", name="montgomery")


class Point(Struct):
    x: F
    y: F


@kernel(spec=lambda p, k: Point(p.x * k, p.y + k))
def scale(p: Point, k: F) -> Point:
    return Point(p.x * k, p.y + k)


@kernel(spec=lambda a, b: (a + b, a * b))
def both(a: M, b: M) -> tuple[M, M]:
    return a + b, a * b


@kernel(spec=lambda a, b: a + b)
def _lossy(a: UInt[64], b: UInt[64]) -> UInt[65]:
    return (a + b) % 2**64


@kernel(spec=lambda a: 2 * a % 2**64)
def twice(a: UInt[64]) -> UInt[64]:
    return _lossy(a, a) % 2**64


@pytest.fixture(autouse=True)
def silent(capfd):
    yield
    assert capfd.readouterr() == ("", "")


@pytest.fixture(scope="module")
def right():
    return Library(M4, scale)


@pytest.mark.parametrize("target", [M4, MEGA, FR5969, "portable"])
def test_run_takes_and_gives_plain_values(tmp_path, target):
    run = Library(target, [scale, both]).run
    assert run(scale, Point(2, -1), k=3) == Point(6, 2) and run(both, 3, -5) == (M.p - 2, M.p - 15)
    run = Library(target, saved(tmp_path, VARIED)).run
    turned = run("turn", (1, 2), 1)
    assert (turned.x, turned.y) == (2, 1) and run("turn", turned, 0) == turned
    assert run("tally", 2**64 - 1, [2**40, 2]) == 2**40 + 1
    assert [run("checksum", b"\xff" * n) for n in (0, 2)] == [b"\0\0", b"\xfe\x01"]


def test_a_kernel_with_no_secret():
    @kernel(spec=lambda: b"ab")
    def constant() -> Bytes[2]:
        return b"ab"

    assert Library("portable", constant).run(constant) == b"ab"


def test_buffers_that_share_a_length():
    n = Count("n")

    @kernel(spec=lambda a, b: bytes(x ^ y for x, y in zip(a, b, strict=True)))
    def xor(a: InOut[Bytes[n]], b: Bytes[n]) -> None:
        for i in repeat(a.length):
            a[i] = a[i] ^ b[i]

    run = Library(M4, xor).run
    assert run(xor, b"ab", b"  ") == b"AB"
    with pytest.raises(InputError, match="b must be as long as"):
        run(xor, b"ab", b" ")


def test_run_refuses_what_the_kernel_does_not_take(tmp_path):
    run = Library(M4, saved(tmp_path, VARIED)).run
    for arguments, message in [
        (("turn", (1, 2), 2), "turn: bit must be from 0 to 0x1"),
        (("turn", (1, "2"), 0), r"p\.y must be an int"),
        (("turn", 5, 0), "must be a Pair"),
        (("turn", (1, 2)), "missing a required argument: 'bit'"),
        (("tally", 0, [1]), "must be a list of 2"),
        (("tally", 0, [1, -1]), r"xs\[1\]"),
        (("checksum", "text"), "must be 4 bytes"),
        (("checksum", 7), "must be bytes"),
        (("checksum", bytes(2**20)), "RAM"),
        (("fe_mul", 1, 2), "a kernel that you wrote"),
        (("trun",), "did you mean turn"),
    ]:
        with pytest.raises(InputError, match=message):
            run(*arguments)


def test_a_right_kernel_passes(right):
    assert "ok    ls_scale" in right.verify(examples=3)
    assert "proved    scale" in right.prove()


def test_a_wrong_kernel_raises_with_the_input():
    """The fault is in a callee, so a proof of the caller alone must show the callee's input."""
    wrong = Library(M4, [twice])
    assert wrong.run(_lossy, 2**63, 2**63) == 0
    for check in wrong.verify, wrong.prove, lambda: wrong.prove(twice):
        with pytest.raises(CheckError) as caught:
            check()
        a, b = (int(x, 0) for x in re.search(r"a = (\w+)\W+b = (\w+)", str(caught.value)).groups())
        assert a + b >= 2**64


def test_each_library_keeps_the_text_that_it_was_made_from(tmp_path):
    wrong = Library(M4, saved(tmp_path, SMALL.replace("b: a * b + a", "b: a * b + b")))
    assert "proved" in Library(M4, saved(tmp_path, SMALL)).prove()
    with pytest.raises(CheckError, match="REFUTED"):
        wrong.prove()


def test_a_proof_that_gives_up_is_no_pass(right):
    with pytest.raises(CheckError, match="UNPROVED"):
        right.prove(scale, seconds=1e-9)


@pytest.mark.slow
def test_explain_bench_and_tune(right, tmp_path):
    before = right.bench()["scale"].cycles
    assert re.search(rf"total +{before:,}\b", right.explain(scale))
    with ThreadPoolExecutor() as pool:  # no signal can be caught there
        old, new = pool.submit(right.tune, tmp_path / "a.toml", scale, steps=40).result()
    tuned = Library(M4, scale, settings={"schedule": tmp_path / "a.toml"})
    assert old == before > new == tuned.bench()["scale"].cycles


def test_generate_takes_the_kernels_themselves(tmp_path):
    files = limbsmith.generate(M4, tmp_path, kernels=[scale], settings={"prefix": "my"})
    assert (header := tmp_path / "src/limbsmith.h") in files
    assert "void my_scale(my_Point *result, " in header.read_text()


def test_bad_arguments(right):
    for call, message in [
        (lambda: Library(M4, [print]), "functions with @kernel"),
        (lambda: Library(M4, None), "give kernels"),
        (lambda: Library(M4, []), "no kernel"),
        (lambda: Library(M4, scale, compiler="icc"), "compiler"),
        (lambda: Library(M4, scale, cflags="-fno-such-flag").verify(), "-fno-such-flag"),
        (lambda: Library("portable", scale).prove(), "name a chip"),
        (lambda: right.prove(jobs=2), "give its path"),
        (lambda: right.verify(examples=0), "examples"),
        (lambda: right.tune("a.toml", seconds=float("nan")), "seconds"),
        (lambda: right.explain(twice), "unknown kernel 'twice'"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.slow
def test_the_page_on_python(tmp_path):
    (text,) = re.findall("```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S)
    runpy.run_path(saved(tmp_path, text))["test_mul_add"](FR5969)
    page = (ROOT / "docs/python.md").read_text("utf-8")
    methods = (name for name in vars(Library) if not name.startswith("_"))
    assert [x for x in (*limbsmith.__all__, *methods) if not re.search(f"`{x}[`(]", page)] == []
