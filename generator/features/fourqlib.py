"""FourQlib's interface, for programs that were written against it."""

from limbsmith.generator.curves.fourq.plain import P
from limbsmith.generator.curves.group_order import comparison_kernel
from limbsmith.generator.features.fourq import ECDH
from limbsmith.generator.features.part import Offers, Part
from limbsmith.generator.features.schnorrq import SCHNORRQ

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
