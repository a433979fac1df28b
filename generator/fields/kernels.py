"""The kernels of `limbsmith field`."""

from ..dsl.builder import Builder
from ..dsl.fitting import fit_kernel
from ..dsl.memory import Ref
from ..dsl.numbers import Number
from ..dsl.program import Traits
from ..dsl.signature import Input, Kernel, Output, byte_string, kernel
from .decisions import Decisions, is_zero
from .field import Field
from .inversion import Inversion
from .powers import fixed_power, secret_power
from .prime import Prime
from .roots import square_root

# A program needs few of these, and a linker drops the rest. So they need not fit beside the others.
EXTRAS = [
    f"field_{name}"
    for name in (
        *("from_wide_bytes", "mul_small", "select", "swap", "is_zero", "equal", "pow", "sqrt"),
        *("compare", "choose"),
    )
]


def bare_field(prime: Prime) -> Field:
    """Users call its kernels themselves, so each wipes what it has used."""
    return Field(prime, "field", scrub="all")


def field_kernels(prime: Prime, traits: Traits) -> list[Kernel]:
    field = bare_field(prime)
    inversion = Inversion(field, "inv", lambda a: fixed_power(a, prime.p - 2))
    decisions = Decisions(field)
    kernels = [*field.kernels, *inversion.kernels, *decisions.kernels, *_comparisons(decisions)]
    kernels += _conversions(field)
    return [fit_kernel(x, traits) for x in kernels]


def _conversions(field: Field) -> list[Kernel]:
    prime = field.prime

    @kernel(
        "field_from_bytes",
        f"r = the number in bytes, whatever its value, modulo {prime}",
        Output("r", field.shape, ("bytes",)),
        Input("bytes", byte_string(prime.bytes)),
        **field.properties,
    )
    def from_bytes(b: Builder, r: Ref, encoded: Ref) -> None:
        field.from_number(encoded.load()).store(r)

    @kernel(
        "field_from_wide_bytes",
        f"r = the number in bytes, whatever its value, modulo {prime}",
        Output("r", field.shape, ("bytes",)),
        Input("bytes", byte_string(2 * prime.bytes)),
        **field.properties,
    )
    def from_wide_bytes(b: Builder, r: Ref, encoded: Ref) -> None:
        low, high = (b.apply(from_bytes, half) for half in encoded.chunks(prime.bytes))
        b.call(field.mul, high, high, field.integer(b, 256**prime.bytes).in_memory())
        b.call(field.add, r, low, high)

    @kernel(
        "field_to_bytes",
        f"bytes = the number below {prime} that a stands for",
        Output("bytes", byte_string(prime.bytes, prime.p - 1), ("a",)),
        Input("a", field.shape),
        **field.properties,
    )
    def to_bytes(b: Builder, encoded: Ref, a: Ref) -> None:
        encoded.store(field.load(a).to_number())

    return [from_bytes, from_wide_bytes, to_bytes]


def _comparisons(decisions: Decisions) -> list[Kernel]:
    field = decisions.field

    @kernel(
        "field_is_zero",
        f"compares a with 0 modulo {field.prime}",
        Input("a", field.shape),
        returns="a is 0",
        **field.properties,
    )
    def zero(b: Builder, a: Ref) -> Number:
        return is_zero(field.load(a)).reveal()

    @kernel(
        "field_equal",
        f"compares a with b modulo {field.prime}",
        Input("a", field.shape),
        Input("b", field.shape),
        returns="they are equal",
        **field.properties,
    )
    def equal(b: Builder, x: Ref, y: Ref) -> Number:
        return is_zero(field.load(b.apply(field.sub, x, y))).reveal()

    return [zero, equal]


def _powers(decisions: Decisions) -> list[Kernel]:
    field, prime = decisions.field, decisions.field.prime

    @kernel(
        "field_pow",
        f"r = a^exponent modulo {prime}, where 0^0 is 1",
        Output("r", field.shape, ("a",)),
        Input("a", field.shape),
        Input("exponent", byte_string(prime.bytes)),
        **field.properties,
    )
    def power(b: Builder, r: Ref, a: Ref, exponent: Ref) -> None:
        secret_power(b, decisions, r, a, exponent)

    @kernel(
        "field_sqrt",
        f"r = a square root of a modulo {prime}, or 0 if there is none",
        *field.sqr.parameters,
        returns="a is a square",
        **field.properties,
    )
    def root(b: Builder, r: Ref, a: Ref) -> Number:
        return square_root(b, decisions, r, a).reveal()

    return [power, root]
