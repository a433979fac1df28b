"""Adds up limbs and limb products with UMAAL.

UMAAL gives x·y + c + d in two words, which cannot overflow, and it leaves the flags alone. Each
column keeps a pool of words that wait to be added. A product takes two of them, and puts its low
word back and its high word into the next pool. What is left in a column after its last product is
added with the carry flag. A carry is left out only where the words' bounds show that it is zero,
or in the top column, which the sum's own bound covers.
"""

from collections.abc import Callable, Sequence

from limbsmith.generator.dsl.program import Add, Limb, Term
from ..lowering import Lowering, Word, Words
from ..machine import Virtual
from . import instructions as op
from .instructions import WORD
from .parts import Armv7emChoices


class Columns:
    def __init__(self, lowering: Lowering, alu: Callable[..., Words], add: Add) -> None:
        self._lowering, self._alu, self._add = lowering, alu, add
        self._top = len(add.outs) - 1
        self._pools: list[list[Word]] = [[] for _ in range(self._top + 2)]
        self._carry: Virtual | None = None
        self._finished = 0

    def run(self) -> None:
        terms = [term for term in self._add.terms if term.column <= self._top]
        products = [term for term in terms if term.y]
        for term in reversed(terms):
            if not term.y:
                self._pools[term.column].append(self._word(term.x))
        for index, term in enumerate(products):
            later = products[index + 1 :]
            self._lowering.annotate(self._add, term)
            self._multiply(term, later)
            self._finish_below(min((other.column for other in later), default=0))
        self._finish_below(self._top + 1)

    def _word(self, limb: Limb) -> Word:
        return Word(self._lowering.register(limb), limb.max)

    def _multiply(self, term: Term, later: Sequence[Term]) -> None:
        assert term.y
        emit, column = self._lowering.emit, term.column
        x, y = self._word(term.x), self._word(term.y)
        pool, above, most = self._pools[column], self._pools[column + 1], x.max * y.max
        if column == self._top or most + sum(word.max for word in pool[-2:]) <= WORD:
            taken = [pool.pop()] if pool else []
            (low,) = emit(op.MLA if taken else op.MUL, *(w.register for w in (x, y, *taken)))
            pool.append(Word(low, min(most + sum(word.max for word in taken), WORD)))
        elif len(pool) >= 2:
            self._umaal(column, x, y, pool.pop(), pool.pop())
        elif not pool or self._will_be_taken(column, later):
            self._deliver(column, emit(op.UMULL, x.register, y.register), most)
        elif above and (total := most + pool[0].max + (above[-1].max << 32)) >> 64 == 0:
            addends = pool.pop().register, above.pop().register
            self._deliver(column, emit(op.UMLAL, *addends, x.register, y.register), total)
        else:
            self._umaal(column, x, y, pool.pop(), Word(self._lowering.constant(0), 0))

    def _will_be_taken(self, column: int, later: Sequence[Term]) -> bool:
        """Whether later products have room for a second word in this column's pool.

        UMULL needs no zeroed addend, but leaves that word alive, so one of them must come soon.
        """
        lookahead = Armv7emChoices.of(self._lowering.program.choices).lookahead
        soon = any(term.column == column for term in later[:lookahead])
        room = sum((term.column == column) - (term.column == column - 1) for term in later)
        return soon and room >= 1

    def _umaal(self, column: int, x: Word, y: Word, c: Word, d: Word) -> None:
        results = self._lowering.emit(op.UMAAL, d.register, c.register, x.register, y.register)
        self._deliver(column, results, x.max * y.max + c.max + d.max)

    def _deliver(self, column: int, results: Sequence[Virtual], most: int) -> None:
        self._pools[column].append(Word(results[0], min(most, WORD)))
        if most > WORD:
            self._pools[column + 1].append(Word(results[1], most >> 32))

    def _finish_below(self, limit: int) -> None:
        while self._finished < limit:
            self._lowering.define(self._add.outs[self._finished], self._finish(self._finished))
            self._finished += 1

    def _finish(self, column: int) -> Virtual:
        pool, lowering = self._pools[column], self._lowering
        while len(pool) > 2:
            c, d = pool.pop(), pool.pop()
            if column == self._top or c.max + d.max <= WORD:
                (total,) = self._alu("add", c.register, d.register)
                pool.append(Word(total, min(c.max + d.max, WORD)))
            else:
                self._umaal(column, pool.pop(), Word(lowering.constant(1), 1), c, d)
        carry, self._carry = self._carry, None
        x, y = [*(word.register for word in pool), *[lowering.constant(0)] * 2][:2]
        if not carry and len(pool) < 2:
            return x
        overflows = column < self._top and sum(word.max for word in pool) + bool(carry) > WORD
        total, *flags = self._alu("adc" if carry else "add", x, y, carry, overflows)
        self._carry = flags[0] if overflows else None
        return total
