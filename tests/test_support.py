"""The tests build a thing once, and never take one thing for another."""

from limbsmith.verify.harness.toolchain import Objects
from tests.support import object_cache
from tests.support.libraries import M4, firmware, library


def test_a_library_is_built_once_however_it_is_spelled():
    assert firmware(M4, features="x25519") is firmware(M4, None, "clang", features=("X25519",))
    assert library(M4, features="x25519") is not library(M4, features="x25519", prefix="other")


def test_a_file_is_compiled_again_only_if_its_inputs_change(monkeypatch):
    compiled, compile_anew = [], object_cache.compile_anew
    monkeypatch.setattr(
        object_cache, "compile_anew", lambda *x: (compiled.append(x), compile_anew(*x))
    )

    def build(header, *flags):
        sources = {"once.c": '#include "once.h"\nint f(void) { return N; }\n', "once.h": header}
        return Objects(library(M4).target, sources, flags=flags).contents()

    assert build("#define N 1\n") == build("/* other settings */#define N 1\n")
    assert len(compiled) == 1
    assert build("#define N 1\n") != build("#define N 2\n") != build("#define N 2\n", "-O0")
