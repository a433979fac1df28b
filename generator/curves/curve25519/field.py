"""The field modulo 2^255 − 19: its kernels, and its elements to and from bytes.

Each residue is its own form here, so this curve's kernels store and read them as plain numbers.
"""

from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.fitting import machine_number
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.signature import Input, Output, aligned_number, byte_string, kernel
from limbsmith.generator.fields.field import Element, Field
from limbsmith.generator.fields.inversion import Inversion
from .constants import A24, PRIME, P

FP = Field(PRIME, "fp25519", factor=A24, private=True, of_field=None)
BYTES = byte_string(32)
BIT = machine_number(size=lambda traits: traits.bits // 8, bound=lambda _: 1)


@kernel(
    "fp25519_select",
    "r = a, or b if the bit is set",
    Output("r", FP.shape, ("a", "b")),
    Input("a", FP.shape),
    Input("b", FP.shape),
    Input("bit", BIT),
    private=True,
)
def select(b: Builder, r: Ref, x: Ref, y: Ref, bit: Ref) -> None:
    FP.load(x).unless(bit.load(), FP.load(y)).store(r)


root_power = FP.power_kernel(
    "root_power", "r = a^((p − 5)/8), from which come square roots and inverses", (P - 5) // 8
)


def _inverse(a: Element) -> Element:
    """The power p − 2, which is 8·(p − 5)/8 + 3."""
    return (a.apply(root_power).squares(2) * a).square() * a


# This one is always the power. Verification has the root's power already, and the protected forms
# were tested for leakage and faults with it. The schedule chooses the method of the other.
invert = FP.kernel("inv", f"r = 1/a modulo {PRIME}, or 0 if a is 0", "a", _inverse, private=False)
INVERSION_KERNELS = Inversion(FP, "fast_inv", _inverse).kernels
FIELD_KERNELS = [*(x for x in FP.kernels if x is not FP.neg), select, root_power, invert]


def choose(bit: Ref, x: Element, y: Element) -> Element:
    """x, or y if the bit is set. It is a call wherever additions are."""
    return x.apply(select, y, bit) if FP.calls(x.b, "add") else x.unless(bit.load(), y)


def copy(b: Builder, target: Ref, source: Ref) -> None:
    """Copy 32 bytes. It is a loop, since a byte string costs four accesses to a word."""
    with b.loop(8) as loop:
        loop.walk(target.numbers(4)).store(loop.walk(source.numbers(4)).load())


def read(b: Builder, encoded: Ref) -> Number:
    """All 256 bits of a byte string."""
    if b.bits == 8:
        return encoded.load()
    copy(b, aligned := b.scratch(aligned_number(32)), encoded)
    return aligned.load()


def canonical(x: Element) -> Ref:
    """A new buffer with x's number below p. It is made by a call, whatever the schedule says."""
    return x.b.apply(FP.canonical, x.in_memory())


def is_zero(x: Element) -> Number:
    return canonical(x).load().is_zero()


def stored_bit(b: Builder, bit: Number) -> Ref:
    (place := b.scratch(BIT)).store(bit)
    return place
