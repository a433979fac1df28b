"""The handle of a loop: the variables that it carries, and the arrays that it walks."""

from dataclasses import dataclass, replace

from . import program
from .memory import Ref, Span
from .numbers import Number, limbs_for, show_bound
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
    """Of `count // step` passes. Once it has ended, `left` is `count % step`."""

    def __init__(self, b: Recorder, count: Number, step: int) -> None:
        self._b, self._count, self._step, self._bindings = b, count, step, Bindings()
        self.passes = count.max // step  # at most
        self.left = Number.constant(b, 0)
        *self._outer, self._scope = b.scopes
        self._variables: list[tuple[Variable, Number, Number]] = []
        self._cursors: list[tuple[program.Pointer, program.Pointer, Ref, int]] = []
        self._walked: dict[Address, program.Pointer] = {}  # the first cursor of each span
        self._finals: dict[program.Pointer, program.Pointer] = {}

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
        """The number of the pass, from 0."""
        last = max(self.passes - 1, 0)
        variable = self.carry(0, mask := 2 ** last.bit_length() - 1, secret=False)
        current, variable.value = variable.value, variable.value + 1 & mask
        return current.assume(None, last)

    def countdown(self, step: int = 1) -> Number:
        """`step` times the passes that are left, this one included: a count for a callee."""
        b, first = self._b, self.passes * step
        if self._count.least != self._count.max or not 0 < first < 256 or (first + step) % 2:
            b.fail("a countdown needs a fixed number of passes, a start below 256 and a whole mean")
        variable = self.carry(first, 255, secret=False)
        b.assign(self._scope, left := Limb(first, mean=(first + step) // 2))
        b.record(program.Relabel((left,), variable.value.limbs, first, ()))
        b.minima[left,] = step
        variable.value = variable.value.wrapping_minus(step, 1)[0].low(8)
        return Number(b, [left])

    def walk(self, array: Ref, count: int | None = None, step: int = 0) -> Ref:
        """The next entry of the array in each pass, or the next `count` entries as an array.

        With a `step`, each pass starts that many entries after the one before.
        """
        b, base, step = self._b, array.address.base, step or count or 1
        self._require_earlier(base)
        first, here = (program.Pointer(bool(base and base.secret)) for _ in range(2))
        if isinstance(array, Span):
            if array.length.limbs != self._count.limbs or {count or 1, step} != {self._step}:
                b.fail(
                    f"walk {array} in a loop over its own length, by as many as that loop's step"
                )
            cursor = array.entries(here, count)
            stride = cursor.shape.size
            self._walked.setdefault(array.address, here)
        else:
            cursor = array.cursor(here, count, max(self.passes - 1, 0), step)
            stride = array[:step].shape.size
        b.assign(self._outer[-1], first)
        b.assign(self._scope, here)
        self._outer[-1].body.append(Advance(first, array.address))
        self._cursors.append((first, here, cursor, stride))
        return cursor

    def rest(self, array: Ref) -> Span:
        """The `left` entries that the loop has not reached, of a span that it has walked."""
        here = self._walked.get(array.address)
        if not isinstance(array, Span) or here is None or here not in self._finals:
            self._b.fail(f"{array} has a rest only after a loop that has walked it")
        address = Address(array.address.region, 0, self._finals[here])
        return replace(array, address=address, length=self.left)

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

    def close(self) -> tuple[list[Carried], list[Carried]]:
        """Its pointers, and then its limbs."""
        b, pointers, limbs = self._b, list[Carried](), list[Carried]()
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
            self._finals[here] = end = program.Pointer(here.secret)
            b.assign(self._outer[-1], end)
            pointers.append(Carried(here, start, following, end))
        for variable, first, current in self._variables:
            variable.value = Number.of(b, variable.value)
            self._admit(variable.value, current)
            final = [Limb(limb.max, limb.secret) for limb in current.limbs]
            b.assign(self._outer[-1], *final)
            stages = (x.padded(len(current)) for x in (current, first, variable.value))
            limbs += map(Carried, *stages, final)
            variable.value = Number(b, final, current.max)
        return pointers, limbs


class Countdown:
    """The two variables of a `While`: a counter that is one step ahead, and its borrow."""

    def __init__(self, count: Number, step: int) -> None:
        """This comes before the loop."""
        b, self._count, self._step = count.b, count, step
        self._limbs = limbs_for(max(count.max, step), b.bits)
        self._bits = max(b.traits.size_bits, count.max.bit_length())
        self._firsts = self._down(count)

    def _down(self, counter: Number) -> list[Number]:
        """A limb may be wider than a register, and the counter need not be."""
        ahead, borrow = counter.wrapping_minus(self._step, self._limbs)
        return [borrow.low(self._bits), ahead.low(self._bits)]

    def enter(self, loop: Loop) -> None:
        self._stop, self._ahead = (loop.carry(x, x.max, secret=False) for x in self._firsts)

    def end_pass(self) -> None:
        self._stop.value, self._ahead.value = self._down(self._ahead.value)

    def left(self) -> Number:
        """After the loop: count % step."""
        if self._step.bit_count() == 1:
            return self._count & self._step - 1
        low = (self._ahead.value + self._step).low((self._step - 1).bit_length())
        return low.assume(None, min(self._step - 1, self._count.max))
