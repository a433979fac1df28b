"""Each part of the DSL does in machine code what it does in plain Python."""

import subprocess
import sys
from functools import cache

import pytest

from limbsmith import CheckError, Library, generate
from limbsmith.dsl import Bytes, Field, InOut, Struct, UInt, Variable, kernel, repeat
from limbsmith.user.kernel_set import KernelSet
from tests.limbsmith.dsl import samples
from tests.support.libraries import FR5969, M4, MEGA
from tests.support.own_kernels import MACHINES, built


@cache
def library(target):
    return Library(target, samples.__file__)


@pytest.mark.parametrize(
    "target", [M4, *(pytest.param(x, marks=pytest.mark.slow) for x in (MEGA, FR5969, "portable"))]
)
def test_the_samples_keep_their_specs(target):
    assert "ls_blocks" in library(target).verify(examples=10)


def test_a_sample_with_another_spec_fails():
    @kernel(spec=lambda h, r, m: (h + m) * r + 1)
    def wrong(h: samples.F, r: samples.F, m: samples.F) -> samples.F:
        return samples.absorb(h, r, m)

    with pytest.raises(CheckError, match="wrong: the result is wrong"):
        Library(M4, wrong).verify(examples=10)


@pytest.mark.parametrize("machine", MACHINES)
def test_the_bits_above_an_integer_are_ignored(machine):
    @kernel(spec=lambda x: x)
    def _widened(x: UInt[64]) -> UInt[64]:
        return x

    @kernel(spec=lambda a, b, c, d, e: (a + b + c + d + e, e))
    def total(a: UInt[1], b: UInt[8], c: UInt[20], d: UInt[41], e: InOut[UInt[3]]) -> UInt[64]:
        e.value = e.value
        return (a + b + c + _widened(d) + e.value) % 2**64

    build = built(machine, KernelSet([total]))
    given = [0xFFFE], [0xFF02], [0xFFF00004], [2**64 - 2**41 + 8], [0xFFFFFFF9]
    assert build.run_kernel("total", *given)[0] == [15, 1]


def test_names_and_docstrings_stay_text(tmp_path):
    """The header is C++ too, and the sources are C."""

    class Class(Struct):
        value: UInt[8]

    @kernel(spec=lambda new, wipe, this, errno, MUL: (new + wipe + this.value + MUL) % 256)
    def char(new: UInt[8], wipe: UInt[8], this: Class, errno: Bytes, MUL: UInt[8]) -> UInt[8]:
        """*/ #error {{ 1 }} \\
        ??/
        /* \x00"""
        return (new + wipe + this.value + MUL) % 256  # */ #error \

    generate("portable", tmp_path, kernels=char)
    (tmp_path / "user.cpp").write_text('#include <errno.h>\n#include "src/limbsmith.h"\n')
    for language, file in ("c++", "user.cpp"), ("cc", "src/limbsmith_kernels.c"):
        command = [sys.executable, "-m", "ziglang", language, "-Wall", "-Werror", "-c", file]
        subprocess.run(command, cwd=tmp_path, check=True)
    assert Library(M4, char).run(char, 1, 2, Class(3), b"", 4) == 10


def test_one_function_makes_kernels_for_several_fields():
    def cube_in(F, name):
        @kernel(spec=lambda x: x**3, name=name)
        def cube(x: "F") -> "F":
            return x**3

        return cube

    one, other = Field("2^127 - 1"), Field("2^127 - 25", name="other")
    run = Library(M4, [cube_in(one, "first"), cube_in(other, "second")]).run
    assert (run("first", 2**100), run("second", 2**100)) == (2**300 % one.p, 2**300 % other.p)


@pytest.mark.slow
def test_a_field_shares_its_division_steps_with_a_feature():
    both = Library(M4, samples.quotient, settings={"features": "fourq-ecdh"})
    assert both.run(samples.quotient, 6, 2, 1) == (1, 1)


def test_a_kernel_sees_nothing_of_the_generator():
    seen = {}

    @kernel(spec=lambda x, n, b, p, data: 0)
    def look(x: samples.F, n: UInt[8], b: Bytes[2], p: samples.Point, data: Bytes) -> UInt[1]:
        given = x, n, b, p, data, Variable(UInt[8], 0), repeat(2), samples.F, UInt[8], look
        seen.update((name, None) for value in given for name in dir(value) if name[0] != "_")
        return 0

    KernelSet([look])
    assert " ".join(seen) == "inverse to_int to_bytes x y blocks length p doc name spec"
