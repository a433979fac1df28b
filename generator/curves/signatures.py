"""What signature schemes share: SHA-512, key objects, streaming, and signed digits."""

from limbsmith.generator.component import Component
from limbsmith.generator.curves.group_order import product_kernel
from limbsmith.generator.gates import Gate
from limbsmith.generator.primitives.components import GATE
from limbsmith.generator.primitives.key_objects import key_object_kernels
from limbsmith.generator.primitives.sha512 import sha512_kernels
from limbsmith.generator.primitives.verdicts import tally_kernels
from limbsmith.generator.primitives.wiping import copy_kernel

SIGNING_KEY_SIZE = 102

COPYING = Component(kernels=lambda *_: [copy_kernel()], sources=("limbsmith_copy.c",))
SCALAR_PRODUCT = Component(kernels=lambda *_: [product_kernel()])
SHA512 = Component(
    needs=(COPYING,),
    kernels=lambda *_: sha512_kernels(),
    sources=("limbsmith_overlap.h", "limbsmith_sha512.c"),
    interface="sha512",
)
SIGNATURES = Component(
    needs=(SHA512, SCALAR_PRODUCT, GATE),
    kernels=lambda *_: key_object_kernels("signing_key", SIGNING_KEY_SIZE) + tally_kernels(),
    sources=(
        "limbsmith_signatures.h",
        "limbsmith_signatures.c",
        "limbsmith_naf.c",
        "limbsmith_verifying.h",
        "limbsmith_hardened.h",
    ),
    interface="signatures",
)


def hardened_gates(stem: str) -> tuple[Gate, ...]:
    return Gate(f"ls_{stem}_verify_hardened", 4), Gate(f"ls_{stem}_verify_final_hardened", 2)
