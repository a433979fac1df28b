"""FourQlib's interface, for programs that were written against it."""

from limbsmith.generator.component import Component, Offers
from limbsmith.generator.curves.fourq.features.ecdh import ECDH
from limbsmith.generator.curves.fourq.features.schnorrq import SCHNORRQ
from limbsmith.generator.curves.fourq.plain import P
from limbsmith.generator.curves.group_order import comparison_kernel

FOURQLIB = Component(
    needs=(ECDH, SCHNORRQ),
    kernels=lambda _: [comparison_kernel("fourq_part_is_reduced", 16, P, "p")],
    runtime=("fourqlib", "fourqlib_messages"),
    headers=("FourQ.h", "FourQ_api.h", "FourQ_params.h"),
    widest_call=8,  # crypto_sha512 compares lengths of 64 bits
)
OFFERS: Offers = {("fourqlib-api",): FOURQLIB}
