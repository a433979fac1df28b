"""Kernels that use each part of the DSL. The tests compare each with its spec."""

from __future__ import annotations

from limbsmith.dsl import (
    Array,
    Bytes,
    Count,
    Field,
    InOut,
    Struct,
    UInt,
    Variable,
    kernel,
    repeat,
    select,
)

F = Field("2^89 - 1")
G = Field(0xB5C319D4_77E20A6F_3C55E1E9, name="g")  # in Montgomery's form
ROUNDS = Array[UInt[32], 5]([0x428A2F98, 0x71374491, 0, 1, 0xFFFFFFFF])
BOX = Bytes[4](b"\x63\x7c\x77\x7b")
POWERS = Array[G, 3]([1, 10, 100])


def itself(function):
    """For a function that means the same on plain values."""
    return kernel(spec=function)(function)


class Point(Struct):
    x: F
    y: F


class State(Struct):
    at: Point
    tag: Bytes[4]
    words: Array[UInt[20], 2]


@kernel(spec=lambda h, r, m: (h + m) * r)
def absorb(h: F, r: F, m: F) -> F:
    """One block of Poly1305."""
    return (h + m) * r


@itself
def constants(x: G, y: G) -> tuple[G, G]:
    return 3 * x - y * -5 + 2**70 * x**3 - 1, 7 - -(x**37) * 0 + y**0 + x**6


@kernel(spec=lambda x, y, z: (x * pow(y, G.p - 2, G.p) * pow(3, -1, G.p), pow(z, F.p - 2, F.p)))
def quotient(x: G, y: G, z: F) -> tuple[G, F]:
    return x / y / 3, z**-1


@kernel(spec=lambda x, y, n: (x == y, x != 0, x, (x - n) % G.p, -n))
def conversions(x: F, y: F, n: UInt[200]) -> tuple[UInt[1], UInt[1], UInt[89], UInt[96], F]:
    return x == y, x != 0, x.to_int(), (G(x.to_int()) - G(n)).to_int(), F(-n)


@itself
def signed(x: UInt[40], y: UInt[9]) -> tuple[UInt[64], UInt[10], UInt[41], UInt[12]]:
    d = y - x
    return (d * (y - 300) >> 3) % 2**64, d // 7 % 1000, abs(d), (d + ~y & 0xABC | y) ^ 5


@itself
def divided(x: UInt[70], y: UInt[16]) -> tuple[UInt[67], UInt[4], UInt[6], UInt[100]]:
    q, r = divmod(x, 10)
    bits = (x < y) | (x - 9 <= y) << 1 | (y > 77) << 2 | (x >= 0) << 3 | (x % 4 == y - 1) << 4
    return q, r, bits | (x != y) << 5, x * y + y**3 + (2**70 - x)


@itself
def wide(x: UInt[130], y: UInt[96]) -> tuple[UInt[226], UInt[260]]:
    return x * y, x * x


@kernel(
    spec=lambda a, b: (a[::-1] + b"\0\xff" + bytes([a[0] ^ b[1]]), a[:2] == b, a[2] * 256 + a[3])
)
def strings(a: Bytes[5], b: Bytes[2]) -> tuple[Bytes[8], UInt[1], UInt[16]]:
    mirror = a.to_int("little").to_bytes(5, "big")
    return mirror + b"\0\xff" + (a[:1] ^ b[1:]), a[:2] == b, a[2:4].to_int("big")


@itself
def exchanged(bit: UInt[1], p: Point, q: Point) -> tuple[Point, Point, UInt[1]]:
    return select(bit, if_true=q, if_false=Point(0, p.x)), Point(q.y, q.x), p == q


@itself
def many(a: UInt[1], b: UInt[8], c: UInt[32], d: UInt[33], e: UInt[17], f: UInt[16]) -> UInt[34]:
    return select(a, if_true=b - c, if_false=d) % 2**33 + e + f


@itself
def _twice(p: Point) -> Point:
    return Point(p.x + p.x, p.y * p.x)


@kernel(spec=lambda s, n: State(Point(s.at.y, s.at.x + n), s.tag[::-1], [s.words[1], s.words[0]]))
def update(s: InOut[State], n: UInt[8]) -> None:
    s.at.x, s.at.y = s.at.y, s.at.x + F(n)
    s.tag = s.tag.value[::-1]
    s.words[0], s.words[1] = s.words[1], s.words[0]


@kernel(spec=lambda h, x: h * x + x)
def _step(h: InOut[F], x: F) -> None:
    h.value = h.value * x
    h.value += x


def calls_spec(p, h):
    q = _twice.spec(_twice.spec(p))
    new = _step.spec(h, h)
    return Point(h, _step.spec(q.y, new)), absorb.spec(new, q.x, 5)


