"""FourQ's points and their multiples, and key exchange."""

from limbsmith.generator.component import Component
from limbsmith.generator.curves.fixed_base import comb_recoding_kernel, odd_residue_kernel
from limbsmith.generator.curves.fourq import scalars
from limbsmith.generator.curves.fourq.constants import COFACTOR, ORDER
from limbsmith.generator.curves.fourq.encoding import (
    COMPRESSED_KERNELS,
    UNCOMPRESSED_KERNELS,
    parts_differ,
)
from limbsmith.generator.curves.fourq.layout import FOURQ
from limbsmith.generator.curves.fourq.method import method_of
from limbsmith.generator.curves.fourq.points import (
    ENDOMORPHISM_KERNELS,
    FIELD_KERNELS,
    POINT_KERNELS,
)
from limbsmith.generator.curves.lookups import comb_lookup_kernel, lookup_kernel
from limbsmith.generator.dsl.fitting import widest_size
from limbsmith.generator.dsl.signature import Kernel
from limbsmith.generator.settings import Settings

ECDH_ANSWER = "e930699d71894df4e70dad7d9379cd075ecfd7b8e2965286d660969de4814c50"
EXTENDED, CACHED = widest_size(FOURQ.extended), widest_size(FOURQ.cached)
_OVER_COFACTOR = pow(COFACTOR, -1, ORDER).to_bytes(32, "little")
# Two components may list one kernel: a library holds it once.
ENDOMORPHISMS = [*ENDOMORPHISM_KERNELS, scalars.decompose, scalars.recode]


def _variable_base(settings: Settings) -> list[Kernel]:
    method = method_of(settings)
    recoding = [scalars.window_recoding_kernel(method.window)] if method.window else ENDOMORPHISMS
    return [*recoding, lookup_kernel(FOURQ, method.entries, method.lookup)]


def _fixed_base(settings: Settings) -> list[Kernel]:
    comb = method_of(settings).comb
    return [comb_recoding_kernel(FOURQ, comb), comb_lookup_kernel(FOURQ, comb, settings.lookup)]


_POINTS = [*FIELD_KERNELS, *POINT_KERNELS, *COMPRESSED_KERNELS, odd_residue_kernel(FOURQ)]
POINTS = Component(kernels=lambda _: _POINTS, runtime=("fourq_point",))
UNCOMPRESSED = Component(needs=(POINTS,), kernels=lambda _: UNCOMPRESSED_KERNELS)
VARIABLE_BASE = Component(
    needs=(POINTS, UNCOMPRESSED),
    kernels=_variable_base,
    runtime=("fourq_multiply",),
    defines=lambda settings: {
        "LS_FOURQ_WINDOW": method_of(settings).window or 0,
        "LS_FOURQ_ENTRIES": method_of(settings).entries,
        "LS_FOURQ_DIGITS": method_of(settings).digits,
        "LS_FOURQ_PUT_OVER_392(to)": ", ".join(f"*to++ = {byte}" for byte in _OVER_COFACTOR),
    },
    stack=lambda settings: (method_of(settings).entries + 1) * CACHED + EXTENDED,
)
FIXED_BASE = Component(
    needs=(POINTS,),
    kernels=_fixed_base,
    runtime=("comb", "fourq_comb"),
    defines=lambda settings: method_of(settings).comb.defines("fourq"),
)
ECDH = Component(
    needs=(VARIABLE_BASE, FIXED_BASE),
    kernels=lambda _: [parts_differ],
    runtime=("fourq",),
    interface="fourq",
    self_test=("fourq_self_test", ECDH_ANSWER),
)
