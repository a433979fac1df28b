"""Kernels that a cryptographic engineer might write first, each with a specification of its own."""

import struct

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

F = Field("2^255 - 19")
G = Field(0xB5C319D4_77E20A6F_3C55E1E9, name="g")  # in Montgomery's form
Q, WORD = 3329, 2**32 - 1
N = Count("n")


class Xz(Struct):
    x: F
    z: F


def ladder_spec(p, q, u, swap):
    if swap:
        p, q = q, p
    doubled = (p.x**2 - p.z**2) ** 2, 4 * p.x * p.z * (p.x**2 + 486662 * p.x * p.z + p.z**2)
    return doubled, (4 * (p.x * q.x - p.z * q.z) ** 2, 4 * u * (p.x * q.z - p.z * q.x) ** 2)


@kernel(spec=ladder_spec)
def ladder_step(p: InOut[Xz], q: InOut[Xz], u: F, swap: UInt[1]) -> None:
    first = select(swap, if_true=q.value, if_false=p.value)
    second = select(swap, if_true=p.value, if_false=q.value)
    a, b = first.x + first.z, first.x - first.z
    da, cb = (second.x - second.z) * a, (second.x + second.z) * b
    aa, bb = a * a, b * b
    e = aa - bb
    p.value = Xz(aa * bb, e * (aa + 121665 * e))
    q.value = Xz((da + cb) ** 2, u * (da - cb) ** 2)


def clamp_spec(key):
    octets = bytearray(key)
    octets[0] &= 248
    octets[31] = octets[31] & 127 | 64
    return bytes(octets)


@kernel(spec=clamp_spec)
def clamp(key: Bytes[32]) -> Bytes[32]:
    return (key.to_int("little") % 2**255 >> 3 << 3 | 1 << 254).to_bytes(32, "little")


def horner_spec(x, coefficients):
    total = 0
    for c in coefficients:
        total = (total * x + c) % G.p
    return total


@kernel(spec=horner_spec)
def horner(x: G, coefficients: Array[G]) -> G:
    total = Variable(G, 0)
    for c in coefficients:
        total.value = total.value * x + c
    return total.value


@kernel(spec=lambda a, b: (a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]))
def complex_product(a: Array[G, 2], b: Array[G, 2]) -> Array[G, 2]:
    low, high = a[0] * b[0], a[1] * b[1]
    return [low - high, (a[0] + a[1]) * (b[0] + b[1]) - low - high]


@kernel(spec=lambda x, z: (x * pow(z, -1, G.p) % G.p if z else 0).to_bytes(12, "big"))
def encode(x: G, z: G) -> Bytes[12]:
    return (x / z).to_int().to_bytes(12, "big")


@kernel(spec=lambda x: G.p - x if x % 2 else x)
def even_sign(x: G) -> G:
    return select(x.to_int() & 1, if_true=-x, if_false=x)


@kernel(spec=lambda x: x % Q)
def _barrett(x: UInt[24]) -> UInt[12]:
    rest = x - (x * 5039 >> 24) * Q
    return select(rest >= Q, if_true=rest - Q, if_false=rest) % 2**12


@kernel(spec=lambda a, b, w: ((a + b * w) % Q, (a - b * w) % Q))
def butterfly(a: UInt[12], b: UInt[12], w: UInt[12]) -> tuple[UInt[12], UInt[12]]:
    t = _barrett(b * w)
    return _barrett(a + t), _barrett(a + 2 * Q - t)


@kernel(spec=lambda a, b, w: ((a + b * w) % Q, (a - b * w) % Q))
def plain_butterfly(a: UInt[12], b: UInt[12], w: UInt[12]) -> tuple[UInt[12], UInt[12]]:
    t = b * w % Q
    return (a + t) % Q, (a - t) % Q


@kernel(spec=lambda a, b: a * b * pow(2, -16, Q) % Q)
def montgomery(a: UInt[12], b: UInt[12]) -> UInt[12]:
    t = (a * b + a * b * 3327 % 2**16 * Q) >> 16
    return select(t < Q, if_true=t, if_false=t - Q) % 2**12


def quarter_spec(state):
    x = list(state)
    for a, b, d, n in (0, 1, 3, 16), (2, 3, 1, 12), (0, 1, 3, 8), (2, 3, 1, 7):
        x[a] = (x[a] + x[b]) & WORD
        x[d] ^= x[a]
        x[d] = (x[d] << n | x[d] >> (32 - n)) & WORD
    return x


