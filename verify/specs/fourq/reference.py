"""FourQ by the textbook: affine points, the group law, and double-and-add."""

from __future__ import annotations

from dataclasses import astuple, dataclass

from limbsmith.generator.curves.fourq import constants
from limbsmith.generator.curves.fourq.constants import Constant
from ..common.little_endian import number, octets

P = 2**127 - 1
N = constants.ORDER
COFACTOR = 392
# What φ and ψ multiply the subgroup by, and so what each of a scalar's four parts is worth.
LAMBDA_PHI = 0x6D9069DC876C883C18F03C13D737624874F0B5E4DAA9BCDF0E63CE8997864
LAMBDA_PSI = 0x18C475353519268C4C2510AB53B51ECB3688CA09EF0E885DC7F2B7CDFD2A88
EIGENVALUES = 1, LAMBDA_PHI, LAMBDA_PSI, LAMBDA_PHI * LAMBDA_PSI


@dataclass(slots=True, unsafe_hash=True)  # never changed, but a frozen one is slow to make
class Gaussian:
    """re + im·i modulo P, always reduced. In a specification, each half is a residue."""

    re: int
    im: int

    def __init__(self, re: int, im: int = 0) -> None:
        self.re, self.im = re % P, im % P

    def __add__(self, o: Gaussian) -> Gaussian:
        return Gaussian(self.re + o.re, self.im + o.im)

    def __sub__(self, o: Gaussian) -> Gaussian:
        return Gaussian(self.re - o.re, self.im - o.im)

    def __neg__(self) -> Gaussian:
        return Gaussian(-self.re, -self.im)

    def __mul__(self, o: Gaussian) -> Gaussian:
        return Gaussian(self.re * o.re - self.im * o.im, self.re * o.im + self.im * o.re)

    def __truediv__(self, o: Gaussian) -> Gaussian:
        """Division by zero gives zero, as it does in the kernels."""
        norm = (o * o.bar).re
        return self * o.bar * Gaussian(pow(norm, -1, P) if norm else 0)

    def __pow__(self, exponent: int) -> Gaussian:
        result = ONE
        for bit in f"{exponent:b}":
            result = result * result * (self if bit == "1" else ONE)
        return result

    @property
    def bar(self) -> Gaussian:
        return Gaussian(self.re, -self.im)

    @property
    def sign(self) -> int:
        return (self.re or self.im) >> 126

    def sqrt(self) -> Gaussian | None:
        """By Adj and Rodríguez-Henríquez, for p ≡ 3 modulo 4."""
        root, alpha = self ** ((P + 1) // 4), self ** ((P - 1) // 2)
        root *= Gaussian(0, 1) if alpha == -ONE else (ONE + alpha) ** ((P - 1) // 2)
        return root if root * root == self else None

    def to_bytes(self) -> bytes:
        return octets(self.re | self.im << 128)


def known(constant: Constant) -> Gaussian:
    return Gaussian(*astuple(constant))


Point = tuple[Gaussian, Gaussian]
ZERO, ONE, TWO = Gaussian(0), Gaussian(1), Gaussian(2)
D = known(constants.D)
NEUTRAL: Point = ZERO, ONE
G: Point = known(constants.BASE_X), known(constants.BASE_Y)


def on_curve(point: Point) -> bool:
    x, y = point
    return y * y - x * x == ONE + D * x * x * y * y


def add(p: Point, q: Point) -> Point:
    (x1, y1), (x2, y2) = p, q
    twist = D * x1 * x2 * y1 * y2
    return (x1 * y2 + y1 * x2) / (ONE + twist), (y1 * y2 + x1 * x2) / (ONE - twist)


def multiply(k: int, point: Point) -> Point:
    result = NEUTRAL
    for bit in f"{k:b}":
        result = add(result, result)
        if bit == "1":
            result = add(result, point)
    return result


def encode(point: Point) -> bytes:
    x, y = point
    return octets(y.re | y.im << 128 | x.sign << 255)


def encode64(point: Point) -> bytes:
    return point[0].to_bytes() + point[1].to_bytes()


def halves(data: bytes) -> list[int]:
    return [number(data[at : at + 16]) for at in range(0, len(data), 16)]


def decode(data: bytes) -> Point | None:
    """The point that either encoding gives these bytes, if there is one."""
    numbers = halves(data)
    if len(data) == 64:
        point = Gaussian(*numbers[:2]), Gaussian(*numbers[2:])
        return point if on_curve(point) and encode64(point) == data else None
    y = Gaussian(numbers[0], numbers[1] % 2**127)
    x = ((y * y - ONE) / (D * y * y + ONE)).sqrt()
    points = [(x, y), (-x, y)] if x else []
    return next((point for point in points if encode(point) == data), None)


def ecdh(secret: bytes, peer: bytes) -> bytes | None:
    point = decode(peer)
    shared = point and multiply(COFACTOR * number(secret), point)
    return shared[1].to_bytes() if shared and shared != NEUTRAL else None
