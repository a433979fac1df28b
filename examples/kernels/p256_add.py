"""The complete addition of two points on P-256, in projective coordinates.

The formulas are those of Renes, Costello and Batina, "Complete addition formulas for prime order
elliptic curves" (Eurocrypt 2016). They hold for all points of the curve: equal ones, opposite ones
and the neutral one, (0 : 1 : 0). limbsmith holds this field in Montgomery's form.

limbsmith generate --target cortex-m4 --kernels examples/kernels/p256_add.py --out p256
"""

from limbsmith.dsl import Field, Struct, kernel

F = Field("2^256 - 2^224 + 2^192 + 2^96 - 1", name="p256_fe")
A, B = -3, 0x5AC635D8_AA3A93E7_B3EBBD55_769886BC_651D06B0_CC53B0F6_3BCE3C3E_27D2604B


class Point(Struct):
    """The point (x/z, y/z) of the curve y² = x³ + A·x + B."""

    x: F
    y: F
    z: F


def addition_law(p, q):
    """The sum as three polynomials, for any A."""
    xx, yy, zz = p.x * q.x, p.y * q.y, p.z * q.z
    xy, xz, yz = p.x * q.y + q.x * p.y, p.x * q.z + q.x * p.z, p.y * q.z + q.y * p.z
    minus, plus = yy - A * xz - 3 * B * zz, yy + A * xz + 3 * B * zz
    u, v = A * xx + 3 * B * xz - A * A * zz, 3 * xx + A * zz
    return Point(xy * minus - yz * u, v * u + plus * minus, yz * plus + xy * v)


@kernel(spec=addition_law)
def p256_add(p: Point, q: Point) -> Point:
    """The sum of any two points of the curve."""
    xx, yy, zz = p.x * q.x, p.y * q.y, p.z * q.z
    xy = (p.x + p.y) * (q.x + q.y) - xx - yy
    xz = (p.x + p.z) * (q.x + q.z) - xx - zz
    yz = (p.y + p.z) * (q.y + q.z) - yy - zz
    w = 3 * (xz - B * zz)
    minus, plus = yy + w, yy - w
    u, v = 3 * (B * xz - xx - 3 * zz), 3 * (xx - zz)
    return Point(x=xy * minus - yz * u, y=v * u + plus * minus, z=yz * plus + xy * v)