def rotated(x, n):
    return x << n & WORD | x >> 32 - n


@kernel(spec=quarter_spec)
def quarter_round(state: Array[UInt[32], 4]) -> Array[UInt[32], 4]:
    a, b, c, d = state
    for first, second in (16, 12), (8, 7):
        a = (a + b) % 2**32
        d = rotated(d ^ a, first)
        c = (c + d) % 2**32
        b = rotated(b ^ c, second)
    return [a, b, c, d]


@kernel(spec=lambda x, y, z: ((x & y) ^ (~x & z), (x & y) ^ (x & z) ^ (y & z)))
def choice_and_majority(x: UInt[32], y: UInt[32], z: UInt[32]) -> tuple[UInt[32], UInt[32]]:
    return (y ^ z) & x ^ z, x & y | (x | y) & z


@kernel(spec=lambda a, b: a == b)
def same_tag(a: Bytes[16], b: Bytes[16]) -> UInt[1]:
    difference = 0
    for x, y in zip(a, b, strict=True):
        difference |= x ^ y
    return difference == 0


@kernel(spec=lambda pairs: all(x == y for x, y in pairs))
def all_same(pairs: Array[Bytes[2]]) -> UInt[1]:
    difference = Variable(UInt[8], 0)
    for pair in pairs:
        difference.value |= pair[0] ^ pair[1]
    return difference.value == 0


@kernel(spec=lambda a, b: (min(a, b), max(a, b)))
def ordered(a: UInt[128], b: UInt[128]) -> tuple[UInt[128], UInt[128]]:
    return select(a < b, if_true=(a, b), if_false=(b, a))


def adler_spec(data):
    a, b = 1, 0
    for byte in data:
        a = (a + byte) % 65521
        b = (b + a) % 65521
    return b << 16 | a


@kernel(spec=adler_spec)
def adler32(data: Bytes) -> UInt[32]:
    a, b = Variable(UInt[16], 1), Variable(UInt[16], 0)
    for byte in data:
        a.value = (a.value + byte) % 65521
        b.value = (b.value + a.value) % 65521
    return b.value << 16 | a.value


@kernel(spec=lambda data: sum(data) % 2**32)
def checksum(data: Bytes) -> UInt[32]:
    total = Variable(UInt[32], 0)
    for byte in data:
        total.value = (total.value + byte) % 2**32
    return total.value


def crc_spec(data):
    crc = 0xFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0xA001 if crc & 1 else crc >> 1
    return crc


@kernel(spec=crc_spec)
def crc16(data: Bytes) -> UInt[16]:
    crc = Variable(UInt[16], 0xFFFF)
    for byte in data:
        crc.value ^= byte
        for _ in repeat(8):
            crc.value = crc.value >> 1 ^ (crc.value & 1) * 0xA001
    return crc.value


@kernel(spec=lambda counter: ((int.from_bytes(counter, "big") + 1) % 2**128).to_bytes(16, "big"))
def increment(counter: InOut[Bytes[16]]) -> None:
    carry = 1
    for i in reversed(range(16)):
        carry, counter[i] = divmod(counter.value[i] + carry, 256)


def squares_spec(x, n):
    for _ in range(n):
        x = x * x % G.p
    return x


@kernel(spec=squares_spec)
def squares(x: G, n: Count) -> G:
    y = Variable(G, x)
    for _ in repeat(n):
        y.value = y.value * y.value
    return y.value


