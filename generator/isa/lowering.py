"""The part of instruction selection that is the same for every ISA: values, loops and calls.

A limb or a pointer becomes one word or several, each in a virtual register, the lowest first.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..dsl import program as ir
from ..dsl.program import FEW_PASSES, Access, Address, Limb, Limbs, Note, Pointer, Program, Region
from ..dsl.signature import ByValue
from ..errors import GenerationError
from .arguments import INCOMING, OUTGOING, places_of
from .interleaving import interleaved
from .machine import (
    FLAGS,
    Carried,
    Clobbers,
    Code,
    Instruction,
    Isa,
    Item,
    Kind,
    Loop,
    Opcode,
    Places,
    Register,
    Virtual,
)
from .passing import CallWithValues, Placed, ProgramWithValues, Values

Words = tuple[Virtual, ...]
SPARE = 4  # registers that a loop with too many variables leaves free


@dataclass(frozen=True)
class Word:
    register: Virtual
    max: int


def name_of(address: Address) -> str:
    return "" if address.base else f"{address.region.name} + {address.offset}".removesuffix(" + 0")


def _classes(pointers: Sequence[str], limbs: Placed) -> dict[str, tuple[str, ...]]:
    """Operands that are named after the registers that they must be in."""
    return {name: (name,) for name in (*pointers, *(x for _, place in limbs for x in place))}


class Lowering(ABC):
    arguments: tuple[tuple[str, ...], ...]  # the registers of each; the result uses the first's
    downwards = False  # whether those are handed out from the highest: see `places_of`
    volatile: tuple[str, ...]  # what a public function may change
    linked: tuple[str, ...] = ()  # what the call instruction itself changes
    veneer: tuple[str, ...] = ()  # what the linker's code may change on the way to a callee
    call_opcode: Opcode
    while_opcode: Opcode

    def __init__(self, program: Program, isa: Isa, clobbers: Clobbers) -> None:
        self.program, self._isa, self._clobbers = program, isa, clobbers
        self.word_bits = 8 * isa.word
        self.ones: int = 2**self.word_bits - 1
        self.values: dict[Limb | Pointer | Region, Words] = {}
        self.known: dict[Virtual, int] = {}
        self.code: list[Item] = []
        self.note = Note()
        self._constants: dict[int, tuple[Virtual, Instruction]] = {}

    def run(self) -> Code:
        program = self.program
        places, values = self._convention(program)
        given: list[Words] = []
        for argument, own in zip(program.arguments, places, strict=True):
            words = tuple(self._incoming(x) if isinstance(x, int) else Virtual() for x in own)
            given.append(tuple(x for x, at in zip(words, own, strict=True) if isinstance(at, str)))
            self._define_argument(argument, words)
        given += self._receive(values.given)
        fixed = _classes(values.pointers, values.given)
        opcode = Opcode("", tuple(fixed), kind=Kind.ENTRY, cycles=0, classes=fixed)
        entry = Instruction(replace(opcode, arguments=places), sum(given, ()))
        self._lower(program.body)
        self._wipe_incoming(places)
        self.finish()
        results = ((program.result, self.arguments[0]),) if program.result else values.results
        fixed = _classes((), results)
        leave = Opcode("", (), tuple(fixed), kind=Kind.EXIT, cycles=0, classes=fixed)
        self.emit(replace(leave, by_value=bool(values.results)), *sum(self._hand_over(results), ()))
        return (entry, *(made for _, made in self._constants.values()), *self.code)

    def _convention(self, subject: Program | ir.Call) -> tuple[tuple[Places, ...], Values]:
        if isinstance(subject, ProgramWithValues | CallWithValues):
            values, width = subject.values, len(self.arguments[0])
            starts = range(0, len(values.pointers), width)
            return tuple(values.pointers[at : at + width] for at in starts), values
        kernel = subject.kernel
        places = places_of(kernel.parameters, self.arguments, self._isa.word, self.downwards)
        registers = tuple(x for own in places for x in own if isinstance(x, str))
        if taken := [x for x in registers if x in self._isa.reserved]:
            problem = f"{kernel.name} takes an argument in {taken[0]}, which is reserved"
            raise GenerationError(f"{problem}: reserve another, or gather arguments in a struct")
        return places, Values(registers, (), ())

    @property
    def span(self) -> int:
        """The words in a limb."""
        return self.program.traits.bits // self.word_bits

    def _define_argument(self, argument: Region | Limbs, words: Words) -> None:
        if isinstance(argument, Region):
            self.define(argument, *words)
            return
        for index, limb in enumerate(argument):
            self.define(limb, *words[self.span * index :][: self.span])

    def _load_word(self, out: Virtual, slot: Region, offset: int, remark: str) -> Instruction:
        isa, accesses = self._isa, (Access(Address(slot, offset), self._isa.word, writes=False),)
        load = Instruction(isa.load_from_frame, (out,), (isa.frame_pointer,), (offset,), accesses)
        return replace(load, slot=slot, note=self.note, remark=remark)

    def _store_word(self, word: Virtual, slot: Region, offset: int, remark: str) -> Instruction:
        isa, accesses = self._isa, (Access(Address(slot, offset), self._isa.word, writes=True),)
        store = Instruction(isa.store_to_frame, (), (word, isa.frame_pointer), (offset,), accesses)
        return replace(store, slot=slot, note=self.note, remark=remark)

    def _incoming(self, offset: int) -> Virtual:
        above = self._isa.return_bytes + offset
        self.code.append(self._load_word(word := Virtual(), INCOMING, above, "argument"))
        return word

    def _wipe_incoming(self, places: Sequence[Places]) -> None:
        """The stack's arguments are the callee's to change, and a caller leaves them there."""
        kernel = self.program.kernel
        for parameter, own in zip(kernel.parameters, places, strict=True):
            if kernel.scrub == "all" and isinstance(parameter, ByValue) and parameter.secret:
                above = (self._isa.return_bytes + x for x in own if isinstance(x, int))
                self.code += (
                    self._store_word(self.constant(0), INCOMING, x, "scrub") for x in above
                )

    def _receive(self, limbs: Placed) -> list[Words]:
        self.values.update((limb, tuple(Virtual() for _ in place)) for limb, place in limbs)
        return [self.values[limb] for limb, _ in limbs]

    def _hand_over(self, limbs: Placed) -> list[Words]:
        return [self.words(limb, len(place)) for limb, place in limbs]

    def emit(
        self, opcode: Opcode, *operands: Register | int, symbol: str = "", **details: Any
    ) -> Words:
        """Append an instruction, given its inputs and then its immediates. Gives its results."""
        outs = tuple(Virtual() for _ in opcode.outs)
        ins = tuple(x for x in operands if not isinstance(x, int))
        immediates = (symbol,) if symbol else tuple(x for x in operands if isinstance(x, int))
        self.code.append(Instruction(opcode, outs, ins, immediates, note=self.note, **details))
        return outs

    def emit_access(
        self, move: ir.Load | ir.Store, opcode: Opcode, *operands: Register | int, **details: Any
    ) -> Words:
        """Append a load or a store. If it is in the frame, `details` give its `slot`."""
        details["ordered"] = isinstance(move, ir.Store) and move.ordered
        details["mask"] = move.access.address.region.masks
        return self.emit(opcode, *operands, accesses=(move.access,), remark=move.remark, **details)

    def annotate(self, add: ir.Add, term: ir.Term) -> None:
        """Say in the listing which part of a sum the next instructions make."""
        detail = ", ".join(filter(None, (add.note.detail, term.remark)))
        self.note = replace(add.note, detail=detail)

    def constant(self, value: int) -> Virtual:
        """Made once, at the top. Later passes move it to its first use, and repeat it at need."""
        if value not in self._constants:
            self.known[register := Virtual()] = value
            self._constants[value] = register, self.make_constant(register, value)
        return self._constants[value][0]

    def define(self, value: Limb | Pointer | Region, *words: Virtual) -> None:
        self.values[value] = words

    def words(self, value: Limb | Pointer, count: int | None = None) -> Words:
        """As many words as the value's bound needs, or `count` of them."""
        if isinstance(value, Pointer):
            return self.values[value]
        needed = -(-value.max.bit_length() // self.word_bits)
        if value.constant:
            shifts = range(0, needed * self.word_bits, self.word_bits)
            words = tuple(self.constant(value.max >> shift & self.ones) for shift in shifts)
        else:
            words = self.values[value][:needed]
        count = needed if count is None else count
        return (words + (self.constant(0),) * count)[:count]

    def register(self, limb: Limb) -> Virtual:
        """The lowest word."""
        return self.words(limb, 1)[0]

    def locate(self, address: Address) -> tuple[Register, int, Region | None]:
        """For an ISA whose pointers are one word: a base, an offset, and any part of the frame."""
        if address.base is None and address.region.kind == "scratch":
            return self._isa.frame_pointer, address.offset, address.region
        return self.values[address.base or address.region][0], address.offset, None

    def _lower(self, body: Sequence[ir.Operation]) -> None:
        earlier = None  # where the instructions of a sum begin, if that was the operation before
        for operation in body:
            begin, self.note = len(self.code), operation.note
            match operation:
                case ir.Add():
                    self.add(operation)
                case ir.Subtract():
                    self.subtract(operation)
                case ir.Logic():
                    self.define(operation.out, *self.logic(operation))
                case ir.Shift():
                    self.define(operation.out, *self.shift(operation))
                case ir.Load():
                    self.load(operation)
                case ir.Store():
                    self.store(operation)
                case ir.Relabel(outs, ins):
                    self.values.update(zip(outs, map(self.words, ins), strict=False))
                case ir.Advance(out, address, index, stride):
                    start = self.pointer(address)
                    self.define(out, *self.advance(start, index, stride) if index.max else start)
                case ir.Call():
                    self._call(operation)
                case ir.Loop():
                    self._loop(operation)
            is_sum = isinstance(operation, ir.Add) and self.program.choices.interleave
            if is_sum and earlier is not None:
                self.code[earlier:] = interleaved(self.code[earlier:begin], self.code[begin:])
            earlier = begin if is_sum else None

    def _argument(self, argument: Access | Limbs, count: int) -> Words:
        if isinstance(argument, Access):
            return self.pointer(argument.address)
        words = tuple(word for limb in argument for word in self.words(limb, self.span))
        return (words + (self.constant(0),) * count)[:count]

    def _call(self, call: ir.Call) -> None:
        callee, (places, values) = call.kernel, self._convention(call)
        accesses = [x for x in call.arguments if isinstance(x, Access)]
        passed: list[Words] = []
        for argument, own in zip(call.arguments, places, strict=True):
            for word, at in zip(self._argument(argument, len(own)), own, strict=True):
                if isinstance(at, str):
                    passed.append((word,))
                else:
                    self.code.append(store := self._store_word(word, OUTGOING, at, "argument"))
                    accesses += store.accesses
        passed += self._hand_over(values.given)
        fixed = _classes(values.pointers, values.given)
        if self.program.kernel.scrub == callee.scrub == "all":
            # The callee may push any of these below our frame, where we will not wipe.
            others = [r for r in self._isa.registers if r not in (*fixed, *self.linked)]
            fixed |= {register: (register,) for register in others}
            passed.append((self.constant(0),) * len(others))
        changed = self._clobbers[callee.name] if callee.private else self.volatile
        changed = (*dict.fromkeys((*changed, *self.veneer)), *self.linked, FLAGS)
        results = {f"new {name}": x for name, x in _classes((), values.results).items()}
        opcode = replace(self.call_opcode, kind=Kind.CALL, outs=tuple(results), ins=tuple(fixed))
        opcode = replace(opcode, by_value=bool(values.given), arguments=places)
        outs = self.emit(
            replace(opcode, classes=fixed | results, clobbers=changed, callee=callee),
            *sum(passed, ()),
            symbol=f"ls_{callee.name}",
            accesses=tuple(accesses),
            count=call.count(self.program.traits.bits),
        )
        for limb, place in values.results:
            self.values[limb], outs = outs[: len(place)], outs[len(place) :]
        self.after_call()

    def _loop(self, loop: ir.Loop) -> None:
        counted = None if isinstance(loop, ir.While) else self.first_count(loop.count)
        for carried in loop.carried:
            like = carried.first if isinstance(carried.current, Pointer) else None
            size = len(self.values[like]) if like else self.span
            self.define(carried.current, *(Virtual() for _ in range(size)))
        outer, self.code, earlier = self.code, [], dict(self.values)
        self.forget()
        self._lower(loop.body)
        self.forget()
        variables: list[Carried] = []
        if counted:
            left, branch = self.count_down(counter := Virtual(), loop.count.max)
            variables.append(Carried(counter, counted, left))
        made = {x for item in self.code if isinstance(item, Instruction) for x in item.outs}
        for carried in loop.carried:
            current = self.words(carried.current)
            first, following = (self.words(x, len(current)) for x in (carried.first, carried.next))
            if not counted:
                following = tuple(self._own(word, made) for word in following)
            variables += map(Carried, current, first, following)
            self.define(carried.final, *following)
        count, step = loop.count.max if loop.count.constant else None, 1
        if isinstance(loop, ir.While):
            self.values |= earlier  # passes/conventions.py may have had the body load one again
            branch, step = Instruction(self.while_opcode, (), (variables[0].next,)), loop.step
            count = max(loop.count.max, 1) if count or loop.count.max <= FEW_PASSES else None
        walks = any(isinstance(carried.current, Pointer) for carried in loop.carried)
        whole = Loop(tuple(self.code), branch, count, tuple(variables), step, walks)
        self.code = outer
        if len(variables) < len(self._isa.registers):
            outer.append(whole)
        else:
            self._with_variables_in_frame(whole, loop, max(len(self._isa.registers) - SPARE, 1))

    def _own(self, word: Virtual, made: set[Register]) -> Virtual:
        """A `next` that may stand for its `first` must be made in the loop, for one variable."""
        if word not in made:
            return self.emit(self._isa.move, word)[0]
        made.remove(word)
        return word

    def _with_variables_in_frame(self, loop: Loop, source: ir.Loop, room: int) -> None:
        """For more than the registers hold. passes/demote.py has moved limbs, but no pointers."""
        slots = {x: Region("carried", "scratch", self._isa.word) for x in loop.carried[room:]}
        pairs, remark = slots.items(), "loop variable"
        self.code += (self._store_word(x.first, slot, 0, remark) for x, slot in pairs)
        head = (self._load_word(x.current, slot, 0, remark) for x, slot in pairs)
        tail = (self._store_word(x.next, slot, 0, remark) for x, slot in pairs)
        self.code.append(
            replace(loop, body=(*head, *loop.body, *tail), carried=loop.carried[:room])
        )
        homes = {x.next: slot for x, slot in pairs}
        finals = {word: Virtual() for word in homes}
        self.code += (self._load_word(finals[x], slot, 0, remark) for x, slot in homes.items())
        for x in source.carried:
            self.define(x.final, *(finals.get(word, word) for word in self.values[x.final]))

    def after_call(self) -> None:  # noqa: B027
        """Drop whatever is remembered about state that a callee may change."""

    def finish(self) -> None:  # noqa: B027
        """Append whatever must come before the return."""

    def first_count(self, count: Limb) -> Virtual:
        """What a loop's counter starts from."""
        return self.register(count)

    @abstractmethod
    def count_down(self, counter: Virtual, most: int) -> tuple[Virtual, Instruction]:
        """Append a decrement, in a loop of at most `most` passes.

        Gives its result, and a branch that is taken unless that ends the loop.
        """

    @abstractmethod
    def forget(self) -> None:
        """A loop begins or ends: drop whatever is remembered about the values made so far."""

    @abstractmethod
    def make_constant(self, register: Virtual, value: int) -> Instruction: ...

    @abstractmethod
    def add(self, operation: ir.Add) -> None: ...

    @abstractmethod
    def subtract(self, operation: ir.Subtract) -> None: ...

    @abstractmethod
    def logic(self, operation: ir.Logic) -> Words: ...

    @abstractmethod
    def shift(self, operation: ir.Shift) -> Words: ...

    @abstractmethod
    def load(self, load: ir.Load) -> None: ...

    @abstractmethod
    def store(self, store: ir.Store) -> None: ...

    @abstractmethod
    def pointer(self, address: Address) -> Words: ...

    @abstractmethod
    def advance(self, pointer: Words, index: Limb, stride: int) -> Words:
        """pointer + index·stride."""
