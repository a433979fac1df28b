"""Allocated code, seen as values whose registers can still be exchanged.

A web is a value together with all that must share its register: the results that replace it in
two-operand instructions, and its successors round a loop. Two webs are neighbours if one is made
while the other is live. Exchanging two registers all along a Kempe chain, which is a connected set
of the webs that have either, leaves neighbours apart. So it needs no copy and no spill.

An instruction's two interchangeable inputs need only have the same two registers as its results.
So their webs end there, and a chain of just those two registers may end there too.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from .live import live_after
from .machine import (
    Code,
    Instruction,
    Isa,
    Item,
    Kind,
    Loop,
    Opcode,
    Register,
    instructions,
    written,
)


def members(webs: int) -> list[int]:
    """A set of webs is an integer with a bit for each."""
    found = []
    while webs:
        found.append(web := webs.bit_length() - 1)
        webs ^= 1 << web
    return found


def is_copy(item: Instruction) -> bool:
    return item.opcode.kind is Kind.MOVE and len(item.outs) == 1 and not item.ordered


class _Values:
    """Numbers the values of allocated code, and joins those that must share a register."""

    def __init__(self, code: Code, movable: frozenset[str]) -> None:
        self._live, self._movable = live_after(code), movable
        self._held: dict[Register, int] = {}
        self._parent: list[int] = []
        self.registers: list[str] = []
        self.given: list[int] = []  # those that are read, and that nothing here has made
        # For each instruction: its results, its inputs, and the values that outlive it.
        self.rows: list[tuple[list[int], list[int], list[int]]] = []
        self._walk(code)

    def root(self, value: int) -> int:
        while (parent := self._parent[value]) != value:
            self._parent[value] = self._parent[parent]
            value = parent
        return value

    def _make(self, register: Register) -> int:
        self._held[register] = value = len(self._parent)
        self._parent.append(value)
        self.registers.append(str(register))
        return value

    def _read(self, register: Register) -> int:
        if register not in self._held:
            self.given.append(self._make(register))
        return self._held[register]

    def _walk(self, code: Iterable[Item]) -> None:
        for item in code:
            if isinstance(item, Instruction):
                self._note(item)
                continue
            first = next(instructions([item]))
            entering = self._live[first] - {*first.outs, *first.opcode.clobbers} | set(first.ins)
            if item.tests_first:
                entering = self._live[item.branch].union(item.branch.ins)
            before = {register: self._read(register) for register in sorted(map(str, entering))}
            self._walk((*item.body, item.branch))
            for register, value in before.items():
                self._parent[self.root(self._held[register])] = self.root(value)

    def _note(self, item: Instruction) -> None:
        opcode, ins = item.opcode, [*map(self._read, item.ins)]
        others = self._movable.intersection(self._live[item]).difference(item.outs)
        passing = [*map(self._read, sorted(others))]
        outs = []
        for index, register in enumerate(item.outs):
            is_tied = register in item.ins and (item.parts or opcode.outs[index] in opcode.ins)
            is_loose = opcode.interchangeable and opcode.outs[index] in opcode.interchangeable
            keeps = (is_tied and not is_loose) or register not in self._movable
            outs.append(self._read(register) if keeps else self._make(register))
        self.rows.append((outs, ins, passing))


class Webs:
    """Only registers that the code already writes are handed out, so no more need be saved.

    A fused instruction keeps its registers, as its text is settled.
    """

    def __init__(self, code: Code, isa: Isa) -> None:
        self.source, self.items = code, list(instructions(code))
        changed = written(code) - {*isa.transient, isa.frame_pointer}
        self.registers = tuple(register for register in isa.registers if register in changed)
        movable = frozenset(self.registers)
        values = _Values(code, movable)
        numbers: dict[int, int] = {}
        roots = map(values.root, range(len(values.registers)))
        web_of = [numbers.setdefault(root, len(numbers)) for root in roots].__getitem__
        self.colour = [values.registers[root] for root in numbers]
        self.allowed = [movable if x in movable else frozenset((x,)) for x in self.colour]
        self.neighbours = [0] * len(numbers)
        # For each web, the two results that replace it, and the two inputs that it replaces.
        self._joints: list[list[int]] = [[] for _ in numbers]
        self.outs = [tuple(map(web_of, outs)) for outs, _, _ in values.rows]
        self.ins = [tuple(map(web_of, ins)) for _, ins, _ in values.rows]
        self.holders: dict[str, int] = defaultdict(int)  # the webs that have each register
        for web, register in enumerate(self.colour):
            self.holders[register] |= 1 << web
        for value in values.given:
            self._pin(web_of(value))
        for index, (_, _, passing) in enumerate(values.rows):
            self._constrain(index, [*map(web_of, passing)])
        self._barred = dict.fromkeys(movable, 0)  # the webs that may not have each register
        for web, allowed in enumerate(self.allowed):
            for register in movable - allowed:
                self._barred[register] |= 1 << web

    def _pin(self, web: int) -> None:
        self.allowed[web] = frozenset((self.colour[web],))

    def _constrain(self, index: int, passing: list[int]) -> None:
        item, outs, ins = self.items[index], self.outs[index], self.ins[index]
        opcode = item.opcode
        if item.parts:
            for web in outs + ins:
                self._pin(web)
        elif opcode.classes:
            for name, web in zip(opcode.outs + opcode.ins, outs + ins, strict=True):
                if name in opcode.classes:
                    self.allowed[web] = self.allowed[web].intersection(opcode.classes[name])
        if clobbers := [x for part in item.parts or (item,) for x in part.opcode.clobbers]:
            for web in (*passing, *outs, *ins):
                if self.colour[web] not in clobbers:
                    self.allowed[web] = self.allowed[web].difference(clobbers)
        if opcode.interchangeable:
            self._join(opcode, outs, ins)
        if is_copy(item):  # both hold the same value, so they may share a register
            passing = [web for web in passing if web != ins[0]]
        neighbours = self.neighbours
        for web in outs:
            bit, others = 1 << web, 0
            for other in (*passing, *outs):
                if other != web:
                    neighbours[other] |= bit
                    others |= 1 << other
            neighbours[web] |= others

    def _join(self, opcode: Opcode, outs: tuple[int, ...], ins: tuple[int, ...]) -> None:
        before = [ins[opcode.ins.index(name)] for name in opcode.interchangeable]
        after = [outs[opcode.outs.index(name)] for name in opcode.interchangeable]
        for (a, b), (c, d) in (before, after), (after, before):
            for web, other in (a, b), (b, a):
                self.neighbours[web] |= 1 << other
                self._joints[web].append(1 << c | 1 << d)

    def linked(self, web: int, a: str, b: str, partners: Mapping[int, int] = {}) -> int:
        """The web's chain among those that have the two registers, as a set.

        It also runs on to those of a web's `partners` that have the same register as that web.
        """
        neighbours, joints, holders = self.neighbours, self._joints, self.holders
        among = holders[a] | holders[b]
        found = waiting = 1 << web
        others = among ^ found
        while waiting:
            web = waiting.bit_length() - 1
            new = neighbours[web]
            if web in partners:
                new |= partners[web] & holders[self.colour[web]]
            for pair in joints[web]:
                if pair & among != pair:
                    new |= pair
            new &= others
            others ^= new
            found |= new
            waiting ^= new | 1 << web
        return found

    def may_swap(self, chain: int, a: str, b: str) -> bool:
        """The chain is a set."""
        barred = self._barred
        return a in barred and b in barred and not chain & (barred[a] | barred[b])

    def chain(self, web: int, register: str) -> list[int] | None:
        """What must swap registers for the web to take this one, or None if some of it may not."""
        own = self.colour[web]
        chain = self.linked(web, own, register)
        return members(chain) if self.may_swap(chain, own, register) else None

    def swap(self, chain: Iterable[int], a: str, b: str) -> None:
        moved = 0
        for web in chain:
            self.colour[web] = b if self.colour[web] == a else a
            moved |= 1 << web
        self.holders[a] ^= moved
        self.holders[b] ^= moved

    def code(self) -> Code:
        """The code with the present registers, and without the copies that then do nothing."""
        rows, colour = zip(self.outs, self.ins, strict=True), self.colour.__getitem__

        def renamed(item: Instruction) -> Instruction:
            outs, ins = (tuple(map(colour, webs)) for webs in next(rows))
            if item.opcode.interchangeable:
                places = dict(zip(item.opcode.outs, outs, strict=True))
                ins = tuple(map(places.get, item.opcode.ins, ins))
            is_same = (outs, ins) == (item.outs, item.ins)
            return item if is_same else item.with_registers(outs, ins)

        def rebuilt(code: Code) -> Iterator[Item]:
            for item in code:
                if isinstance(item, Loop):
                    body = tuple(rebuilt(item.body))
                    yield replace(item, body=body, branch=renamed(item.branch))
                elif not is_copy(new := renamed(item)) or new.outs != new.ins:
                    yield new

        return tuple(rebuilt(self.source))
