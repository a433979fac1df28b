"""Prints one limb program as the body of a C function. limbsmith_portable.h has the words it uses.

A limb is a `uint32_t`. A product or a column's sum is a `uint64_t`, whose halves are two limbs.
Memory is bytes, and a pointer of the program is an offset into its region: after a loop's last
pass it may lie beyond the end, where a C pointer may not.

A secret goes through a barrier wherever a compiler could learn that it has few values, since it
might then branch on which: at each carry, at each borrow, and at each limb with a small bound.
So do a loop's counter and a stored constant, of which it might make a call to memcpy or memset.
"""

import re
from collections import Counter, defaultdict
from typing import NamedTuple, assert_never

from ..dsl import program as ir
from ..dsl.program import Address, Limb, Limbs, Note, Pointer, Program, Region, Traits
from ..dsl.signature import Length, Parameter
from .arrays import share_arrays
from .statements import Statement, mentioned, without_unused, words

# A product of two limbs and two more limbs just fit a uint64_t.
TRAITS = Traits(32, free_addends=True, size_bits=64)
BITS, ONES = TRAITS.bits, 2**TRAITS.bits - 1
FEW = 16  # values, up to which a secret limb is hidden from the compiler
_SIZES = {"uint32_t": 4, "uint64_t": 8, "size_t": 8}
_OPERATORS = {"and": "&", "or": "|", "xor": "^"}


class _Addend(NamedTuple):
    text: str
    max: int


def _literal(value: int) -> str:
    return f"UINT32_C({value if value < 10 else hex(value)})"


