"""What each feature puts into a library."""

from collections.abc import Collection, Iterable, Iterator

from limbsmith.generator.features import (
    curve25519,
    fourq,
    fourq_protected,
    fourqlib,
    schnorrq,
    x25519_protected,
)
from limbsmith.generator.features.part import Part

_MODULES = (fourq, schnorrq, fourq_protected, curve25519, x25519_protected, fourqlib)
_COMMON = Part(sources=("limbsmith_internal.h", "limbsmith_wipe.c", "limbsmith_self_test.c"))


def _with_needs(parts: Iterable[Part]) -> Iterator[Part]:
    for part in parts:
        yield from _with_needs(part.needs)
        yield part


def parts_of(features: Collection[str]) -> tuple[Part, ...]:
    """Each once, after those it needs, and in one order however the features are listed."""
    offers = (offer for module in _MODULES for offer in module.OFFERS.items())
    asked = (part for names, part in offers if set(names) <= set(features))
    return tuple(dict.fromkeys(_with_needs([_COMMON, *asked])))


def stack_wipes_of(features: Collection[str]) -> dict[str, tuple[Part, ...]]:
    """Each kernel that clears the stack, with the parts whose kernels it clears up after."""
    parts = parts_of(features)
    return {"wipe_stack": parts} | {
        x.stack_wipe: tuple(_with_needs([x])) for x in parts if x.stack_wipe
    }
