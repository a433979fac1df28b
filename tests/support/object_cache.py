"""Compiles each file once in a run of the tests, whichever worker or library asks for it."""

import fcntl
import hashlib
import re

from limbsmith.verify.harness.toolchain import Objects

COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
compile_anew = Objects._compile


def digest(objects, name):
    """Of all that the compiler reads, but for the headers' comments, which list the settings."""
    folder = objects._folder
    unit = (folder / name).read_text("utf-8")
    included = "*.[ch]" if re.search(r'#include ".*\.c"', unit) else "*.h"
    others = {
        str(path.relative_to(folder)): COMMENT.sub("", path.read_text("utf-8"))
        for path in sorted(folder.rglob(included))
    }
    inputs = objects._program, objects._ours, name, unit, others
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def compile_once(cache):
    """A stand-in for `Objects._compile`. It keeps nothing that is built under a user's flags."""

    def compile_unit(objects, name):
        if objects._cflags:
            return compile_anew(objects, name)
        product = objects._folder / f"{name}.o"
        with (cache / digest(objects, name)).open("a+b") as kept:
            fcntl.flock(kept, fcntl.LOCK_EX)
            kept.seek(0)
            if contents := kept.read():
                return product.write_bytes(contents)
            compile_anew(objects, name)
            return kept.write(product.read_bytes())

    return compile_unit
