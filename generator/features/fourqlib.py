"""FourQlib's interface, for programs that were written against it."""

from generator.curves.fourq.plain import P
from generator.curves.group_order import comparison_kernel
from generator.features.fourq import ECDH
from generator.features.part import Offers, Part
from generator.features.schnorrq import SCHNORRQ

FOURQLIB = Part(
    needs=(ECDH, SCHNORRQ),
    kernels=lambda *_: [comparison_kernel("fourq_part_is_reduced", 16, P, "p")],
    sources=(
        "FourQ.h",
        "FourQ_params.h",
        "limbsmith_fourqlib.h",
        "limbsmith_fourqlib.c",
        "limbsmith_fourqlib_messages.c",
    ),
    headers=("FourQ_api.h",),
)
OFFERS: Offers = {("fourqlib-api",): FOURQLIB}
