"""Write your own kernels. docs/dsl.md describes these names, which are the whole of the interface.

A kernel's Python runs once, with no machine in view, and leaves a trace of steps. Every misuse is
found then, so the errors and the bounds are the same for every target. Each machine replays the
trace on the generator's own builder.

    trace.py        the steps, and their replay
    types.py        every type is a row of leaves, which are integers and elements
    memory.py       reading and writing those rows, so that a value never changes once it is made
    arrays.py, integers.py, elements.py, structs.py, variables.py, loops.py    what a kernel holds
    arithmetic.py   the integers' steps, on the builder's numbers
    annotations.py  the types as a user writes them
    definition.py   one kernel: its parameters, its trace, its calls and its contract
    library.py      all that a set of kernels needs
"""

from .annotations import Array, Bytes, Count, Field, InOut, UInt
from .definition import kernel
from .errors import KernelError
from .loops import repeat
from .selection import select
from .structs import Struct
from .variables import Variable

__all__ = [
    "Array",
    "Bytes",
    "Count",
    "Field",
    "InOut",
    "KernelError",
    "Struct",
    "UInt",
    "Variable",
    "kernel",
    "repeat",
    "select",
]
