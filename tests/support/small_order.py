"""FourQ's points of small order."""

from functools import cache

from limbsmith.verify.specs.fourq.reference import (
    COFACTOR,
    NEUTRAL,
    Gaussian,
    N,
    add,
    decode,
    multiply,
)


@cache
def small_order_points():
    """All 392, as the sums of the small-order parts of some points."""
    group, y = [NEUTRAL], 1
    while len(group) < COFACTOR:
        y += 1
        if point := decode(Gaussian(y, 1).to_bytes()):
            step = multiple = multiply(N, point)
            subgroup = list(group)
            while multiple not in subgroup:
                group += [add(multiple, member) for member in subgroup]
                multiple = add(multiple, step)
    return group
