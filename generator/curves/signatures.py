"""What signature schemes share: key objects, streaming, signed digits and the hardened check."""

from ..component import Component
from ..gates import Gate
from ..primitives.key_objects import KEY_OBJECTS
from ..primitives.sha512 import SHA512
from ..primitives.verdicts import GATE, tally_add, tally_start
from .group_order import scalar_product

SIGNATURES = Component(
    needs=(SHA512, KEY_OBJECTS, GATE),
    kernels=lambda _: [scalar_product, tally_start, tally_add],
    runtime=("signatures", "naf", "interleave", "verifying", "hardened"),
    interface="signatures",
    widest_call=5,
)


def hardened_gates(stem: str) -> tuple[Gate, ...]:
    return Gate(f"ls_{stem}_verify_hardened", 4), Gate(f"ls_{stem}_verify_final_hardened", 2)
