"""Builds a library's files into the images that are proved."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from limbsmith.generator.library import ASSEMBLY
from limbsmith.generator.settings import Settings
from limbsmith.generator.targets import Target
from limbsmith.verify.errors import Overflow
from limbsmith.verify.harness.image import Image
from limbsmith.verify.harness.toolchain import Compiler, Objects
from limbsmith.verify.specs.fourq.fourqlib import RANDOM_BYTES

# It stands in for the user's, and is never run. Without it, link-time optimisation could copy the
# library's own, which always fails, into its callers, and drop all that follows a success.
_SOURCE = f"""
.section .text.{RANDOM_BYTES}, "ax", %progbits
.balign 2
.global {RANDOM_BYTES}
.type {RANDOM_BYTES}, %function
{RANDOM_BYTES}:
    nop
"""


@dataclass(frozen=True)
class Linked:
    image: Image
    symbols: frozenset[str]  # those that it is proved for


def link_library(
    target: Target,
    settings: Settings,
    files: Mapping[str, str],
    kernels: Sequence[str],
    functions: Sequence[Sequence[str]],
    compiler: Compiler,
    cflags: Sequence[str],
) -> list[Linked]:
    """In as many images as it needs to fit the chip. Each group of `functions` stays together."""
    # The linker keeps a private kernel that nothing calls only if it can be asked for.
    exports = "".join(f"\n.global {symbol}\n" for symbol in kernels)
    sources = {**files, ASSEMBLY: files[ASSEMBLY] + exports + _SOURCE}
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
