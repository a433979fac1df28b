"""Verifying a library: our build of it, or a user's linked image."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from limbsmith.generator.library import Library
from limbsmith.generator.output.sources import Sources
from limbsmith.verify.builds.firmware import BuiltLibrary, Firmware
from limbsmith.verify.checks.examination import Line, Mark, examine_library
from limbsmith.verify.harness.isa import isa_part
from limbsmith.verify.harness.toolchain import Compiler
from limbsmith.verify.proof.execution.image import LinkedCode
from limbsmith.verify.proof.execution.interrupts import interrupts_noted
from limbsmith.verify.proof.execution.run import count_choices, footprint
from limbsmith.verify.proof.execution.values import Inconclusive, Unproved
from limbsmith.verify.proof.execution.verdicts import failure_verdict


def build_of(library: Sources, compiler: Compiler, cflags: Sequence[str]) -> BuiltLibrary:
    """On the chip's emulator, or for `portable` on this machine."""
    if isinstance(library, Library):
        return Firmware(library, compiler, cflags=cflags)
    built: BuiltLibrary = isa_part(library.target, "library")(library, compiler, cflags=cflags)
    return built


def examine(build: BuiltLibrary, examples: int, seed: int) -> Iterator[Line]:
    yield from examine_library(build, examples, seed)
    yield from user_lines(build)


def user_lines(build: BuiltLibrary) -> Iterator[Line]:
    """What a user's kernels get besides the test of every kernel, and what they do not get."""
    if not (names := build.library.contents.user_names):
        return
    if build.machine.emulated:
        yield from (_by_taint(build, name) for name in names if build.machine_for(name))
        why = "these were drawn, and `limbsmith prove` covers all"
        yield Line(Mark.LEFT_OUT, "your kernels' results for other inputs and lengths", why)
    else:
        unseen = "your kernels' constant time, wiping and calling convention"
        yield Line(Mark.LEFT_OUT, unseen, "only a chip's emulator can see them")
    yield Line(Mark.LEFT_OUT, "your kernels' power and faults", "they have no countermeasures")


@interrupts_noted()
def _by_taint(build: BuiltLibrary, name: str) -> Line:
    """One run with every input unknown stands for all: it stops if one could steer it."""
    library, machine = build.library, build.machine_for(name)
    assert machine
    kernels = list(library.user_kernels.values())
    code = LinkedCode(machine.image, kernels, library.settings, library.contents)
    title, kernel = f"{build.symbol(name)}: constant time, by taint", code.kernels[name]
    try:
        for counts in count_choices(code, kernel):
            footprint(code, kernel, counts)
    except Unproved as failure:
        mark = Mark.UNCHECKED if isinstance(failure, Inconclusive) else Mark.FAILED
        return Line(mark, title, failure_verdict(code, name, failure).detail)
    return Line(Mark.PASSED, title)


def line_text(line: Line) -> str:
    text = f"  {line.mark.value:6}{line.subject}"
    if line.mark is Mark.FAILED:
        return f"{text}\n{indent(line.detail, ' ' * 8)}"
    return f"{text}: {indent(line.detail, ' ' * 6).lstrip()}" if line.detail else text
