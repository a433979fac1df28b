"""SchnorrQ signatures."""

from limbsmith.generator.component import Component
from limbsmith.generator.curves.fourq.constants import ORDER
from limbsmith.generator.curves.fourq.double_base import double_base_kernels
from limbsmith.generator.curves.fourq.features.ecdh import CACHED, EXTENDED, FIXED_BASE, POINTS
from limbsmith.generator.curves.fourq.layout import SCALARS
from limbsmith.generator.curves.fourq.method import method_of
from limbsmith.generator.curves.signatures import SIGNATURES, hardened_gates
from limbsmith.generator.dsl.signature import Kernel
from limbsmith.generator.settings import Settings

SCHNORRQ_ANSWER = "7741e2b6e4ac39ab9303dce68c97187f21622c5c657694d5d4d647b84c1e2300"


def _kernels(settings: Settings) -> list[Kernel]:
    return [
        *double_base_kernels(method_of(settings)),
        *SCALARS.kernels,
        SCALARS.scaling("negate", "−a", ORDER - 1),
        SCALARS.scaling("over_56", "a/56", pow(56, -1, ORDER)),
    ]


SCHNORRQ = Component(
    needs=(POINTS, FIXED_BASE, SIGNATURES),
    kernels=_kernels,
    gates=hardened_gates("schnorrq"),
    runtime=(
        "schnorrq",
        "schnorrq_sign",
        "schnorrq_verify",
        "schnorrq_hardened",
        "fourq_double_base",
    ),
    interface="schnorrq",
    defines=lambda settings: {
        "LS_FOURQ_LANES": method_of(settings).lanes,
        "LS_FOURQ_BASE_MULTIPLES": method_of(settings).base_multiples,
    },
    stack=lambda settings: (max(method_of(settings).lanes, 2) + 2) * CACHED + EXTENDED,
    self_test=("schnorrq_self_test", SCHNORRQ_ANSWER),
)
