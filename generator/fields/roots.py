"""Square roots modulo any odd prime, in constant time, by the method of Tonelli and Shanks.

Let p − 1 = q·2^s with q odd. The root is v·a, for a v with t = v²·a = 1. At first v is
a^((q − 1)/2), so t is a^q, and if a is a square then t^(2^k) = 1 for k = s − 1. A round lowers k by
one. With c of order 2^(k + 1), it multiplies v by c unless t^(2^(k − 1)) is 1 already.

To find that power afresh in each round would take s²/2 squarings in all. So the rounds go in blocks
of about √s. A block raises t once, to u = t^(2^n), where n rounds are left after the block. It then
keeps u up to date, by multiplying it by e = c^(2^(n + 1)) whenever it multiplies v by c.

Every step is a call under any schedule, so that the prover need only follow exponents.
"""

from itertools import count

from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.numbers import Number
from .decisions import Decisions
from .field import MAX_SQUARINGS
from .powers import fixed_power


def square_root(b: Builder, decisions: Decisions, r: Ref, a: Ref) -> Number:
    """Sets r to a root of a, or to 0 if there is none. Gives a bit that is 1 if there is one."""
    field, p = decisions.field, decisions.field.prime.p
    if p % 4 == 3:
        root = fixed_power(field.load(a), (p + 1) // 4, called=True).in_memory()
    else:
        root = b.apply(field.mul, _Rounds(b, decisions, a).run(), a)
    found = b.apply(decisions.compare, b.apply(field.sqr, root), a)
    b.call(decisions.choose, r, field.integer(b, 0).in_memory(), root, found)
    return found.load()


def _block_width(rounds: int) -> int:
    """The multiple of 4 with the fewest products. A narrower first block takes what is left."""

    def products(width: int) -> int:
        return sum(2 + n + sum(range(min(width, rounds - n))) for n in range(0, rounds, width))

    return min(range(4, 33, 4), key=products)


class _Rounds:
    def __init__(self, b: Builder, decisions: Decisions, a: Ref) -> None:
        self._b, self._decisions, self._a = b, decisions, a
        self._field = field = decisions.field
        p = field.prime.p
        self._s = s = ((p - 1) & (1 - p)).bit_length() - 1
        non_square = next(n for n in count(2) if pow(n, p // 2, p) != 1)
        self._unity = pow(non_square, p >> s, p)  # of order 2^s
        self._width = _block_width(s - 1)
        b.method(f"Tonelli and Shanks, in {s - 1} rounds" if s > 2 else "Tonelli and Shanks")
        self._v = fixed_power(field.load(a), p >> s + 1, called=True).in_memory()
        if self._v is a:  # q is 3, and v needs a place of its own
            self._v = b.scratch(field.shape)
            b.call(field.canonical, self._v, a)
        self._c = field.integer(b, self._unity).in_memory()
        self._one = field.integer(b, 1).in_memory()

    def run(self) -> Ref:
        """Gives v. The blocks between the first and the last are the passes of one loop."""
        b, field, width = self._b, self._field, self._width
        blocks, rest = divmod(self._s - 1, width)
        if rest:
            self._block(field.load(self._t()).squares(blocks * width).in_memory(), rest)
        if blocks > 1:
            calls = 1 if (blocks - 1) * width <= MAX_SQUARINGS else 2
            with b.loop(blocks - 1) as loop:
                u, squarings = self._t(), loop.countdown(width // calls)
                for _ in range(calls):
                    b.call(field.sqr_n, u, u, squarings)
                self._block(u, width)
        if blocks:
            self._block(self._t(), width)
        return self._v

    def _t(self) -> Ref:
        return self._b.apply(self._field.mul, self._b.apply(self._field.sqr, self._v), self._a)

    def _block(self, u: Ref, rounds: int) -> None:
        b, field, kept = self._b, self._field, (self._v, self._c)
        if left := rounds - 1:
            unity = pow(self._unity, 2 ** (self._s - rounds), field.prime.p)
            e = field.integer(b, unity).in_memory()
            if left % 2 == 0:  # the cycle model is exact for a countdown whose mean is whole
                self._correct(b.apply(field.sqr_n, u, left), kept, (u, e))
                left -= 1
            with b.loop(left) as loop:
                self._correct(b.apply(field.sqr_n, u, loop.countdown()), kept, (u, e))
        self._correct(u, kept)

    def _correct(self, sign: Ref, *pairs: tuple[Ref, Ref]) -> None:
        """Multiplies each element by its factor unless the sign is 1, and squares the factor."""
        b, field = self._b, self._field
        is_one = b.apply(self._decisions.compare, sign, self._one)
        for x, factor in pairs:
            b.call(self._decisions.choose, x, b.apply(field.mul, x, factor), x, is_one)
            b.call(field.sqr, factor, factor)
