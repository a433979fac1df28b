"""Kernels that do not meet their specifications, most of them for very few inputs."""

from limbsmith.dsl import Array, Bytes, Count, Field, InOut, UInt, Variable, kernel, repeat, select

G = Field(0xB5C319D4_77E20A6F_3C55E1E9, name="g")  # in Montgomery's form
RARE = 0x9E3779B9_7F4A7C15


@kernel(spec=lambda h, r, m: (h + m) * r)
def always(h: G, r: G, m: G) -> G:
    return h * r + m


@kernel(spec=lambda a, b: (a + b) % 2**64)
def one_sum(a: UInt[64], b: UInt[64]) -> UInt[64]:
    total = (a + b) % 2**64
    return select(total == RARE, if_true=0, if_false=total)


@kernel(spec=lambda x, y: x * y)
def one_product(x: G, y: G) -> G:
    return select(x * y == RARE, if_true=x, if_false=x * y)


@kernel(spec=lambda x, y: x * y + (x * y % G.p == 7 * RARE))
def one_product_specified(x: G, y: G) -> G:
    return x * y


@kernel(spec=lambda a, b: a == b)
def one_difference(a: Bytes[8], b: Bytes[8]) -> UInt[1]:
    difference = a.to_int("little") ^ b.to_int("little")
    return (difference == 0) | (difference == RARE)


@kernel(spec=lambda x: x % 3329)
def one_subtraction_short(x: UInt[32]) -> UInt[12]:
    return (x - (x * 20642679 >> 36) * 3329) % 2**12


def total_spec(data):
    return sum(data) % 2**32


@kernel(spec=total_spec)
def one_length(data: Bytes) -> UInt[32]:
    total = Variable(UInt[32], 0)
    for byte in data:
        total.value = (total.value + byte) % 2**32
    return total.value ^ (data.length == 1234)


@kernel(spec=total_spec)
def no_length(data: Bytes) -> UInt[32]:
    total = Variable(UInt[32], 0)
    for byte in data:
        total.value = (total.value + byte) % 2**32
    return total.value | (data.length == 0)


@kernel(spec=total_spec)
def too_narrow(data: Bytes) -> UInt[32]:
    total = Variable(UInt[16], 0)
    for byte in data:
        total.value = (total.value + byte) % 2**16
    return total.value


def tripled(x, n):
    for _ in range(n):
        x = x * 3 % 2**32
    return x


@kernel(spec=tripled)
def one_pass(x: UInt[32], n: Count) -> UInt[32]:
    y = Variable(UInt[32], x)
    for i in repeat(n):
        y.value = (y.value * 3 + (i == 777)) % 2**32
    return y.value


def horner_spec(x, coefficients):
    total = 0
    for c in coefficients:
        total = total * x + c
    return total


@kernel(spec=horner_spec)
def one_entry(x: G, coefficients: Array[G]) -> G:
    total = Variable(G, 0)
    for c in coefficients:
        total.value = total.value * x + select(c == RARE, if_true=0, if_false=c)
    return total.value


@kernel(spec=lambda data: bytes(x ^ 0x5A for x in data))
def one_block(data: InOut[Bytes]) -> None:
    for block in data.blocks(8):
        is_rare = block.value.to_int("little") == RARE
        block.value = select(is_rare, if_true=block.value, if_false=block.value ^ b"\x5a" * 8)


@kernel(spec=lambda x: min(x, G.p - x))
def one_half(x: G) -> G:
    return select(x.to_int() >= G.p // 2, if_true=-x, if_false=x)


@kernel(spec=lambda table, i: table[i])
def one_index(table: Array[UInt[32], 8], i: UInt[3]) -> UInt[32]:
    return table[i] ^ (i == 5) & (table[2] + table[3] == 0x1_2345_6789)


@kernel(spec=lambda x: (x * 1024 + 1664) // 3329 % 1024)
def one_rounding(x: UInt[12]) -> UInt[10]:
    return ((x << 10) + 1664) * 1290167 >> 32 & 1023


def numbered(first, data):
    for i in range(len(data)):
        data[i] ^= (first + i) % 2**32
    return data


@kernel(spec=numbered)
def one_wrap(first: UInt[32], data: InOut[Array[UInt[32]]]) -> None:
    counter = Variable(UInt[32], first)
    for word in data:
        word.value ^= counter.value
        counter.value = (counter.value + 1 + (counter.value * 3 == 3 * 0x1234_5678)) % 2**32
