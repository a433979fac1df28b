"""A build that a library must not go into, as the preprocessor can tell it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Refusal:
    """An ISA lists these in order, and the first that applies is the build's one error."""

    signs: tuple[str, ...]  # conditions for `#if`, of which any one is enough
    reason: str  # what is wrong with this build
    cure: str


def generate_for(target: str) -> str:
    return f"generate with --target {target}"


def other_isa(macro: str) -> Refusal:
    """`macro` is one that every compiler for the ISA defines."""
    cure = f"use the chip's cross-compiler, or {generate_for('portable')}"
    return Refusal((f"!defined({macro})",), "this compiler is for another instruction set", cure)