def power_spec(x, e):
    y = 1
    for i in range(16):
        y = y * y * (x if e[i // 8] >> i % 8 & 1 else 1) % G.p
    return y


@kernel(spec=power_spec)
def power(x: G, e: Bytes[2]) -> G:
    y = Variable(G, 1)
    for i in repeat(2):
        for j in range(8):
            y.value = y.value * y.value * select(e[i] >> j & 1, if_true=x, if_false=1)
    return y.value


def mimc_spec(x, key):
    for i in range(40):
        x = pow(x + key + i * i, 5, G.p)
    return x + key


@kernel(spec=mimc_spec)
def mimc(x: G, key: G) -> G:
    y = Variable(G, x)
    for i in repeat(40):
        y.value = (y.value + key + G(i * i)) ** 5
    return y.value + key


def stream_spec(seed, data):
    out = bytearray()
    for byte in data:
        seed = (seed * 1103515245 + 12345) % 2**31
        out.append(byte ^ seed >> 16 & 255)
    return seed, bytes(out)


@kernel(spec=stream_spec)
def stream(seed: InOut[UInt[31]], data: InOut[Bytes]) -> None:
    for byte in data:
        seed.value = (seed.value * 1103515245 + 12345) % 2**31
        byte.value ^= seed.value >> 16 & 255


def two_parts_spec(first, second):
    total = 0
    for part in first, second:
        for i in range(0, len(part), 2):
            total = (total * 31 + int.from_bytes(part[i : i + 2], "little")) % 2**32
    return (total + len(first) - len(second)) % 2**32


@kernel(spec=two_parts_spec)
def two_parts(first: Bytes, second: Bytes) -> UInt[32]:
    total = Variable(UInt[32], 0)
    for part in first, second:
        for block in part.blocks(2):
            total.value = (total.value * 31 + block.to_int("little")) % 2**32
    return (total.value + first.length - second.length) % 2**32


@kernel(spec=lambda table, i: table[i])
def element_at(table: Array[G, 16], i: UInt[4]) -> G:
    return table[i]


@kernel(spec=lambda table, i: table[i])
def word_at(table: Array[UInt[32], 16], i: UInt[4]) -> UInt[32]:
    return table[i]


BOX = Bytes[16](bytes(pow(3, n, 17) % 16 for n in range(16)))


@kernel(spec=lambda x: BOX[x % 16] + 16 * BOX[x // 16])
def substitute(x: UInt[8]) -> UInt[8]:
    return (BOX[x & 15] | BOX[x >> 4] << 4) % 256


@kernel(spec=lambda a, b: (a - b) // 7 % 1000)
def signed_quotient(a: UInt[32], b: UInt[32]) -> UInt[10]:
    return (a - b) // 7 % 1000


@kernel(spec=lambda x: (x * 1024 + Q // 2) // Q % 1024)
def compress(x: UInt[12]) -> UInt[10]:
    return ((x << 10) + 1665) * 1290167 >> 32 & 1023


@kernel(spec=lambda x, e: pow(x, e, G.p))
def secret_power(x: G, e: UInt[12]) -> G:
    y = G(1)
    for i in reversed(range(12)):
        y = y * y
        y = select(e >> i & 1, if_true=y * x, if_false=y)
    return y


def sponge_spec(blocks):
    def stir(state):
        state[0] = (state[0] + state[1]) & WORD

    state = [1, 2]
    for block in blocks:
        state[0] ^= struct.unpack("<I", block)[0]
        stir(state)
        state = [state[1], rotated(state[0], 7)]
    return struct.pack(">2I", *state)


@kernel(spec=sponge_spec)
def sponge(blocks: Array[Bytes[4]]) -> Bytes[8]:
    a, b = Variable(UInt[32], 1), Variable(UInt[32], 2)
    for block in blocks:
        total = (a.value ^ block.to_int("little")) + b.value & WORD
        a.value, b.value = b.value, rotated(total, 7)
    return a.value.to_bytes(4, "big") + b.value.to_bytes(4, "big")


def long_sum_spec(a, b):
    carry = 0
    for i in range(len(a)):
        carry, a[i] = divmod(a[i] + b[i] + carry, 2**32)
    return carry, a


@kernel(spec=long_sum_spec)
def long_sum(a: InOut[Array[UInt[32], N]], b: Array[UInt[32], N]) -> UInt[1]:
    carry = Variable(UInt[1], 0)
    for i in repeat(a.length):
        carry.value, a[i] = divmod(a[i] + b[i] + carry.value, 2**32)
    return carry.value


def counter_mode_spec(first, data):
    data = bytearray(data)
    for i in range(0, len(data), 2):
        pad = ((first + i // 2) * 40503 % 2**16).to_bytes(2, "little")
        data[i : i + 2] = bytes(x ^ y for x, y in zip(data[i : i + 2], pad, strict=False))
    return data


@kernel(spec=counter_mode_spec)
def counter_mode(first: UInt[32], data: InOut[Bytes]) -> None:
    counter = Variable(UInt[32], first)
    for block in data.blocks(2):
        block.value ^= (counter.value * 40503 % 2**16).to_bytes(2, "little")
        counter.value = counter.value + 1 & WORD


@kernel(spec=lambda words: max(words, default=0))
def greatest(words: Array[UInt[32]]) -> UInt[32]:
    most = Variable(UInt[32], 0)
    for word in words:
        most.value = select(word > most.value, if_true=word, if_false=most.value)
    return most.value
