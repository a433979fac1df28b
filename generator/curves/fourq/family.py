"""FourQ's entry in the registry."""

from limbsmith.generator.component import Family
from limbsmith.generator.curves.fourq.features import ecdh, fourqlib, protected, schnorrq
from limbsmith.generator.curves.fourq.method import FourQOptions

FOURQ = Family(
    "fourq",
    {
        ("fourq-ecdh",): ecdh.ECDH,
        ("schnorrq",): schnorrq.SCHNORRQ,
        ("fourq-protected",): protected.EXCHANGE,
        ("fourq-protected", "schnorrq"): protected.SIGNING,
        ("fourq-protected", "fourqlib-api"): fourqlib.SCA_SECURE,
        ("fourqlib-api",): fourqlib.FOURQLIB,
    },
    FourQOptions,
    profiles={"small": {"endomorphisms": False}},
    tradeoffs={"endomorphisms": (True, False)},
)
