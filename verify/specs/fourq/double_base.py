"""Tests of the kernels that a sum of two public multiples needs."""

from limbsmith.generator.curves.fourq.constants import OFFSET
from limbsmith.generator.curves.fourq.method import Method
from limbsmith.verify.specs.common.kernel_tests import Test, signed
from limbsmith.verify.specs.fourq.kernel_tests import Coordinates, base_multiple, pairs
from limbsmith.verify.specs.fourq.reference import ONE, ZERO, N

# What φ and ψ multiply the subgroup by.
LAMBDA_PHI = 0x6D9069DC876C883C18F03C13D737624874F0B5E4DAA9BCDF0E63CE8997864
LAMBDA_PSI = 0x18C475353519268C4C2510AB53B51ECB3688CA09EF0E885DC7F2B7CDFD2A88


def _odd_multiple(lane: int, index: int) -> Coordinates:
    factor = LAMBDA_PHI ** (lane & 1) * LAMBDA_PSI ** (lane >> 1) * (2 * index + 1)
    return base_multiple(factor % N)


def double_base_tests(method: Method) -> dict[str, Test]:
    return {
        "fourq_is_zero": lambda r, a: r == [pairs(a) == [ZERO]],
        "fourq_neutral": lambda r: pairs(r) == [ZERO, ONE, ONE, ZERO, ZERO],
        "fourq_remove_offset": lambda r, parts: (
            r == [(x - c) % 2**64 for x, c in zip(parts, OFFSET, strict=True)]
        ),
        "fourq_signed": lambda r, q, d: pairs(r) == signed(pairs(q), d[0]),
        "fourq_base_multiple": lambda r, d: (
            pairs(r) == signed(_odd_multiple(*divmod(d[0] >> 1, method.base_multiples)), d[0])
        ),
    }
