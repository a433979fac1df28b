"""A plan: the order of a kernel's instructions, with each load, constant, spill and reload.

It leaves the allocator only the naming of registers. If it keeps more values alive than there are
registers, the allocator spills the rest as usual.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

from ..dsl.program import Access, Address, Region
from ..isa.machine import RELOAD, SPILL, Carried, Code, Instruction, Item, Loop, Register, Virtual
from .key import Stale
from .outline import Node, Outline

MAX_STEPS_PER_NODE = 4


class Action(IntEnum):
    RUN = 0  # a node that runs once
    REPEAT = 1  # a value's recipe
    RELOAD = 2
    SPILL = 3


class Step(NamedTuple):
    action: Action
    node: int = -1  # what is run
    value: Virtual | None = None  # what is repeated, reloaded or spilled

    def node_in(self, outline: Outline) -> Node | None:
        if self.action is Action.REPEAT:
            if self.value not in outline.recipes:
                raise Stale
            return outline.nodes[outline.recipes[self.value]]
        return outline.nodes[self.node] if self.action is Action.RUN else None

    def operands(self, outline: Outline) -> tuple[list[Virtual], list[Virtual]]:
        """The values that it puts in registers, and those that it reads there."""
        if node := self.node_in(outline):
            return node.outs, node.ins
        assert self.value
        return ([], [self.value]) if self.action is Action.SPILL else ([self.value], [])


_IN_ORDER = len(Action)  # in a key, this stands for several nodes that keep their order
_KINDS = _IN_ORDER + 1


class _Backwards:
    """Walks a plan from its end. A step is written as a place in a short list, which keeps the
    numbers small: that of the nodes not yet run, of the values wanted, or of the spills wanted."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self.waiting = list(outline.fixed)
        self._values: list[Virtual] = []
        self._spills: list[Virtual] = []
        self._after_loops: list[list[Virtual]] = []

    def place_of(self, step: Step) -> int:
        if step.value is None:
            return self.waiting[::-1].index(step.node)
        return self._wanted(step.action)[::-1].index(step.value)

    def step_at(self, action: Action, place: int) -> Step:
        if place >= len(self.waiting if action is Action.RUN else self._wanted(action)):
            raise Stale
        if action is Action.RUN:
            return Step(action, self.waiting[-1 - place])
        return Step(action, value=self._wanted(action)[-1 - place])

    def _wanted(self, action: Action) -> list[Virtual]:
        return self._spills if action is Action.SPILL else self._values

    def take(self, step: Step, place: int) -> None:
        node = step.node_in(self._outline)
        if step.value is None:
            del self.waiting[-1 - place]
        else:
            self._wanted(step.action).remove(step.value)
        if step.value and step.action is Action.RELOAD:
            self._spills = [*(x for x in self._spills if x is not step.value), step.value]
        if node and node.role == "bottom":
            self._after_loops.append(self._values)
        if node and node.role == "top" and self._after_loops:
            self._values = [*dict.fromkeys(self._after_loops.pop() + self._values)]
        outs, ins = step.operands(self._outline)
        kept = (x for x in self._values if x not in outs and x not in ins)
        self._values = [*kept, *dict.fromkeys(ins)]


def write_plan(outline: Outline, steps: Sequence[Step]) -> list[int]:
    walk, written = _Backwards(outline), []
    for step in reversed(steps):
        written.append(_KINDS * (place := walk.place_of(step)) + step.action)
        walk.take(step, place)
    numbers = []
    for is_in_order, group in groupby(written, lambda number: number == Action.RUN):
        run = list(group)
        numbers += [_KINDS * (len(run) - 1) + _IN_ORDER] if is_in_order else run
    return numbers


def read_plan(outline: Outline, numbers: Sequence[int]) -> list[Step]:
    walk, steps = _Backwards(outline), []
    for number in numbers:
        place, kind = divmod(number, _KINDS)
        times, place, kind = (place + 1, 0, Action.RUN) if kind == _IN_ORDER else (1, place, kind)
        for _ in range(times):
            steps.append(walk.step_at(Action(kind), place))
            walk.take(steps[-1], place)
        if len(steps) > MAX_STEPS_PER_NODE * len(outline.nodes):
            raise Stale
    if walk.waiting:
        raise Stale
    return steps[::-1]


