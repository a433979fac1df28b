"""Builds a library's files into the images that are proved."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from limbsmith.generator.isa.target import Target
from limbsmith.generator.library import ASSEMBLY
from limbsmith.generator.settings import Settings
from ..errors import Overflow
from ..harness.image import Image
from ..harness.toolchain import Compiler, Objects

# This stands in for a source of random bytes that the user must define, and it is never run.
# Without it, link-time optimisation could copy the library's own source, which always fails, into
# its callers, and drop all the code that follows a success.
_STAND_IN = """
.section .text.{0}, "ax", %progbits
.balign 2
.global {0}
.type {0}, %function
{0}:
    nop
"""


@dataclass(frozen=True)
class Linked:
    image: Image
    symbols: frozenset[str]  # the kernels and functions that are proved in this image


def link_library(
    target: Target,
    settings: Settings,
    files: Mapping[str, str],
    kernels: Sequence[str],
    functions: Sequence[Sequence[str]],
    random_sources: Sequence[str],
    compiler: Compiler,
    cflags: Sequence[str],
) -> list[Linked]:
    """Makes as many images as the chip needs. Each group of `functions` stays in one of them."""
    # The linker keeps a private kernel that nothing calls only if it can be asked for.
    exports = "".join(f"\n.global {symbol}\n" for symbol in kernels)
    stand_ins = "".join(map(_STAND_IN.format, random_sources))
    sources = {**files, ASSEMBLY: files[ASSEMBLY] + exports + stand_ins}
    objects = Objects(target, sources, compiler, settings=settings, cflags=cflags)

    def link(groups: Sequence[Sequence[str]]) -> Iterator[Linked]:
        try:
            image = objects.link(symbol for group in groups for symbol in group)
        except Overflow:
            if middle := len(groups) // 2:
                yield from link(groups[:middle])
                yield from link(groups[middle:])
            return
        yield Linked(image, frozenset(image.symbols.keys() & {*kernels, *(x[-1] for x in groups)}))

    return list(link([*([symbol] for symbol in kernels), *functions]))
