"""FourQ's points and their multiples, and key exchange."""

from dataclasses import replace

from limbsmith.generator.component import Component, Offers
from limbsmith.generator.curves.fixed_base import comb_recoding_kernel, odd_residue_kernel
from limbsmith.generator.curves.fourq import scalars
from limbsmith.generator.curves.fourq.constants import COFACTOR, ORDER
from limbsmith.generator.curves.fourq.encoding import (
    compressed_kernels,
    parts_differ_kernel,
    uncompressed_kernels,
)
from limbsmith.generator.curves.fourq.layout import FOURQ, Layout
from limbsmith.generator.curves.fourq.method import method_of
from limbsmith.generator.curves.fourq.plain import PRIME
from limbsmith.generator.curves.fourq.points import endomorphism_kernels, fp2_kernels, point_kernels
from limbsmith.generator.curves.lookups import comb_lookup_kernel, lookup_kernel
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Kernel
from limbsmith.generator.fields.kernels import arithmetic_kernels
from limbsmith.generator.settings import Settings

ECDH_ANSWER = "e930699d71894df4e70dad7d9379cd075ecfd7b8e2965286d660969de4814c50"
EXTENDED, CACHED = Layout(Traits(32)).extended.size, Layout(Traits(32)).cached.size
_OVER_COFACTOR = pow(COFACTOR, -1, ORDER).to_bytes(32, "little")


def _points(traits: Traits, settings: Settings) -> list[Kernel]:
    shapes = Layout(traits)
    field = arithmetic_kernels(PRIME, traits, "fp") + fp2_kernels(shapes)
    return [
        *(replace(kernel, private=True) for kernel in field),
        *point_kernels(shapes),
        *compressed_kernels(shapes),
        odd_residue_kernel(FOURQ),
    ]


def endomorphisms(traits: Traits) -> list[Kernel]:
    """Two components may list one kernel: a library holds it once."""
    return endomorphism_kernels(Layout(traits)) + scalars.decomposition_kernels()


def _variable_base(traits: Traits, settings: Settings) -> list[Kernel]:
    method = method_of(settings)
    window = method.window
    return [
        *([scalars.window_recoding_kernel(window)] if window else endomorphisms(traits)),
        lookup_kernel(Layout(traits), method.entries, method.lookup),
    ]


def _fixed_base(traits: Traits, settings: Settings) -> list[Kernel]:
    comb = method_of(settings).comb
    return [
        comb_recoding_kernel(FOURQ, comb),
        comb_lookup_kernel(Layout(traits), comb, settings.lookup),
    ]


POINTS = Component(kernels=_points, runtime=("fourq_point",))
UNCOMPRESSED = Component(
    needs=(POINTS,), kernels=lambda traits, _: uncompressed_kernels(Layout(traits))
)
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
    kernels=lambda *_: [parts_differ_kernel()],
    runtime=("fourq",),
    interface="fourq",
    self_test=("fourq_self_test", ECDH_ANSWER),
)
OFFERS: Offers = {("fourq-ecdh",): ECDH}
