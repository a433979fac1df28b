"""Shows that a kernel's numbers are those of its specification, one term at a time.

Samples suggest which of the kernel's words hold a term. That is then proved, and those words stand
for the term from there on. So each step is small, and both sides come to share their products.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations, islice
from math import gcd, inf

from limbsmith.verify.specs.kernel import EXACT
from limbsmith.verify.specs.plain.readings import Wanted
from limbsmith.verify.specs.plain.terms import (
    LOGIC,
    Number,
    Term,
    Terms,
    interval_of,
    parts_of,
    within,
)
from ...algebra.bounds import Bounder
from ...algebra.equations import Algebra
from ...algebra.forms import Form, Polynomial, ends_of, polynomial
from ...algebra.modular import expand
from ...algebra.residues import Powers, Residue
from ...execution.budget import Budget, Exhausted
from ...execution.values import Inconclusive, Unproved, Value
from ..obligations import without_top_words
from .deciding import Condition, Model, Question, is_gate, nodes_for, solve
from .samples import Lanes, Samples, Sources
from .splitting import cases_of, models_among_all
from .translation import Translation

LONG = 2**4253 - 1  # a prime beyond any term's interval
GUESS = 0.5  # seconds of work for one step towards a match, which may be false
MAX_WHOLE = 0.5  # and for a question on whole numbers, where Z3's count of work falls far behind
MAX_PRODUCTS = 1200  # of limbs, in one product
MAX_DEPTH = 100  # of a term that is translated by recursion alone
MAX_TRIES = 6  # at a match for one term


class Matching(Translation):
    """Until `begin`, it is a plain translation."""

    bounder: Bounder

    def __init__(
        self, algebra: Algebra, terms: Terms, word_bits: int, limb_bits: int, budget: Budget
    ) -> None:
        super().__init__(algebra, terms, word_bits, budget)
        self._limb_bits = max(limb_bits, word_bits)
        self.held: dict[Form, None] = {}  # every word that the kernel has had, in order
        self.assumed: list[Condition] = []  # of the lengths, and the numbers of the passes
        self.models: list[Model] = []  # inputs for which Z3 could not rule out a failure
        self.suspects: list[Condition] = []  # and conditions under which one may show
        self.patience = 0.0  # seconds of work for one question to Z3 about a goal
        self.gave_up = False  # whether a question about a result was too hard
        self._is_matching = False
        self._model: Model | None = None  # the latest
        self._congruent: list[tuple[int, Value]] = []  # callees' results, with their moduli
        self._words: dict[Term, list[Value]] = {}
        self._leaves: set[int] = set()  # the atoms of the words that have been matched
        self._limits: dict[int, list[Condition]] = {}  # of numbers, by their latest nodes
        self._sources, self._samples = Sources(algebra), Samples(algebra, self.recipes)
        self._splits: dict[tuple[Value, int, int], list[tuple[int, int, Value]]] = {}
        self._wholes: dict[Value, Value] = {}
        self._indices: dict[Value, list[int]] = {}  # of each lookup's form: its index's atoms

    def begin(self, bounder: Bounder, results: Iterable[tuple[Form, Wanted]]) -> None:
        """After the runs, once their carries are settled. Callees have given these results."""
        self.bounder, self._sources = bounder, Sources(self.algebra, [*self.algebra.redefined])
        self._samples, self._run = Samples(self.algebra, self.recipes), len(self.algebra.nodes)
        for form, wanted in results:
            residue = self.residue(wanted.value, wanted.modulus)
            self.ring(wanted.modulus).meanings[max(form.terms)] = residue
            self._congruent.append((wanted.modulus, form))
            if form.high < wanted.modulus:
                twins = self._alike(self.least, residue) if residue.variables else [int(residue)]
                for twin in islice(twins, 1):
                    self._limits[max(form.terms) >> 1] = [("zero", form - twin)]
                self.least.append((wanted.modulus, form))
        self._is_matching = True

    def split(self, value: Value, size: int, unit: int) -> list[tuple[int, int, Value]]:
        """The offset, size and value of each word of a number that fits `size` bytes."""
        if (value, size, unit) not in self._splits:
            words, rest = [], value
            for at in range(0, size, unit):
                rest, word = divmod(rest, 256**unit)
                words.append((at, min(unit, size - at), word))
                if type(word) is Form:
                    self.held[word] = None
            self._splits[value, size, unit] = words
            self.note_whole(sum(word * 256**at for at, _, word in words), value)
        return self._splits[value, size, unit]

    def note_whole(self, words: Value, value: Value) -> None:
        self._wholes[words] = value

    def whole(self, value: Value) -> Value:
        """The number that was split, if this is the sum of its words."""
        return self._wholes.get(value, value)

    def cut(self, value: Value, bits: int) -> tuple[Value, Value]:
        """A carry that the kernel drops may have been given another meaning, so it is not used."""
        pieces = super().cut(value, bits)
        if any(self._sources.of(x) & 1 for x in pieces):
            return super().cut(self.named(value, *ends_of(value)), bits)
        return pieces

    def prepare(self, wanted: Wanted) -> None:
        """Translates the lower parts of a deep term first, so that no recursion goes far."""
        x = wanted.value
        for y in within([x])[:-1] if isinstance(x, Term) and x.depth > MAX_DEPTH else ():
            m = y.data[-1] if y.operation in ("remainder", "power") else wanted.modulus
            with suppress(Inconclusive):
                if m % 2:
                    self.residue(y, m)
                elif y.operation in ("remainder", *LOGIC):
                    self.form(y)

    # Guesses.

    @cached_property
    def _by_sample(self) -> dict[Lanes, list[Value]]:
        found: dict[Lanes, list[Value]] = {}
        operations = self.algebra.bit_operations  # an operand may be shifted as it is used
        operands = [x for _, *sides in operations.gates.values() for x in sides]
        operands += (x for words in operations.parities.values() for x in words)
        for form in self._usable([*self.held, *operands]):
            found.setdefault(self._samples.of(form), []).append(form)
        cuts = (
            2 * n for n, node in enumerate(self.algebra.nodes[: self._run]) if node.kind == "cut"
        )
        for form in self._usable(self.algebra.form({x + n: 1}) for x in cuts for n in (0, 1)):
            found.setdefault(self._samples.of(form), [form])
        return found

    @cached_property
    def _bits(self) -> list[tuple[Lanes, Value]]:
        atoms = [outcomes[0] for x in self.held if (outcomes := x.outcomes())]
        atoms = [*sorted(self.algebra.selectors), *reversed(atoms)]
        bits = [*(self.algebra.form({x: 1}) for x in atoms), *(x for x in self.held if x.high == 1)]
        return [(self._samples.of(x), x) for bit in self._usable(bits) for x in (bit, 1 - bit)]

    def _usable(self, forms: Iterable[Form]) -> Iterator[Form]:
        return (x for x in dict.fromkeys(forms) if not self._sources.of(x) & 1)

    def _candidates(self, x: Term, more: Sequence[Samples] = ()) -> Iterator[list[Value]]:
        """Lists of the kernel's words that agree with it, less its offset, on the samples."""
        if not x.interval:
            return
        lanes, *others = (self.sample(x - _offset(x), each) for each in (self._samples, *more))

        def agreeing(forms: Iterable[Value], at: int, bits: int) -> list[Value]:
            wanted = [((y >> at) % (1 << bits),) for (y,) in others]
            return [form for form in forms if [each.of(form) for each in more] == wanted]

        if x.interval == (0, 1):
            ours = 0
            for y in (y for y in within([x]) if y.operation in ("variable", "entry")):
                ours |= self._sources.of(self.form(y))
            bits = agreeing((bit for theirs, bit in self._bits if theirs == lanes), 0, 1)
            bits.sort(key=lambda bit: (self._sources.of(bit) ^ ours).bit_count())
            yield from ([bit] for bit in bits[:MAX_TRIES])
        for unit in dict.fromkeys((self.word_bits, 8)):
            columns, count = [], self.word_bits // unit
            for at in range(0, (x.interval[1] - _offset(x)).bit_length(), unit):
                word = tuple((lane >> at) % (1 << unit) for lane in lanes)
                constant = agreeing(word[:1], at, unit) if len(set(word)) == 1 else []
                columns.append(constant or agreeing(self._by_sample.get(word, ()), at, unit))
            if all(columns):
                choices = (tuple(y[n % len(y)] for y in columns) for n in (-1, 0, -2, 1))
                for pieces in dict.fromkeys(choices):
                    starts = range(0, len(pieces), count)
                    yield [_joined(pieces[n : n + count], unit) for n in starts]
                return

    def _number(self, x: Term, words: Sequence[Value]) -> Value:
        return _joined(words, self.word_bits) + _offset(x)

    def find(self, x: Term) -> Value:
        if (least := self._least(x)) is not None:
            return least
        is_linear = x.operation == "sum" and all(y.operation != "product" for y in x.operands)
        if is_linear or x.operation in ("variable", "entry") or not self._matched(x):
            form = self.built(x)
        else:
            form = self._number(x, self._words[x])
        if x.operation == "remainder" and x.data[0] % 2 and not self._words.get(x):
            self.least.append((x.data[0], form))
        return form

    def _matched(self, x: Number) -> bool:
        if self._is_matching and isinstance(x, Term) and x not in self._words:
            self._words[x] = []
            if words := self._match(x):
                self._words[x] = words
                self._limit(self._number(x, words), x)
        return bool(self._words.get(x))

    def _match(self, x: Term) -> list[Value] | None:
        """First without Z3. Each input on which Z3 finds a guess wrong is one more sample."""
        for words in [*self._candidates(x)]:
            if self.equal(self._number(x, words), x, 0):
                return words
        more, tried = [*self._turning(x)], list[list[Value]]()
        while len(tried) < MAX_TRIES:
            if not (words := next((y for y in self._candidates(x, more) if y not in tried), [])):
                break
            self._model = None
            if self.equal(self._number(x, words), x, GUESS):
                return words
            tried.append(words)
            if self._model is None:
                break
            more.append(self._at(self._model))
        return None

    def _at(self, model: Model) -> Samples:
        given = {atom: [value] for atom, value in model.items()}
        return Samples(self.algebra, self.recipes, given, lanes=1)

    def _turning(self, x: Term) -> Iterator[Samples]:
        """An input that passes a test, if no sample does. Many of the kernel's bits are as rare."""
        if x.operation == "zero" and not any(self.sample(x, self._samples)):
            with suppress(Inconclusive):
                models = models_among_all(self, ("zero", self.form(x.operands[0])), GUESS)
                yield from map(self._at, models or ())

    def _limit(self, value: Value, x: Term) -> None:
        if type(value) is Form and x.interval:
            self._leaves |= value.terms.keys()
            if value.high > x.interval[1]:
                limit: Condition = "negative", value - x.interval[1] - 1
                self._limits.setdefault(max(value.terms) >> 1, []).append(limit)

    def words(self, x: Number, count: int) -> Iterator[Value]:
        if isinstance(x, Term) and self._matched(x):
            return iter([*self._words[x], *[0] * count][:count])
        return super().words(x, count)

    def product(self, x: Number, y: Number) -> Value:
        """Limb by limb, so that it is made of the kernel's own products where it can be."""
        if not self._is_matching or any(interval_of(z) == (0, 1) for z in (x, y)):
            return super().product(x, y)
        ours, theirs = [*self._limbs(x)], [*self._limbs(y)]
        if len(ours) * len(theirs) > MAX_PRODUCTS:
            return super().product(x, y)
        return sum(a * b * (m * n) for a, m in ours for b, n in theirs)

    def _limbs(self, x: Number) -> Iterator[tuple[Value, int]]:
        """Forms that are not negative, each with its factor."""
        is_held = isinstance(x, Term) and not _offset(x) and self._matched(x)
        constant, parts = (0, {x: 1}) if is_held else parts_of(x)
        yield constant, 1
        for y, factor in parts.items():
            if not self._matched(y):
                value = self.form(y)
                yield from ((value - (least := ends_of(value)[0]), factor), (least, factor))
                continue
            yield _offset(y), factor
            count = self._limb_bits // self.word_bits
            for n in range(0, len(words := self._words[y]), count):
                yield _joined(words[n : n + count], self.word_bits), factor << self.word_bits * n

    def _least(self, x: Term) -> Value | None:
        """A form that is known to be the least residue of it, if it is one itself."""
        moduli = [x.data[-1]] if x.operation in ("remainder", "power") else []
        if x.operation == "choice":
            moduli = [m for m in dict(self.least) if x.interval == (0, m - 1)]
        if not (moduli and moduli[0] % 2 and hasattr(self, "bounder")):
            return None
        return next(self._alike(self.least, self.residue(x, moduli[0])), None)

    def _alike(self, forms: Sequence[tuple[int, Value]], residue: Residue) -> Iterator[Value]:
        m = residue.ring.p
        ours = (form for modulus, form in forms[::-1] if modulus == m)
        return (form for form in ours if self.ring(m).same(self.normal(form, m), residue))

    def _build(self, x: Term) -> Value:
        """The specification's large numbers give way to the kernel's that are congruent to them."""
        if x.operation == "quotient" and x.data[0].bit_count() == 1:
            quotient, rest = self.divided(self.form(x.operands[0]), x.data[0])
            is_atom = type(rest) is Form and rest == self.algebra.form({max(rest.terms): 1})
            seems_exact = is_atom and not any(self._samples.of(rest))  # as in Montgomery's method
            if seems_exact and self._is_multiple(rest, x.data[0].bit_length() - 1):
                self.algebra.high[max(rest.terms)] = 0
            return quotient
        if not hasattr(self, "bounder"):
            return super()._build(x)
        if x.operation in ("remainder", "power") and (m := x.data[-1]) % 2:
            residue = self.residue(x, m)
            held = [(m, self._number(x, words)) for words in self._candidates(x)]
            for form in self._alike([*self._congruent, *held], residue):
                return self.divided(form, m)[1]
        if x.operation == "remainder" and (m := x.data[0]).bit_count() > 1:
            whole, quotient = x.operands[0], x.operands[0] // m
            if isinstance(quotient, Term) and self._matched(quotient):
                return self.named(self.form(whole) - self.form(quotient) * m, 0, m - 1)
        if links := _links(x):
            return self._lookup(links)
        if x.operation == "zero":
            for form in self._multiples(x.operands[0]):
                return self.is_zero(form)
        return super()._build(x)

    def _lookup(self, links: Sequence[Term]) -> Value:
        """Samples cannot tell its links apart, so only the whole of it is matched."""
        value = self.form(links[-1].operands[2])
        for bit, entry, _ in (x.operands for x in reversed(links)):
            value = self.choice(
                self.is_zero(index := self.form(bit.operands[0])), self.form(entry), value
            )
        if type(index) is Form:
            self._indices[value] = [*index.terms]
        return value

    def _multiples(self, x: Term) -> Iterator[Value]:
        """Forms that are 0 just when it is: a unit times it modulo an m that exceeds both."""
        low, high = x.interval or (-LONG, LONG)
        for m in dict.fromkeys(m for m, _ in self.least if m % 2 and -m < low and high < m):
            forms = [form for modulus, form in self.least if modulus == m][::-1]
            residue, pairs = self.residue(x, m), islice(combinations(forms, 2), 1000)
            for form in (*forms, *(y - z for y, z in pairs)):
                if self.ring(m).ratio(self.normal(form, m), residue):
                    yield form

    # Proofs. `seconds` is for each question to Z3, and is None for those about a goal.

    def equal(self, value: Value, x: Number, seconds: float | None = None) -> bool:
        if isinstance(x, Term) and self.forms.get(x) != value:
            if self._is_by_definition(value, x, seconds):
                return True
            if (least := self._least(x)) is not None:
                return self.vanishes(value - least, seconds)
        try:
            form = self.forms.get(x, self.built(x))
            if index := self._indices.get(form):
                cases = cases_of(self, value - form, index)
                if all(type(y) in (int, Form) and self.vanishes(y, 0) for y in cases):
                    return True
            return self.vanishes(value - form, seconds)
        except Inconclusive:
            if seconds is None:
                raise
            return False

    def _is_by_definition(self, value: Value, x: Term, seconds: float | None) -> bool:
        if x.operation in ("remainder", "power"):
            m, inner = x.data[-1], x.operands[0] if x.operation == "remainder" else x
            return self._is_congruent(value, inner, m) and self.within(value, 0, m - 1, seconds)
        if x.operation == "zero" and hasattr(self, "bounder"):
            forms = islice(self._multiples(x.operands[0]), 1, MAX_TRIES)
            return any(self.vanishes(value - self.is_zero(y), seconds) for y in forms)
        if x.operation == "quotient" and x.operands[0].interval:
            rest = self.form(x.operands[0]) - value * x.data[0]
            return self.within(rest, 0, x.data[0] - 1, 0)
        has_products = any(y.operation == "product" for y in parts_of(x)[1])
        is_polynomial = has_products or (x.operation == "choice" and not _links(x))
        if is_polynomial and (ends := interval_of(x)):
            most = max(map(abs, ends)) + max(map(abs, ends_of(value)))
            return most < LONG and self._is_congruent(value, x, EXACT if most < EXACT else LONG)
        return False

    def _is_congruent(self, value: Value, x: Number, m: int) -> bool:
        if m % 2:
            return self.ring(m).vanishes(self.difference(value, x, m))
        if (power := m & -m) < m:
            with suppress(Inconclusive):
                return all(self._is_congruent(value, x, n) for n in (power, m // power))
            return False
        return self._is_multiple(value - self.wrapped(x, m), m.bit_length() - 1)

    def _is_multiple(self, value: Value, bits: int) -> bool:
        """Of 2^bits."""
        own = {atom for atom in self._leaves if type(value) is Form and atom in value.terms}
        for kept in self._leaves, self._leaves - own, ():
            with suppress(Unproved, Exhausted), self.budget.part(GUESS) as budget:
                if not expand(self.algebra, value, bits, budget, kept):
                    return True
        return False

    def difference(self, value: Value, x: Number, m: int) -> Residue:
        return without_top_words(self.normal(value, m) - self.residue(x, m), self.bounder)

    def congruent(self, value: Value, x: Number, m: int) -> bool:
        if self._is_congruent(value, x, m):
            return True
        if m % 2 == 0:
            gap = value - (self.wrapped(x, m) if m.bit_count() == 1 else self.form(x))
            return self.vanishes(self.divided(gap, m)[1])
        if isinstance(least := x % m, Term) and least.operation == "remainder":
            with suppress(Inconclusive):  # the kernel may divide, and drop carries as it does
                if self._matched(least.operands[0] // m) and self.equal(value, least):
                    return True
        rest = self.difference(value, x, m)
        for bit in (x for x in sorted(rest.variables) if rest.ring.is_bit(x)):
            self.suspects += (("zero", self.algebra.form({bit: 1}) - n) for n in (1, 0))
        # It is enough that the bits' factor of each monomial is 0, or that all is, if it is linear.
        factors: dict[Powers, Polynomial] = {}
        for powers, n in rest.terms.items():
            bits = tuple(y for y, _ in powers[::-1] if rest.ring.is_bit(y))
            factors.setdefault(tuple(y for y in powers if y[0] not in bits), {})[bits] = n
        if all(self._is_nothing(y, m) for y in factors.values()):
            return True
        if any(len(powers) > 1 or y < 0 or n > 1 for powers in factors for y, n in powers):
            return False
        whole = {tuple(y for y, _ in powers[::-1]): n for powers, n in rest.terms.items()}
        return self._is_nothing(whole, m)

    def _is_nothing(self, value: Polynomial, m: int) -> bool:
        """Whether a unit times it, with each factor as near 0 as it can be, is 0 as an integer."""
        first = value[max(value)]
        unit = pow(first, -1, m) if gcd(first, m) == 1 else 1
        value = {x: (n * unit + m // 2) % m - m // 2 for x, n in value.items()}
        low, high = self.algebra.span(value)
        value[()] = value.get((), 0) - low
        return self.vanishes(self.algebra.atom(object(), 0, high - low, "equal", value=value) + low)

    def vanishes(self, value: Value, seconds: float | None = None) -> bool:
        if type(value) is int:
            return value == 0
        if (most := max(map(abs, ends_of(value)))) < LONG:
            with suppress(Inconclusive):
                if self.normal(value, EXACT if most < EXACT else LONG).is_zero():
                    return True
        return self._is_multiple(value, most.bit_length()) or self.impossible(
            ("nonzero", value), seconds
        )

    def within(self, value: Value, low: int, high: int, seconds: float | None = None) -> bool:
        for side, most in (value, high), (-value, -low):
            if ends_of(side)[1] <= most or self.bounder.at_most(polynomial(side), most):
                continue
            if not self.impossible(("negative", most - side), seconds):
                return False
        return True

    def impossible(self, condition: Condition, seconds: float | None) -> bool:
        """First from the nearest words that have been matched, and then from the inputs."""
        algebra, value, asked = self.algebra, condition[1], []
        models = (
            None if seconds == 0 else models_among_all(self, condition, seconds or self.patience)
        )
        if models == []:
            return True
        if models and not self.assumed and not any(algebra.nodes[x >> 1].value for x in models[0]):
            self._keep(models[0], seconds)
            return False
        own = {*value.terms} if type(value) is Form else set[int]()
        for leaves in (self._leaves, self._leaves - own, set[int]()) if seconds != 0 else ():
            nodes = nodes_for(algebra, Question([condition], self.definitions, leaves))
            if nodes in asked:
                continue
            asked.append(nodes)
            limits = [x for n in nodes for x in self._limits.get(n, ())]
            conditions = [condition, *self.assumed, *limits]
            has_gates = any(used and is_gate(algebra, 2 * n + 1) for n, used in nodes.items())
            had_given_up = self.gave_up
            for by_bits in False, True:
                most = min(seconds or self.patience, inf if by_bits else MAX_WHOLE)
                question = Question(conditions, self.definitions, leaves, by_bits)
                try:
                    with self.budget.part(most) as budget:
                        model = solve(algebra, question, budget)
                except Exhausted:
                    self.gave_up = True
                    continue
                if model is None:
                    return True
                self.gave_up = had_given_up  # more patience would find this model too
                self._keep(model, seconds)
                if not has_gates:
                    break
        return False

    def _keep(self, model: Model, seconds: float | None) -> None:
        self._model = model
        if seconds is None:
            self.models.append(model)


def _links(x: Number) -> list[Term]:
    """Choices within choices, each by whether one index has some value, if they are several."""
    links: list[Term] = []
    while isinstance(x, Term) and x.operation == "choice" and x.operands[0].operation == "zero":
        first, tested = (y.operands[0].operands[0] for y in ((links or [x])[0], x))
        if parts_of(first)[1] != parts_of(tested)[1]:
            break
        links.append(x)
        x = x.operands[2]
    return links if len(links) > 2 else []


def _offset(x: Term) -> int:
    """A kernel holds a number that may be negative as its distance from its least value."""
    return min(x.interval[0], 0) if x.interval else 0


def _joined(words: Sequence[Value], bits: int) -> Value:
    return sum(word * (1 << bits * n) for n, word in enumerate(words))
