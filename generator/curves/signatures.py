"""What signature schemes share: streaming, signed digits, the hardened check and key objects."""

from collections.abc import Callable, Sequence
from typing import Any

from ..component import Component
from ..dsl.signature import Kernel
from ..gates import Gate
from ..primitives.key_objects import KEY_OBJECTS
from ..primitives.sha512 import SHA512
from ..primitives.verdicts import TALLY
from .edwards import Cached
from .edwards_curve import Curve, affine_addition_kernel, base_kernel, neutral_kernel
from .group_order import scalar_product
from .lookups import public_lookup_kernels

VERIFIERS = Component(
    needs=(SHA512, TALLY),
    runtime=("signatures", "naf", "interleave", "shamir", "verifying", "hardened"),
    interface="signatures",
    widest_call=5,
)
SIGNERS = Component(
    needs=(KEY_OBJECTS,),
    kernels=lambda _: [scalar_product],
    runtime=("signing_key",),
    interface="signing_key",
)


def public_sum_kernels(
    curve: Curve, entries: int, table: Callable[[], Sequence[Cached[Any]]]
) -> list[Kernel]:
    """What a sum of two public multiples needs, beyond the group's kernels.

    With a table of the base point's multiples the C uses signed digits. With no entries it goes bit
    by bit, which takes far less code.
    """
    if not entries:
        return [neutral_kernel(curve), base_kernel(curve)]
    lookups = public_lookup_kernels(curve, entries, table)
    return [neutral_kernel(curve), affine_addition_kernel(curve), *lookups]


def hardened_gates(stem: str) -> tuple[Gate, ...]:
    return (
        Gate(f"ls_{stem}_verify_hardened", 4, wide=True),
        Gate(f"ls_{stem}_verify_final_hardened", 2, wide=True),
    )
