"""The kernels of `limbsmith field`."""

from ..arithmetic.selection import exchange
from ..dsl.builder import Builder
from ..dsl.fitting import fit_kernel
from ..dsl.memory import Ref
from ..dsl.numbers import Number, Sum
from ..dsl.program import Traits
from ..dsl.signature import InOut, Input, Kernel, Output, by_value, byte_string, kernel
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
    kernels += [*_by_words(field), *_powers(decisions), *_conversions(field)]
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


def _by_words(field: Field) -> list[Kernel]:
    """Each takes a secret word. Any value of it is allowed, so a mask serves as a condition."""
    condition = by_value("condition", 2**32 - 1)
    x, y = Input("a", field.shape), Input("b", field.shape)

    @kernel(
        "field_select",
        "r = a if the condition is not 0, and otherwise b",
        *(Output("r", field.shape, ("a", "b")), condition, x, y),
        **field.properties,
    )
    def select(b: Builder, r: Ref, word: Number, first: Ref, second: Ref) -> None:
        field.load(first).unless(word.is_zero(), field.load(second)).store(r)

    @kernel(
        "field_swap",
        "exchanges a and b if the condition is not 0",
        *(InOut("a", field.shape), InOut("b", field.shape), condition),
        **field.properties,
    )
    def swap(b: Builder, first: Ref, second: Ref, word: Number) -> None:
        exchanged = exchange(word.is_zero() ^ 1, first.load(), second.load())
        for place, value in zip((first, second), exchanged, strict=True):
            place.store(value)

    @kernel(
        "field_mul_small",
        f"r = a·n modulo {field.prime}",
        *(Output("r", field.shape, ("a",)), x, by_value("n", 2**32 - 1)),
        **field.properties,
    )
    def mul_small(b: Builder, r: Ref, a: Ref, n: Number) -> None:
        field.total([(Sum.product(a.load(), n).by_column().total(), 1)]).store(r)

    return [select, swap, mul_small]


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
