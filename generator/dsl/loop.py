"""The handle of a loop: the variables that it carries, and the arrays that it walks."""

from dataclasses import dataclass

from . import program
from .memory import Ref
from .numbers import Number, show_bound
from .program import Address, Advance, Carried, Limb
from .recorder import Recorder
from .source import Bindings
from .symbolic import Symbolic


@dataclass(eq=False, slots=True)
class Variable(Symbolic):
    """A number that a loop carries. Set its `value` in the loop, and read it there or later."""

    value: Number
    b: Recorder


class Loop:
    def __init__(self, b: Recorder, count: Number) -> None:
        self._b, self._count, self._bindings = b, count, Bindings()
        *self._outer, self._scope = b.scopes
        self._variables: list[tuple[Variable, Number, Number]] = []
        self._cursors: list[tuple[program.Pointer, program.Pointer, Ref, int]] = []

    def carry(self, first: Number | int, bound: int, secret: bool = True) -> Variable:
        """A variable that starts as `first` and is at most `bound` in every pass."""
        b, first = self._b, Number.of(self._b, first)
        self._require_earlier(*first.limbs)
        current = Number.computed(b, bound, (), secret)
        b.assign(self._scope, *current.limbs)
        self._admit(first, current)
        self._variables.append((variable := Variable(current, b), first, current))
        return variable

    def index(self) -> Number:
        """The number of the pass, from 0. The loop's count must be a power of two."""
        last = self._count.max - 1
        if last & last + 1:
            self._b.fail("only a loop of 2^n passes has an index")
        variable = self.carry(0, last, secret=False)
        current, variable.value = variable.value, variable.value + 1 & last
        return current

    def walk(self, array: Ref, count: int | None = None, step: int = 0) -> Ref:
        """The next entry of the array in each pass, or the next `count` entries as an array.

        With a `step`, each pass starts that many entries after the one before.
        """
        b, base, step = self._b, array.address.base, step or count or 1
        self._require_earlier(base)
        first, here = (program.Pointer(bool(base and base.secret)) for _ in range(2))
        cursor = array.cursor(here, count, self._count.max - 1, step)
        b.assign(self._outer[-1], first)
        b.assign(self._scope, here)
        self._outer[-1].body.append(Advance(first, array.address))
        self._cursors.append((first, here, cursor, array[:step].shape.size))
        return cursor

    def _require_earlier(self, *values: Limb | program.Pointer | None) -> None:
        if self._scope not in self._b.scopes:
            self._b.fail("this loop has ended: `carry`, `index` and `walk` belong inside it")
        if not all(self._b.is_within(value, self._outer) for value in values):
            self._b.fail("a loop starts from what is made inside a loop: make it before this one")

    def _admit(self, value: Number, current: Number) -> None:
        for limb in value.limbs:
            self._b.use(limb)
        if value.max > current.max:
            have, room = show_bound(value.max), show_bound(current.max)
            self._b.fail(f"a loop variable must stay {room}, and this is {have}")
        if value.secret and not current.secret:
            self._b.fail("a public loop variable is given a secret")

    def close(self) -> list[Carried]:
        b, carried = self._b, []
        for name, old, new in self._bindings.updated():
            walked = isinstance(new, Ref) and any(new is cursor for *_, cursor, _ in self._cursors)
            if isinstance(old, Symbolic | int) and type(new) is type(old) and not walked:
                b.fail(
                    f"Python runs a loop's body once, so each pass would start from the same "
                    f"{name}: use `loop.carry`, `loop.index` or `loop.walk`, or else a new name"
                )
        for start, here, cursor, stride in self._cursors:
            step = Address(cursor.address.region, stride, here)
            b.record(Advance(following := b.pointer(here.secret), step))
            carried.append(Carried(here, start, following, program.Pointer(here.secret)))
        for variable, first, current in self._variables:
            variable.value = Number.of(b, variable.value)
            self._admit(variable.value, current)
            final = [Limb(limb.max, limb.secret) for limb in current.limbs]
            b.assign(self._outer[-1], *final)
            stages = (x.padded(len(current)) for x in (current, first, variable.value))
            carried += map(Carried, *stages, final)
            variable.value = Number(b, final, current.max)
        return carried
