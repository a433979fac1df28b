"""The kernels that a sum of two public multiples needs, beyond those of points."""

from functools import partial

from limbsmith.generator.curves.edwards import Cached
from limbsmith.generator.curves.edwards_curve import neutral_kernel
from limbsmith.generator.curves.fixed_base import odd_multiples
from limbsmith.generator.curves.fourq import endomorphisms as maps
from limbsmith.generator.curves.fourq.constants import Constant
from limbsmith.generator.curves.fourq.layout import FOURQ
from limbsmith.generator.curves.fourq.method import Method
from limbsmith.generator.curves.fourq.points import ENDOMORPHISM_KERNELS, is_zero
from limbsmith.generator.curves.fourq.scalars import decompose, remove_offset
from limbsmith.generator.curves.lookups import public_lookup_kernels
from limbsmith.generator.dsl.signature import Kernel


def _lane_multiples(count: int, endomorphisms: bool) -> list[Cached[Constant]]:
    """G, 3G and so on, and then with the endomorphisms the same of φ(G), ψ(G) and ψ(φ(G))."""
    points, c = [FOURQ.base], maps.CONSTANTS
    for image in (maps.phi_hat, maps.psi_hat) if endomorphisms else ():
        points += [maps.tau_dual(image(maps.tau(point, c), c), c) for point in points]
    return [multiple for point in points for multiple in odd_multiples(FOURQ, point, count)]


def double_base_kernels(method: Method) -> list[Kernel]:
    table = partial(_lane_multiples, method.base_multiples, not method.window)
    lookups = public_lookup_kernels(FOURQ, method.base_multiples * method.lanes, table)
    kernels = [neutral_kernel(FOURQ), is_zero, *lookups]
    return kernels if method.window else [*ENDOMORPHISM_KERNELS, decompose, remove_offset, *kernels]
