"""Reading one entry of a table at addresses that do not depend on which.

Every entry is multiplied by a bit that is set only for the wanted one, and the products are
added up limb by limb. A loop runs over the cells of an entry. Within it the entries are unrolled,
or if there are more than the schedule's `unroll`, taken that many at a time in a second loop.
"""

from itertools import cycle

from ..dsl.builder import Builder
from ..dsl.lemmas import Lemma
from ..dsl.memory import Ref
from ..dsl.numbers import Number, Sum


def scan(b: Builder, out: Ref, table: Ref, index: Number) -> None:
    """out = table[index]. The entries, a power of two of them, have out's shape."""
    out, table, entries = flattened(out, table, index)
    unroll = min(b.choices.unroll, entries)
    b.method(f"scan, {unroll} entries to a pass" if unroll < entries else "scan")
    hits = _compare(b, index, unroll) if unroll == entries else []
    with b.loop(cells := len(out)) as loop:
        column = loop.walk(table, (entries - 1) * cells + 1, step=1)
        sums = [b.number(0)] * (column[0].cell.size * 8 // b.bits)
        if hits:
            sums = _gather(b, sums, column, cells, hits)
        else:
            sums = _gather_in_passes(b, sums, column, cells, index, unroll)
        found = Number(b, (total.limb(0) for total in sums))
        loop.walk(out).store(found.assume(Lemma.SELECTION, out[0].cell.max))


def flattened(out: Ref, table: Ref, index: Number) -> tuple[Ref, Ref, int]:
    """Check a lookup. Gives both buffers as flat arrays of cells, and the number of entries.

    Every cell is given the widest of out's bounds, so that one loop can walk them all. That is
    sound, since each cell that a lookup copies keeps the bound that it had.
    """
    b, cells = out.recorder, out.shape.cells
    entries, rest = divmod(len(table.shape.cells), len(cells))
    if rest or entries.bit_count() != 1 or index.max >= entries:
        b.fail(f"a table has 2^n entries of {len(cells)} cells, more than its index's bound")
    for ours, theirs in zip(cycle(cells), table.shape.cells):
        if not ours.size == theirs.size == cells[0].size or theirs.max > ours.max:
            b.fail("a table's cells must be of one size, and fit the output's: give them its shape")
    size, widest = cells[0].size, max(cell.max for cell in cells)
    return out.numbers(size, widest), table.numbers(size, widest), entries


def _compare(b: Builder, index: Number, count: int) -> list[Number]:
    with b.comment("which entry"):
        return [(index ^ entry).is_zero() for entry in range(count)]


def _gather_in_passes(
    b: Builder, sums: list[Number], column: Ref, cells: int, index: Number, unroll: int
) -> list[Number]:
    entries = len(column) // cells + 1
    with b.loop(entries // unroll) as loop:
        start = loop.carry(0, entries - 1, secret=False)
        carried = [loop.carry(total, b.ones) for total in sums]
        group = loop.walk(column, (unroll - 1) * cells + 1, step=unroll * cells)
        hits = _compare(b, index ^ start.value, unroll)
        sums = _gather(b, [variable.value for variable in carried], group, cells, hits)
        for variable, total in zip(carried, sums, strict=True):
            variable.value = total
        start.value = (start.value + unroll) & entries - 1
    return [variable.value for variable in carried]


def _gather(
    b: Builder, sums: list[Number], group: Ref, cells: int, hits: list[Number]
) -> list[Number]:
    sums, block = list(sums), b.choices.block
    for start in range(0, len(sums), block):
        for entry, hit in enumerate(hits):
            limbs = group[entry * cells].load(slice(start, start + block))
            for i in range(len(limbs)):
                gated = Sum.product(limbs[i : i + 1], hit)
                sums[start + i] = (gated + Sum.of(sums[start + i])).modulo(1)
    return sums
