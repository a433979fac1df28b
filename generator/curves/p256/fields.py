"""The field of the coordinates, and the kernels by which the C works in it.

A plain number lies in an element's buffer, lowest byte first. Any 32 bytes are within the bound.
"""

from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.signature import Input, OfField, Output, byte_string, kernel
from limbsmith.generator.fields.decisions import is_zero
from limbsmith.generator.fields.field import Element, Field
from limbsmith.generator.fields.inversion import Inversion
from limbsmith.generator.fields.montgomery import Montgomery
from limbsmith.generator.fields.powers import fixed_power
from ..group_order import comparison_kernel
from .constants import Constant, P


def montgomery_field(p: int, stem: str, private: bool) -> Field:
    prime = Montgomery(p)
    return Field(prime, stem, private=private, of_field=OfField(stem, prime.conditions, True))


FP = montgomery_field(P, "p256_fp", private=True)
BYTES = byte_string(1).repeat(32)
_R, _A = Output("r", FP.shape, ("a",)), Input("a", FP.shape)


def _halved(a: Element) -> Element:
    """An odd form is first made even. A call of the multiplication takes less flash."""
    if FP.calls(a.b, "mul"):
        return a * FP.constant(a.b, "p256_const_half", Constant(2).inverse())
    x = a.number
    return FP.element(x + (x.low(1).mask().repeated(len(x)) & P) >> 1)


def negated(a: Element) -> Element:
    """Two calls of the subtraction take less flash than a kernel of its own."""
    return a - a - a


half = FP.kernel("half", f"r = a/2 modulo {FP.prime}", "a", _halved)
product = FP.kernel("product", "r = a·b, for the C", "ab", lambda x, y: x * y, private=False)
negate = FP.kernel("negate", "r = −a, for the C", "a", negated, private=False)
root = FP.kernel(
    "root",
    "r = a square root of a, if there is one",
    "a",
    lambda a: fixed_power(a, (P + 1) // 4),
    private=False,
)
INVERSION = Inversion(FP, "inv", lambda a: fixed_power(a, P - 2))
is_reduced = comparison_kernel("p256_fp_is_reduced", BYTES.size, P, "p")


@kernel("p256_reverse", "r = a, from its last byte", Output("r", BYTES), Input("a", BYTES))
def reverse(b: Builder, r: Ref, a: Ref) -> None:
    with b.loop(len(r)) as loop:
        loop.walk(r).store(a.at(loop.index() ^ len(r) - 1).load())


@kernel("p256_fp_enter", "r = the element that the number a stands for", _R, _A)
def enter(b: Builder, r: Ref, a: Ref) -> None:
    radix = FP.prime.constant_form(FP.prime.constant_form(1, b.traits), b.traits)
    (FP.load(a) * FP.load(b.constant("p256_const_radix", FP.canonical_shape, radix))).store(r)


@kernel("p256_fp_leave", "r = the number below p that the element a stands for", _R, _A)
def leave(b: Builder, r: Ref, a: Ref) -> None:
    b.call(FP.canonical, r, (FP.load(a) * FP.element(b.number(1))).in_memory())


@kernel("p256_fp_is_zero", f"compares a with 0 modulo {FP.prime}", _A, returns="a is 0")
def is_zero_element(b: Builder, a: Ref) -> Number:
    return is_zero(FP.load(a)).reveal()


FIELD_KERNELS = [
    *(x for x in FP.kernels if x is not FP.neg),
    *(half, product, is_reduced, reverse, enter, leave, is_zero_element),
]
