"""The kernels that invert an element by division steps. See arithmetic/divsteps.py for the steps.

f and g start as p and the form of a. Beside them run two elements d and e, which start as 0 and a
constant, and which every batch's matrix multiplies too. They are never halved: the constant makes
up for that. In the end f is ±1, and ±d is the inverse. If a is 0, then so is d throughout.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add

from ..arithmetic.divsteps import BATCH, ENTRY_BITS, Combination, Entry, batch, batches_for, part
from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.numbers import Number, Sum, limbs_for
from ..dsl.signature import Input, Kernel, Output, Parameter, Shape, aligned_number, struct
from .field import Element, Field
from .prime import Parts

BIAS = 2**12  # 2δ moves by 2 in a step, so this allows 2,000 steps
WORDS = "uint32_t"  # the C type of the inner kernels' buffers, which only tests see
WORD = aligned_number(ENTRY_BITS // 8, c_type=WORDS)
ROW = WORD.repeat(2)
DELTA = aligned_number(WORD.size, 2 * BIAS, WORDS)
TRANSITION = struct(WORDS, delta=WORD, rows=ROW.repeat(2))


def _steps(b: Builder, r: Ref, delta: Ref, f: Ref, g: Ref) -> None:
    following, matrix = batch(delta.load(), BIAS, f, g)
    r.delta.store(following)
    for place, entry in zip(r.rows.cells, matrix, strict=True):
        place.store(entry)


def _entries(row: Ref) -> list[Entry]:
    return [Entry.of(word.load()) for word in row]


def _combine_exactly(b: Builder, r: Ref, x: Ref, y: Ref, words: Ref) -> None:
    row, limbs = _entries(words), 8 * x.value.shape.size // b.bits
    total = Combination(row, [entry.if_negative for entry in row], doubled=True)
    total.store(r, x.value, y.value, limbs)
    # Each operand's 2^(n − 1) has been multiplied too. The constants put it back in the result.
    rests = (Sum.of(3 * 2 ** (BATCH - 1) - entry.magnitude) for entry in row)
    part(r, limbs, 2 * ENTRY_BITS // b.bits).store(sum(rests, total.high()).total())


def _correction(p: int, row: Sequence[Entry], size: int) -> tuple[Parts, Number]:
    """What a `Combination` of numbers of `size` bytes lacks modulo p: parts, and a constant."""
    ones, word = (256**size - 1) % p, WORD.cell.max
    parts = [(entry.if_negative ^ word, ones) for entry in row if ones]
    return parts, Builder.of(row[0].mask).number(-len(row) * ones * word % p)


def _fold_afterwards(field: Field, row: Sequence[Entry], x: Ref, y: Ref) -> Element:
    """Every limb is treated alike, so that a loop can make the products."""
    b, size = Builder.of(x), x.shape.size
    total = Combination(row)
    total.store(low := b.scratch(aligned_number(size)), x, y, 8 * size // b.bits)
    whole = Number(b, low.load().limbs + total.high().total().limbs)
    parts, constant = _correction(field.prime.p, row, size)
    return field.total([(whole, 1), *parts, (constant, 1)])


def _fold_first(field: Field, row: Sequence[Entry], x: Ref, y: Ref) -> Element:
    """The top two words come first, and what they overflow by goes into the pass over the rest.

    If p is just below a power of two, that leaves nothing more to reduce.
    """
    b, size, p, k = Builder.of(x), x.shape.size, field.prime.p, field.prime.bits
    limbs, top = (8 * n // b.bits for n in (size, size - 2 * WORD.size))
    parts, constant = _correction(p, row, size)
    upper, lower, width = Combination(row), Combination(row), k - top * b.bits
    head = upper.limbs(x, y, range(top, limbs), constant)
    overflow = [(head >> width, 2**k % p), *((carry, 256**size % p) for carry in upper.carries)]
    fold = reduce(add, (Sum.of(*z) for z in (*overflow, *parts))).by_column().total()
    low = lower.limbs(x, y, range(top), constant, fold)
    high = (lower.high() + Sum.of(head.low(width)) + Sum.of(fold[top:])).total()
    return field.element(Number(b, low.padded(top) + high.limbs))


class Inversion:
    """The kernel `name`, and those that it calls. Its schedule chooses these steps or the `power`.

    f and g are held as n-bit numbers with 2^(n − 1) added. The kernel that makes the next of them
    drops nothing, so each lies between two words that are never read.
    """

    def __init__(self, field: Field, name: str, power: Callable[[Element], Element]) -> None:
        self._field, self._power, prime = field, power, field.prime
        self._size = limbs_for(2 * prime.p, ENTRY_BITS) * WORD.size
        value, sign = aligned_number(self._size), 8 * self._size - 1
        self._framed = struct(WORDS, below=WORD, value=value, above=WORD)
        self._whole = aligned_number(self._framed.size, c_type=WORDS)

        summary = f"the next delta, which is {BIAS} − 2δ, and the negated matrix of {BATCH} steps"
        inputs = Input("delta", DELTA), Input("f", WORD), Input("g", WORD)
        parameters = Output("r", TRANSITION, ("delta",)), *inputs
        steps = self._kernel("divsteps", summary, parameters, _steps)
        self._steps = replace(steps, of_field=None)  # one kernel serves every field

        summary = (
            f"r = 2·(row[0]·x + row[1]·y) + 3·2^{sign + ENTRY_BITS}, where the row is signed, "
            f"and x and y are their value − 2^{sign}"
        )
        self._exact = self._row_kernel(
            "combine_exactly", summary, self._whole, self._framed, _combine_exactly
        )

        summary = f"r = row[0]·x + row[1]·y modulo {prime}, where the row is signed"
        shape = field.shape
        self._modular = self._row_kernel("combine", summary, shape, shape, self._combine)

        summary = f"r = 1/a modulo {prime}, or 0 if a is 0"
        describe = partial(self._invert, summary)
        invert = self._kernel(f"{field.stem}_{name}", summary, field.sqr.parameters, describe)
        self.kernels = [self._steps, self._exact, self._modular, replace(invert, private=False)]

    def _kernel(
        self,
        name: str,
        summary: str,
        parameters: tuple[Parameter, ...],
        describe: Callable[..., None],
    ) -> Kernel:
        made = Kernel(name, summary, parameters, describe, **self._field.properties)
        return replace(made, private=True)

    def _row_kernel(
        self, name: str, summary: str, made: Shape, given: Shape, describe: Callable[..., None]
    ) -> Kernel:
        inputs = Input("x", given), Input("y", given), Input("row", ROW)
        parameters = Output("r", made, ("x", "y")), *inputs
        return self._kernel(f"{self._field.stem}_{name}", summary, parameters, describe)

    def _combine(self, b: Builder, r: Ref, x: Ref, y: Ref, words: Ref) -> None:
        combine = _fold_afterwards if b.choices.multiply == "rolled" else _fold_first
        combine(self._field, _entries(words), x, y).store(r)

    def _invert(self, summary: str, b: Builder, r: Ref, a: Ref) -> None:
        if b.choices.invert == "divsteps":
            return self._by_steps(b, r, a)
        with b.quoting(summary):
            return self._power(self._field.load(a)).store(r)

    def _by_steps(self, b: Builder, r: Ref, a: Ref) -> None:
        """A row's two operands are needed by the other row too. So g and e change in place, and f
        and d each move to a spare place in one batch, and back in the next."""
        b.method("division steps")
        field, prime = self._field, self._field.prime
        batches, half = batches_for(prime.bits), 1 << 8 * self._size - 1
        f, other_f, g = (b.scratch(self._whole) for _ in range(3))
        d, other_d, e = b.scratch(field.shape), f.view(field.shape), r
        transition = b.scratch(TRANSITION)
        first, second = transition.rows

        def decide(f: Ref) -> None:
            low = (x.view(self._framed).value.view(WORD) for x in (f, g))
            b.call(self._steps, transition, transition.delta.view(DELTA), *low)

        def exactly(out: Ref, f: Ref, row: Ref) -> None:
            b.call(self._exact, out, f.view(self._framed), g.view(self._framed), row)

        def there() -> None:
            decide(f)
            exactly(other_f, f, first)
            exactly(g, f, second)
            b.call(self._modular, other_d, d, e, first)
            b.call(self._modular, e, d, e, second)

        def back() -> None:
            decide(other_f)
            b.call(self._modular, d, other_d, e, first)
            b.call(self._modular, e, other_d, e, second)
            exactly(f, other_f, first)
            exactly(g, other_f, second)

        pairs, odd = divmod(batches - 1, 2)
        start_f, start_d = (other_f, other_d) if odd else (f, d)
        form = field.load(a).canonical()
        for place, value in (g, form), (start_f, b.number(prime.p)):
            place.store((value | half) << ENTRY_BITS)
        one = prime.constant_form(1, b.traits)
        start_d.store(0)
        e.store(one * one * pow(2, -BATCH * batches, prime.p) % prime.p)
        transition.delta.store(BIAS - 1)
        if odd:
            back()
        with b.loop(pairs):
            there()
            back()
        # Of the last batch, only d and the sign of f are wanted.
        decide(f)
        exactly(other_f, f, first)
        b.call(self._modular, r, d, e, first)
        positive = other_f.view(self._framed).value.load().bit(half.bit_length() - 1)
        first[0].store((positive << 1).wrapping_minus(1, ENTRY_BITS // b.bits)[0])
        first[1].store(0)
        b.call(self._modular, r, r, r, first)
