"""The kernels that a sum of two public multiples needs, beyond those of points."""

from functools import partial

from limbsmith.generator.curves.edwards import Cached
from limbsmith.generator.curves.edwards_curve import neutral_kernel
from limbsmith.generator.curves.fixed_base import odd_multiples
from limbsmith.generator.curves.fourq.constants import BASIS, OFFSET
from limbsmith.generator.curves.fourq.endomorphisms import (
    CONSTANTS,
    phi_hat,
    psi_hat,
    tau,
    tau_dual,
)
from limbsmith.generator.curves.fourq.layout import FOURQ, Layout
from limbsmith.generator.curves.fourq.method import Method
from limbsmith.generator.curves.fourq.plain import Constant
from limbsmith.generator.curves.fourq.points import zero_test_kernel
from limbsmith.generator.curves.fourq.scalars import DECOMPOSE, PARTS
from limbsmith.generator.curves.lookups import public_lookup_kernels
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.signature import Input, Kernel, Output


def _remove_offset(b: Builder, r: Ref, parts: Ref) -> None:
    """What is left is a sum of the basis vectors times numbers between −1/2 and 3/2."""
    if any(3 * sum(map(abs, column)) >> 64 for column in zip(*BASIS, strict=True)):
        b.fail("a part may not fit 64 bits with its sign")
    for place, part, offset in zip(r.split(), parts.split(), OFFSET, strict=True):
        place.store(part.load().wrapping_minus(offset, 64 // b.bits)[0])


def signed_decomposition_kernels() -> list[Kernel]:
    parameters = (Output("r", PARTS, ("parts",)), Input("parts", PARTS, secret=False))
    summary = "r = parts of the same scalar in two's complement, which are some two bits shorter"
    return [DECOMPOSE, Kernel("fourq_remove_offset", summary, parameters, _remove_offset)]


def _lane_multiples(count: int, endomorphisms: bool) -> list[Cached[Constant]]:
    """G, 3G and so on, and then with the endomorphisms the same of φ(G), ψ(G) and ψ(φ(G))."""
    points, c = [FOURQ.base], CONSTANTS.__getitem__
    for image in (phi_hat, psi_hat) if endomorphisms else ():
        points += [tau_dual(image(tau(point, c), c), c) for point in points]
    return [multiple for point in points for multiple in odd_multiples(FOURQ, point, count)]


def double_base_kernels(shapes: Layout, method: Method) -> list[Kernel]:
    table = partial(_lane_multiples, method.base_multiples, not method.window)
    return [
        neutral_kernel(shapes),
        zero_test_kernel(shapes),
        *public_lookup_kernels(shapes, method.base_multiples * method.lanes, table),
    ]