@kernel(spec=calls_spec)
def calls(p: Point, h: InOut[F]) -> Point:
    old, q = h.value, Variable(Point, _twice(_twice(p)))
    _step(h, h.value)  # its input lies in what it writes
    y = Variable(F, q.y)
    _step(y, h.value)
    h.value = absorb(h.value, m=5, r=q.x)
    return Point(old, y.value)


def rounds_spec(x, key):
    first, window = x, [0, 0, 0, 0]
    for i in range(5):
        x = (x * 3 + ROUNDS[i] + first + BOX[i % 4] + key[4 - i]) % 2**32
        for j in range(3):
            window[j] ^= window[(j + i) % 4] ^ x >> 24
    return window


@kernel(spec=rounds_spec)
def rounds(x: UInt[32], key: Bytes[5]) -> Array[UInt[8], 4]:
    v, window = Variable(UInt[32], x), Variable(Array[UInt[8], 4], [0] * 4)
    first = v.value  # every pass must see this, though the first one assigns v
    for i in repeat(5):
        v.value = (v.value * 3 + ROUNDS[i] + first + BOX[i % 4] + key[4 - i]) % 2**32
        for j in repeat(3):
            window[j] ^= window[(j + i) % 4] ^ v.value >> 24
    return window.value


@kernel(spec=lambda xs: sum(x * power for x, power in zip(xs, POWERS, strict=True)))
def weighted(xs: Array[G, 3]) -> G:
    total = Variable(G, 0)
    for i in repeat(3):
        total.value += xs[i] * POWERS[i]
    return total.value


@kernel(spec=lambda data: sum(data[i] for i in range(59, 300, 60)))
def far(data: Bytes[300]) -> UInt[11]:
    total = Variable(UInt[11], 0)
    for i in repeat(5):
        total.value = (total.value + data[60 * i + 59]) % 2**11
    return total.value


@itself
def looked_up(table: Array[Point, 3], index: UInt[2]) -> tuple[Point, UInt[8]]:
    return table[index % 3], BOX[index]


@kernel(spec=lambda x, n: ((x + n * (n - 1) // 2) % 2**16, n % 256))
def counted(x: UInt[16], n: Count) -> tuple[UInt[16], UInt[8]]:
    total = Variable(UInt[16], x)
    for i in repeat(n):
        total.value = (total.value + i) % 2**16
    return total.value, n % 256


def horner_spec(x, coefficients):
    total = 0
    for c in coefficients:
        total = total * x + c
    return total


@kernel(spec=horner_spec)
def horner(x: F, coefficients: Array[F]) -> F:
    total = Variable(F, 0)
    for c in coefficients:
        total.value = total.value * x + c
    return total.value


@kernel(spec=lambda x, more: horner_spec(x, [1, x, 2]) + horner_spec(x, more) + len(more))
def passed_on(x: F, more: Array[F]) -> F:
    return horner(x, [1, x, 2]) + horner(x, more) + F(more.length)


@kernel(spec=lambda pad, data: bytes(x ^ pad[n % 3] for n, x in enumerate(data)))
def padded(pad: Bytes[3], data: InOut[Bytes]) -> None:
    for block in data.blocks(3):
        block.value ^= pad


@kernel(spec=lambda points, x: [Point(p.y, p.x * x) for p in points])
def scaled(points: InOut[Array[Point]], x: F) -> None:
    for p in points:
        p.x, p.y = p.y, p.x * x


def blocks_spec(data):
    total = 0
    for i in range(0, len(data), 4):
        total = (total * 5 + int.from_bytes((data[i : i + 4] + b"ab\0\0\0")[:6], "big")) % 2**48
    return total


@kernel(spec=blocks_spec)
def blocks(data: Bytes) -> UInt[48]:
    total = Variable(UInt[48], 0)
    for block in data.blocks(4, end=b"ab"):
        total.value = (total.value * 5 + block.to_int("big")) % 2**48
    return total.value


N = Count("n")


@kernel(spec=lambda a, b: sum(x * y for x, y in zip(a, b, strict=True)))
def dot(a: Array[F, N], b: Array[F, N]) -> F:
    total = Variable(F, 0)
    for i in repeat(a.length):
        total.value += a[i] * b[i]
    return total.value


@kernel(spec=lambda out, a: bytes(x ^ y for x, y in zip(out, a, strict=True)))
def mixed(out: InOut[Bytes[N]], a: Bytes[N]) -> None:
    for i in repeat(out.length):
        out[i] ^= a[i]


@kernel(spec=lambda a, x: dot.spec(a, a) + x * x + 6)
def norm(a: Array[F], x: F) -> F:
    return dot(a, a) + dot([x, 2], [x, 3])