class Body:
    """The statements of one program, the arrays that they use, and the text of its result."""

    def __init__(self, program: Program) -> None:
        self.statements: list[Statement] = []
        self.arrays: dict[str, int] = {}  # the limbs in each
        self._depth, self._note = 0, Note()
        self._counts: Counter[str] = Counter()
        self._taken = {parameter.name for parameter in program.kernel.parameters}
        # An expression that needs no brackets round it, for each value and each region.
        self._texts: dict[Limb | Pointer | Region, str] = {
            region: f"ls_{region.name}" for region in program.constants
        }
        for parameter, argument in zip(program.kernel.parameters, program.arguments, strict=True):
            self._receive(parameter, argument)
        for regions in share_arrays(program.body):
            self.arrays[name := self._name("t")] = -(-8 * regions[0].size // BITS)
            self._texts |= dict.fromkeys(regions, f"BYTES({name})")
        self.run(program.body)
        self.result = self.text(program.result) if program.result else ""
        *self.statements, end = without_unused([*self.statements, Statement(self.result)])
        self.names = mentioned([*self.statements, end])
        self.arrays = {name: limbs for name, limbs in self.arrays.items() if name in self.names}

    def _receive(self, parameter: Parameter, argument: Region | Limbs) -> None:
        name = parameter.name
        if isinstance(argument, Region):
            self._texts[argument] = name
        elif isinstance(parameter, Length):
            self._texts.update(
                zip(argument, (f"LO({name})", f"HI((uint64_t){name})"), strict=False)
            )
        else:
            for limb in argument:
                self._define(limb, name)

    def text(self, value: Limb | Pointer) -> str:
        if isinstance(value, Limb) and (value.constant or not value.max):
            return _literal(value.max)
        return self._texts[value]

    def _name(self, stem: str) -> str:
        """A stem that ends in a digit is numbered only when it comes again."""
        name = stem if stem[-1].isdigit() else None
        while name is None or name in self._taken:
            self._counts[stem] += 1
            name = f"{stem}{'_' if stem[-1].isdigit() else ''}{self._counts[stem]}"
        self._taken.add(name)
        return name

    def _emit(self, text: str, sets: str = "", size: int = 0, remark: str = "") -> None:
        self.statements.append(Statement(text, sets, size, self._depth, self._note, remark))

    def _declare(
        self, c_type: str, stem: str, value: str, remark: str = "", const: bool = True
    ) -> str:
        name = self._name(stem)
        qualified = f"const {c_type}" if const else c_type
        self._emit(f"{qualified} {name} = {value};", name, _SIZES[c_type], remark)
        return name

    def _define(self, limb: Limb, value: str) -> None:
        if limb.secret and limb.max < FEW:
            value = f"hide({value})"
        is_simple = re.fullmatch(r"\w+|(LO|HI|UINT32_C)\(\w+\)", value)
        self._texts[limb] = value if is_simple else self._declare("uint32_t", "v", value)

    def _wide(self, stem: str, value: str, secret: bool) -> str:
        return self._declare("uint64_t", stem, f"hide_wide({value})" if secret else value)

    def _offset(self, address: Address) -> list[str]:
        base = [self.text(address.base)] if address.base else []
        return [x for x in (*base, str(address.offset)) if x != "0"]

    def _place(self, address: Address) -> str:
        return " + ".join([self._texts[address.region], *self._offset(address)])

    def run(self, body: tuple[ir.Operation, ...]) -> None:
        for operation in body:
            self._note = operation.note if operation.note.statement else self._note
            match operation:
                case ir.Load(out, access, remark):
                    stem = "_".join(re.findall(r"[A-Za-z0-9]+", remark)) or "v"
                    value = f"load{8 * access.size}({self._place(access.address)})"
                    self._texts[out] = self._declare("uint32_t", stem, value)
                case ir.Store(limb, access, remark, ordered):
                    function = f"store{8 * access.size}{'_in_order' if ordered else ''}"
                    place, value = self._place(access.address), self.text(limb)
                    value = f"hide({value})" if value.startswith("UINT32_C") else value
                    self._emit(f"{function}({place}, {value});", remark=remark)
                case ir.Add():
                    self._add(operation)
                case ir.Subtract():
                    self._subtract(operation)
                case ir.Logic(out, kind, a, b):
                    self._define(out, f"{self.text(a)} {_OPERATORS[kind]} {self.text(b)}")
                case ir.Shift(out, low, high, right):
                    parts = [f"{self.text(low)} >> {right}"] if low.max >> right else []
                    if high.max:
                        parts.append(f"{self.text(high)} << {BITS - right}")
                    self._define(out, " | ".join(parts))
                case ir.Relabel(outs, ins):
                    for out, source in zip(outs, ins, strict=False):
                        value, is_revealed = self.text(source), source.secret and not out.secret
                        self._define(out, f"LS_REVEAL({value})" if is_revealed else value)
                case ir.Advance():
                    self._advance(operation)
                case ir.Call(kernel, arguments):
                    self._emit(f"do_{kernel.name}({', '.join(map(self._argument, arguments))});")
                case ir.Loop():
                    self._loop(operation)
                case _:
                    assert_never(operation)

    def _add(self, add: ir.Add) -> None:
        """Each product takes in two limbs that wait in its column. One sweep adds what is left."""
        columns: dict[int, list[_Addend]] = defaultdict(list)
        terms = [term for term in add.terms if term.column < len(add.outs)]
        for term in terms:
            if term.y is None:
                columns[term.column].append(_Addend(self.text(term.x), term.x.max))
        for term in terms:
            if term.y is not None:
                self._multiply(term, term.y, columns)
        for column, out in enumerate(add.outs):
            addends = columns[column]
            value = " + ".join(addend.text for addend in addends) or _literal(0)
            most = sum(addend.max for addend in addends)
            if most > ONES and out is not add.outs[-1]:
                total = self._wide("s", f"(uint64_t){value}", out.secret)
                columns[column + 1].append(_Addend(f"HI({total})", most >> BITS))
                value = f"LO({total})"
            self._define(out, value)

    def _multiply(self, term: ir.Term, y: Limb, columns: dict[int, list[_Addend]]) -> None:
        waiting, (small, large) = columns[term.column], sorted((term.x, y), key=lambda x: x.max)
        if small.max == 1:  # some multipliers finish early on a zero
            waiting.append(_Addend(f"({self.text(large)} & MASK({self.text(small)}))", large.max))
            return
        addends, waiting[:] = waiting[:2], waiting[2:]
        parts = [f"MUL({self.text(term.x)}, {self.text(y)})", *(x.text for x in addends)]
        product = self._declare("uint64_t", "m", " + ".join(parts), term.remark)
        most = term.x.max * y.max + sum(addend.max for addend in addends)
        waiting.append(_Addend(f"LO({product})", min(most, ONES)))
        if most > ONES:
            columns[term.column + 1].append(_Addend(f"HI({product})", most >> BITS))

    def _subtract(self, subtract: ir.Subtract) -> None:
        differences: list[str] = []
        for a, b in zip(subtract.a, subtract.b, strict=True):
            parts = [f"(uint64_t){self.text(a)}"]
            if b.max:
                parts.append(self.text(b))
            parts += (f"BORROW({last})" for last in differences[-1:])
            differences.append(self._wide("d", " - ".join(parts), subtract.borrow.secret))
        for out, difference in zip(subtract.outs, differences, strict=False):
            self._define(out, f"LO({difference})")
        self._define(subtract.borrow, f"HI({differences[-1]})")

    def _advance(self, advance: ir.Advance) -> None:
        parts = self._offset(advance.address)
        if advance.index.max:
            parts.append(f"(size_t){self.text(advance.index)} * {advance.stride}")
        value = " + ".join(parts) or "0"
        self._texts[advance.out] = self._declare("size_t", "at", value) if " " in value else value

    def _argument(self, given: Limbs | ir.Access) -> str:
        if isinstance(given, ir.Access):
            return self._place(given.address)
        low, *high = map(self.text, given or (ir.ZERO,))
        return f"(size_t)((uint64_t){high[0]} << {BITS} | {low})" if high else low

    def _loop(self, loop: ir.Loop) -> None:
        types: dict[str, str] = {}
        for x in loop.carried:
            c_type, stem = ("size_t", "at") if isinstance(x.current, Pointer) else ("uint32_t", "c")
            name = self._declare(c_type, stem, self.text(x.first), const=False)
            types[name] = c_type
            self._texts[x.current] = self._texts[x.final] = name
        if isinstance(loop, ir.While):
            self._emit(f"while (!hide({self.text(loop.carried[0].current)})) {{")
        else:
            counter, passes = self._name("n"), self.text(loop.count)
            step = f"{counter} = hide({counter} - 1)"
            self._emit(f"for (uint32_t {counter} = {passes}; {counter}; {step}) {{", size=4)
        self._depth += 1
        self.run(loop.body)
        # They all change at once, so one that another is set from must be read first.
        following = {self.text(x.current): self.text(x.next) for x in loop.carried}
        for name, value in following.items():
            if value != name and not types.keys().isdisjoint(words(value)):
                following[name] = self._declare(types[name], "next", value)
        for name, value in following.items():
            if value != name:
                self._emit(f"{name} = {value};", name)
        self._depth -= 1
        self._emit("}")
