"""Where a kernel's cycles go, and how far it is from what its products and buffers alone cost."""

from dataclasses import dataclass, replace

from limbsmith.generator.cycles import own_work, timeline
from limbsmith.generator.dsl import program as ir
from limbsmith.generator.fetch import Replay
from limbsmith.generator.isa.live import live_after
from limbsmith.generator.isa.machine import FLAGS, RELOAD, SPILL, Instruction, Kind, Loop
from limbsmith.generator.isa.target import Fetch
from limbsmith.generator.layout import footprint, placed
from limbsmith.generator.library import Library

CATEGORIES = ("multiplies", "carries", "loads and stores", "spills", "stalls", "other", "callees")


@dataclass(frozen=True)
class Line:
    text: str
    remark: str
    statement: str
    cycles: int  # of one run, with its stall
    passes: int
    live: int  # registers that hold something wanted afterwards


@dataclass(frozen=True)
class OnFlash:
    """What wait states add to a kernel and its callees, where they lie as in the whole library."""

    fetch: Fetch
    cold: int  # the stalls of a call that finds the cache empty
    warm: int  # and of the same call straight after it
    size: int  # bytes
    loop: int | None  # the bytes of the loop that takes the most time, if it has one


@dataclass(frozen=True)
class Explanation:
    lines: list[Line]
    cycles: dict[str, int]  # by category
    registers: int
    lower_bound: int
    flash: OnFlash | None  # None if there are no wait states


def _category(item: Instruction) -> str:
    """An instruction that does two things counts as the first of them here."""
    if item.opcode.kind is Kind.BRANCH:
        return "other"
    parts = item.parts or (item,)
    if any(part.opcode.multiplies for part in parts):
        return "multiplies"
    if any(part.remark in (SPILL, RELOAD) for part in parts):
        return "spills"
    if any(part.opcode.kind in (Kind.LOAD, Kind.STORE) for part in parts):
        return "loads and stores"
    if item.opcode.kind is Kind.COMPUTE and not (item.outs or item.ins):
        return "stalls"
    adds = any(part.opcode.adds for part in parts) and item.note.number
    return "carries" if adds or FLAGS in item.ins else "other"


def _floor(library: Library, body: tuple[ir.Operation, ...], count: int) -> int:
    """The cycles of the limb products at their cheapest, and of the accesses to buffers."""
    isa, total = library.isa, 0
    for operation in body:
        match operation:
            case ir.Add(outs, terms):
                made = (t for t in terms if t.y and not t.y.constant and t.column < len(outs))
                total += isa.product_cycles * sum(t.y is not None and t.y.max > 1 for t in made)
            case ir.Load(_, x) | ir.Store(_, x) if x.address.region.kind != "scratch":
                total += -(-x.size // isa.word) * min(isa.load_from_frame.cycles, 2)
            case ir.Loop(times, _, inner):
                total += (times.max if times.constant else count) * _floor(library, inner, count)
            case ir.Call(kernel):
                given = operation.count(isa.traits.bits) or count
                total += _floor(library, library.programs[kernel.name].body, given)
    return total


def _on_flash(library: Library, name: str, fetch: Fetch) -> OnFlash:
    functions, code = library.functions, library.functions[name].code

    def cycles(loop: Loop) -> int:
        own, calls = own_work((loop,), library.isa, 1)
        return own + sum(times * functions[x].cycles(count) for (x, count), times in calls.items())

    hottest = max((item for item in code if isinstance(item, Loop)), key=cycles, default=None)
    replay = Replay(library.isa, fetch, placed(functions, library.isa))
    loop = footprint((hottest,), functions) if hottest else None
    return OnFlash(fetch, replay.call(name), replay.call(name), footprint(code, functions), loop)


def explain(library: Library, name: str) -> Explanation:
    """For a count of 1, where the kernel takes one."""
    function, isa = library.functions[name], library.isa
    live, usable = live_after(function.code), {*isa.registers, *isa.transient}
    spent, lines = dict.fromkeys(CATEGORIES, 0), []
    for item, passes, stall, cycles in timeline(function.code, isa):
        opcode = item.opcode
        spent[_category(item)] += cycles - passes * stall
        spent["stalls"] += passes * stall
        if opcode.callee:
            callee = library.functions[opcode.callee.name]
            spent["callees"] += passes * callee.cycles(item.count or 1)
        if opcode.syntax:
            shown = replace(item, immediates=("loop",)) if opcode.kind is Kind.BRANCH else item
            words = shown.text(), item.remark, item.note.statement
            lines.append(Line(*words, opcode.cycles + stall, passes, len(live[item] & usable)))
    fetch = library.target.fetch
    flash = _on_flash(library, name, fetch) if fetch else None
    return Explanation(lines, spent, len(usable), _floor(library, function.program.body, 1), flash)
