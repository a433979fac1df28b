"""The cycles for which a core waits for its instructions, when its flash has wait states.

The model has a cache that starts empty, and may read one line ahead. It leaves out the constants
that are read from flash, and the core's own buffer of instructions. The emulators replay a call
through `Flash`. The rest of this file replays compiled kernels through it, with no compiler.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from .cycles import Call, timeline
from .isa.machine import Code, Isa, Item, Loop, instructions
from .isa.target import Fetch

Step = tuple[int, int]  # the size of an instruction, and its cycles with no wait states
Visit = tuple[int, int]  # the number of a line of flash, and the cycles spent in it
# The lines of some straight code, the loop or the call that ends it, and the address there.
Stretch = tuple[list[Visit], Loop | Call | None, int]
State = tuple[tuple[tuple[int, ...], ...], int, int, int]  # of a `Flash`
_SETTLING = 3  # Every later pass of a loop is taken to stall as much as this one.


def visits(address: int, steps: Iterable[Step], line: int) -> list[Visit]:
    """The lines that straight code passes through. An instruction runs once it is all fetched."""
    spent: dict[int, int] = {}
    for size, cycles in steps:
        spent.setdefault(address // line, 0)
        address += size
        last = (address - 1) // line
        spent[last] = spent.get(last, 0) + cycles
    return list(spent.items())


class Flash:
    """The state of a flash's cache and prefetch during one call."""

    def __init__(self, fetch: Fetch) -> None:
        self._fetch = fetch
        # The lines of each set are in the order of their last use.
        self._sets: list[dict[int, None]] = [{} for _ in range(fetch.sets)]
        self._running = self._ahead = -1
        self._busy = 0  # the cycles until the flash has read the line ahead

    @property
    def state(self) -> State:
        return tuple(map(tuple, self._sets)), self._running, self._ahead, self._busy

    @state.setter
    def state(self, state: State) -> None:
        sets, self._running, self._ahead, self._busy = state
        self._sets = list(map(dict.fromkeys, sets))

    def run(self, lines: Iterable[Visit]) -> int:
        """Runs through these lines, and gives the cycles that the core waits for them."""
        stalls = 0
        for line, cycles in lines:
            if line != self._running:
                stalls += self._enter(line)
            if self._busy:
                self._busy = max(self._busy - cycles, 0)
        return stalls

    def _enter(self, line: int) -> int:
        fetch, stall = self._fetch, 0
        self._running, held = line, self._sets[line % fetch.sets]
        if line in held:
            del held[line]
        else:
            # A read ahead cannot be broken off, even if it is of another line.
            stall, self._busy = self._busy + (0 if line == self._ahead else fetch.wait_states), 0
            if len(held) == fetch.ways:
                del held[next(iter(held))]
        held[line] = None
        following = line + 1
        wanted = fetch.prefetch and following != self._ahead
        if wanted and following not in self._sets[following % fetch.sets]:
            self._ahead = following
            self._busy += fetch.wait_states + 1
        return stall


def size_of(code: Iterable[Item]) -> int:
    return sum(item.opcode.size for item in instructions(code) if not item.only_if)


class Replay:
    """Runs compiled code through one `Flash`, which stays warm from each run to the next."""

    def __init__(self, isa: Isa, fetch: Fetch, kernels: Mapping[str, tuple[Code, int]]) -> None:
        """`kernels` has the code and the address of each. A call to any other takes no time."""
        self._isa, self._fetch, self._kernels = isa, fetch, kernels
        self._flash = Flash(fetch)
        self._stretches: dict[tuple[Code, int], list[Stretch]] = {}
        self._calls: dict[tuple[str, int, State], tuple[int, State]] = {}

    def call(self, name: str, count: int = 1) -> int:
        """The stalls of one call. It is not run again if it finds the cache as it did before."""
        key = name, count, self._flash.state
        if key not in self._calls:
            self._calls[key] = self.stalls(*self._kernels[name], count), self._flash.state
        stalls, self._flash.state = self._calls[key]
        return stalls

    def stalls(self, code: Code, address: int, count: int) -> int:
        """`count` is the kernel's `Count` argument, if it has one."""
        if (code, address) not in self._stretches:
            self._stretches[code, address] = list(self._divided(code, address))
        total = 0
        for lines, then, at in self._stretches[code, address]:
            total += self._flash.run(lines)
            if isinstance(then, Loop):
                passes, body = then.count or count, (*then.body, then.branch)
                first = [self.stalls(body, at, count) for _ in range(min(passes, _SETTLING))]
                total += sum(first) + first[-1] * (passes - len(first))
            elif then and then[0] in self._kernels:
                total += self.stalls(*self._kernels[then[0]], then[1] or count)
        return total

    def _divided(self, code: Code, address: int) -> Iterator[Stretch]:
        line = self._fetch.line
        for loop, group in groupby(code, lambda item: item if isinstance(item, Loop) else None):
            if isinstance(loop, Loop):
                yield [], loop, address
                address += size_of([loop])
                continue
            start, steps = address, list[Step]()
            for item, _, _, cycles in timeline(tuple(group), self._isa):
                if item.opcode.size:
                    steps.append((item.opcode.size, cycles))
                    address += item.opcode.size
                if item.opcode.callee:
                    yield visits(start, steps, line), (item.opcode.callee.name, item.count), address
                    start, steps = address, []
            yield visits(start, steps, line), None, address


def straight_stalls(code: Code, isa: Isa, fetch: Fetch, count: int = 1) -> int:
    """The stalls of one call of a kernel that is not in the cache, without its callees'."""
    return Replay(isa, fetch, {}).stalls(code, 0, count)
