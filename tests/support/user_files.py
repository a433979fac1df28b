"""Files of kernels, as a user would write them."""

SKETCH = '''\
from limbsmith.dsl import Field, kernel

F = Field("2^89 - 1", name="fe")


@kernel(spec=lambda h, r, m: (h + m) * r)
def absorb(h: F, r: F, m: F) -> F:
    """One block of a polynomial hash."""
    return (h + m) * r
'''
WRONG = SKETCH.replace("return (h + m) * r", "return h + m * r")
SMALL = """\
from limbsmith.dsl import UInt, kernel


@kernel(spec=lambda a, b: a * b + a)
def mul_add(a: UInt[64], b: UInt[64]) -> UInt[128]:
    return a * b + a
"""
GREEDY = """\
from limbsmith.dsl import Array, UInt, Variable, kernel, repeat


@kernel(spec=lambda a: a)
def hoard(a: UInt[128]) -> UInt[128]:
    copies = Variable(Array[UInt[128], 130], [0] * 130)
    for i in repeat(130):
        copies[i] = a
    return copies.value[7]
"""
INVERSE = """\
from limbsmith.dsl import Field, kernel

F = Field("2^89 - 1", name="fe")


@kernel(spec=lambda a: pow(a, F.p - 2, F.p))
def invert(a: F) -> F:
    return a.inverse()
"""
# One of each kind of parameter.
VARIED = '''\
from limbsmith.dsl import Array, Bytes, Field, InOut, Struct, UInt, Variable, kernel, select

F = Field("2^89 - 1", name="fe")


class Pair(Struct):
    x: F
    y: F


@kernel(spec=lambda p, bit: Pair(p.y, p.x) if bit else p)
def turn(p: Pair, bit: UInt[1]) -> Pair:
    """Exchanges x and y if the bit is set.

    Text that must stay a comment: */ int broken; /* ??/
    \\\\
    #error \\0 \\u202e é
    """
    return select(bit, if_true=Pair(p.y, p.x), if_false=p)


@kernel(spec=lambda total, xs: (total + xs[0] + xs[1]) % 2**64)
def tally(total: InOut[UInt[64]], xs: Array[UInt[64], 2]) -> None:
    total.value = (total.value + xs[0] + xs[1]) % 2**64


@kernel(spec=lambda data: (sum(data) % 2**16).to_bytes(2, "little"))
def checksum(data: Bytes) -> Bytes[2]:
    total = Variable(UInt[16], 0)
    for byte in data:
        total.value = (total.value + byte) % 2**16
    return total.value.to_bytes(2, "little")
'''


def saved(folder, text, name="mine.py"):
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return path
