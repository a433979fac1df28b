"""Inputs for buffers whose length comes at run time, and for those that are passed as one."""

import random
from collections.abc import Callable, Sequence

from hypothesis import strategies as st

from limbsmith.generator.dsl.signature import Input, Kernel, Length, Shape, Varying
from ..builds.firmware import pack, unpack
from ..specs.kernel import Inputs, sized_for

ROOM = 300  # bytes of all the buffers of one length, which any chip's RAM holds
FEW = 5  # entries that are drawn whatever their size, and passes where a length has no buffer


def lengths(kernel: Kernel, length: Length) -> st.SearchStrategy[int]:
    shapes = (getattr(x, "shape", None) for x in kernel.parameters)
    size = sum(x.entry.size for x in shapes if isinstance(x, Varying) and x.length == length.name)
    few, most = (min(n, length.max) for n in (FEW, ROOM // size if size else FEW))
    return st.integers(0, few) | st.integers(0, min(most, 70)) | st.integers(0, most)


def entries(
    entry: Shape, edges: st.SearchStrategy[Sequence[int]]
) -> st.SearchStrategy[Callable[[int], list[int]]]:
    """A maker of the numbers of so many entries. Some are drawn from `edges`, and some uniform."""

    def maker(state: int, drawn: list[Sequence[int]]) -> Callable[[int], list[int]]:
        def make(count: int) -> list[int]:
            source, found = random.Random(state), list[int]()
            share = source.choice((0, 0.5, 1))
            for _ in range(count):
                uniform = [source.randint(0, cell.max) for cell in entry.cells]
                found += source.choice(drawn) if source.random() < share else uniform
            return found

        return make

    return st.builds(maker, st.integers(0, 2**32), st.lists(edges, min_size=1, max_size=3))


def as_one(kernel: Kernel, inputs: Inputs, shared: Sequence[str]) -> Inputs | None:
    """The inputs when those parameters are one buffer, in which the first one's bytes prevail.
    It is None if another is then beyond its bounds."""
    buffers = {x.name: x for x in sized_for(kernel, inputs).parameters if isinstance(x, Input)}
    shapes = {name: buffers[name].shape for name in shared if name in buffers}
    memory = b""
    for name, shape in shapes.items():
        memory += pack(shape, inputs[name])[len(memory) :]
    found = {name: unpack(shape, memory) for name, shape in shapes.items()}
    pairs = (x for name in found for x in zip(found[name], shapes[name].cells, strict=True))
    return {**inputs, **found} if all(x <= cell.max for x, cell in pairs) else None