def _check_order(outline: Outline, steps: Sequence[Step]) -> None:
    """Each time that a node runs, it is on its own side of every fence and conflict."""
    places: dict[int, list[int]] = defaultdict(list)
    for place, step in enumerate(steps):
        if step.action in (Action.RUN, Action.REPEAT):
            places[outline.recipes[step.value] if step.value else step.node].append(place)
    pairs, fence, since = list(outline.conflicts), 0, list[int]()
    for index in outline.fixed[1:]:
        pairs.append((fence, index))
        if outline.nodes[index].is_fence:
            pairs += ((earlier, index) for earlier in since)
            fence, since = index, []
        else:
            since.append(index)
    for index in outline.recipes.values():
        for top in outline.nodes[index].within:
            pairs += (top, index), (index, outline.bottoms[top])
    if (steps[0].node, steps[-1].node) != (0, len(outline.nodes) - 1):
        raise Stale
    if any(places[a] and places[b] and places[a][-1] > places[b][0] for a, b in pairs):
        raise Stale


class _Writer:
    """Each repeat and reload makes a new name for its value, which later steps then use."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self.code: list[Item] = []
        self._names: dict[Virtual, Virtual] = {}
        self._held: dict[str, Virtual] = {}  # by the flags, and by each register like them
        self._slots: dict[Virtual, Region] = {}
        self._outer: list[tuple[list[Item], dict[Virtual, Virtual], set[Virtual]]] = []

    def _name(self, value: Virtual) -> Virtual:
        if value not in self._names:
            raise Stale
        return self._names[value]

    def _reading(self, item: Instruction) -> tuple[Register, ...]:
        return tuple(self._name(x) if isinstance(x, Virtual) else x for x in item.ins)

    def _follow_specials(self, node: Node) -> None:
        """Their values cannot be set aside, so each must be read before the next is made."""
        special = self._outline.special
        if any(x in special and self._held.get(special[x]) is not x for x in node.ins):
            raise Stale
        for register in node.item.opcode.clobbers:
            self._held.pop(register, None)
        self._held.update((special[x], x) for x in node.outs if x in special)

    def take(self, step: Step) -> None:
        if node := step.node_in(self._outline):
            self._follow_specials(node)
        if node is None:
            assert step.value
            self._transfer(step.value, step.action is Action.SPILL)
        elif node.loop is None:
            ins = self._reading(node.item)
            outs = tuple(Virtual() for _ in node.outs)
            self._names.update(zip(node.outs, outs, strict=True))
            self.code.append(replace(node.item, outs=outs, ins=ins))
        elif node.role == "top":
            self._outer.append((self.code, self._names, set(self._slots)))
            self.code, self._names = [], self._names | {x: x for x in node.outs}
        else:
            self._close(node.loop)

    def _close(self, loop: Loop) -> None:
        """Of the names that a body makes, only those of the loop's variables outlast it."""
        branch = replace(loop.branch, ins=self._reading(loop.branch))
        nexts = {c.next: self._name(c.next) for c in loop.carried}
        body, (self.code, self._names, spilled) = tuple(self.code), self._outer.pop()
        if loop.tests_first:  # the spills in its body may never be made
            self._slots = {value: self._slots[value] for value in spilled}
        carried = [Carried(c.current, self._name(c.first), nexts[c.next]) for c in loop.carried]
        self._names = nexts | self._names
        self.code.append(replace(loop, body=body, branch=branch, carried=tuple(carried)))

    def _transfer(self, value: Virtual, spill: bool) -> None:
        isa = self._outline.isa
        if value in self._outline.special or not (spill or value in self._slots):
            raise Stale
        if spill:
            self._slots.setdefault(value, Region("spill", "scratch", isa.word))
            ins = self._name(value), isa.frame_pointer
            item = Instruction(isa.store_to_frame, (), ins, remark=SPILL)
        else:
            self._names[value] = name = Virtual()
            item = Instruction(isa.load_from_frame, (name,), (isa.frame_pointer,), remark=RELOAD)
        slot = self._slots[value]
        access = Access(Address(slot), slot.size, writes=spill)
        self.code.append(replace(item, immediates=(0,), accesses=(access,), slot=slot))


def follow_plan(outline: Outline, steps: Sequence[Step]) -> Code:
    """Raises Stale unless the steps keep the dataflow."""
    _check_order(outline, steps)
    writer = _Writer(outline)
    for step in steps:
        writer.take(step)
    return tuple(writer.code)
