"""X25519 and Ed25519 on plain integers, with constants of their own, as the RFCs define them."""

from hashlib import sha512

from ..common.little_endian import number, octets

P = 2**255 - 19
A = 486662
BASE_U = octets(9)
ROOT_OF_MINUS_ONE = pow(2, (P - 1) // 4, P)


def divide(x: int, y: int) -> int:
    """x/y, or 0 if y is 0."""
    return x * pow(y, -1, P) % P if y % P else 0


def clamp(k: bytes) -> int:
    return number(k) % 2**254 // 8 * 8 + 2**254


def x_double(x: int, z: int) -> tuple[int, int]:
    return (x * x - z * z) ** 2 % P, 4 * x * z * (x * x + A * x * z + z * z) % P


def x_add(x1: int, z1: int, x2: int, z2: int, difference: int) -> tuple[int, int]:
    return 4 * (x1 * x2 - z1 * z2) ** 2 % P, 4 * difference * (x1 * z2 - z1 * x2) ** 2 % P


def x_multiply(k: int, u: int) -> int:
    low, high = (1, 0), (u, 1)
    for bit in f"{k:b}":
        total = x_add(*low, *high, u)
        low, high = (total, x_double(*high)) if bit == "1" else (x_double(*low), total)
    return divide(*low)


def x25519(k: bytes, u: bytes = BASE_U) -> bytes:
    return octets(x_multiply(clamp(k), number(u) % 2**255))


ORDER = 2**252 + 0x14DEF9DEA2F79CD65812631A5CF5D3ED
D = divide(-121665, 121666)
Point = tuple[int, int]
NEUTRAL: Point = (0, 1)


def add(p: Point, q: Point) -> Point:
    (x1, y1), (x2, y2) = p, q
    twist = D * x1 * x2 * y1 * y2
    return divide(x1 * y2 + y1 * x2, 1 + twist), divide(y1 * y2 + x1 * x2, 1 - twist)


def multiply(k: int, p: Point) -> Point:
    total = NEUTRAL
    for bit in f"{k:b}":
        total = add(total, total)
        total = add(total, p) if bit == "1" else total
    return total


def encode(p: Point) -> bytes:
    return octets(p[1] | p[0] % 2 << 255)


def decode(encoded: bytes) -> Point | None:
    sign, y = divmod(number(encoded), 1 << 255)
    xx = divide(y * y - 1, D * y * y + 1)
    root = pow(xx, (P + 3) // 8, P)
    turned = root * ROOT_OF_MINUS_ONE % P
    roots = (x for x in (root, -root % P, turned, -turned % P) if x * x % P == xx)
    return next(((x, y) for x in roots if x % 2 == sign and y < P), None)


BASE = decode(octets(divide(4, 5))) or NEUTRAL
OF_ORDER_8 = (
    decode(octets(0x5FC536D880238B13933C6D305ACDFD5F098EFF289F4C345B027B2C28F95E826)) or BASE
)
SMALL_ORDER = [multiply(k, OF_ORDER_8) for k in range(8)]
# Encodings that are refused: y = p + 1, x = −0 twice, and a y that has no x.
NOT_POINTS = (P + 1, 1 + 2**255, P - 1 + 2**255, 2)


def hashed(*pieces: bytes) -> int:
    return number(sha512(b"".join(pieces)).digest()) % ORDER


def public_key(seed: bytes) -> bytes:
    return encode(multiply(clamp(sha512(seed).digest()[:32]), BASE))


def sign(seed: bytes, message: bytes) -> bytes:
    digest = sha512(seed).digest()
    nonce = hashed(digest[32:], message)
    commitment = encode(multiply(nonce, BASE))
    challenge = hashed(commitment, public_key(seed), message)
    return commitment + octets((nonce + challenge * clamp(digest[:32])) % ORDER)


def verify(signature: bytes, pk: bytes, message: bytes) -> bool:
    r, a, s = decode(signature[:32]), decode(pk), number(signature[32:])
    if len(signature) != 64 or not r or not a or s >= ORDER or multiply(8, a) == NEUTRAL:
        return False
    return multiply(s, BASE) == add(r, multiply(hashed(signature[:32], pk, message), a))
