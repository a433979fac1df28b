"""The types of random kernels. Each prints as its annotation."""

from dataclasses import dataclass

from sympy import isprime, prevprime

WIDTHS = 1, 1, 2, 7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 47, 63, 64, 65, 96, 127
PRIME_BITS = 64, 64, 65, 71, 72, 80, 89, 95, 96, 97, 127, 128, 130


@dataclass(frozen=True)
class Int:
    bits: int

    def __str__(self):
        return f"UInt[{self.bits}]"


@dataclass(frozen=True)
class Element:
    name: str
    p: int

    def __str__(self):
        return self.name


@dataclass(frozen=True)
class Row:
    """An array, or a string of bytes. With no count, its length comes at run time."""

    entry: object
    count: int | None
    is_bytes: bool = False
    shared: bool = False  # that length is N, as it is of the kernel's other such rows

    def __str__(self):
        count = "N" if self.shared else self.count
        if self.is_bytes:
            return f"Bytes[{count}]" if count else "Bytes"
        return f"Array[{self.entry}, {count}]" if count else f"Array[{self.entry}]"


def octets(count):
    return Row(Int(8), count, is_bytes=True)


@dataclass(frozen=True)
class Record:
    name: str
    members: tuple  # of kinds, named m0, m1 and so on

    def __str__(self):
        return self.name


def draw_prime(source):
    """Just below a power of two, with low bits of all ones or zeros, or of no shape."""
    bits = source.choice(PRIME_BITS)
    shape = source.choice(("below", "low", "any"))
    if shape == "below":
        return prevprime(2**bits - source.getrandbits(source.randrange(1, 40)))
    while True:
        low = source.randrange(8, bits - 16) if shape == "low" else 1
        p = (source.getrandbits(bits - low) << low) + source.choice((-1, 1))
        if p.bit_length() == bits and isprime(p):
            return p


def draw_leaf(source, fields):
    return source.choice(fields) if fields and source.random() < 0.3 else Int(source.choice(WIDTHS))


def draw_kind(source, fields, records):
    match source.randrange(10):
        case 0 | 1:
            return octets(source.choice((1, 2, 3, 4, 5, 8, 13, 16)))
        case 2:
            return Row(draw_leaf(source, fields), source.randint(1, 4))
        case 3 if records:
            return source.choice(records)
    return draw_leaf(source, fields)


def draw_record(source, name, fields):
    members = [draw_leaf(source, fields) for _ in range(source.randint(1, 3))]
    members += source.choice(([], [], [octets(4)], [Row(draw_leaf(source, fields), 2)]))
    source.shuffle(members)
    return Record(name, tuple(members))
