"""What signature schemes share: key objects, streaming, signed digits and the hardened check."""

from limbsmith.generator.component import Component
from limbsmith.generator.curves.group_order import scalar_product
from limbsmith.generator.gates import Gate
from limbsmith.generator.primitives.key_objects import KEY_OBJECTS
from limbsmith.generator.primitives.sha512 import SHA512
from limbsmith.generator.primitives.verdicts import GATE, tally_add, tally_start

SIGNATURES = Component(
    needs=(SHA512, KEY_OBJECTS, GATE),
    kernels=lambda _: [scalar_product, tally_start, tally_add],
    runtime=("signatures", "naf", "interleave", "verifying", "hardened"),
    interface="signatures",
    widest_call=5,
)


def hardened_gates(stem: str) -> tuple[Gate, ...]:
    return Gate(f"ls_{stem}_verify_hardened", 4), Gate(f"ls_{stem}_verify_final_hardened", 2)
