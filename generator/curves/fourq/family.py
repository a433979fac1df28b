"""FourQ's entry in the registry."""

from limbsmith.generator.component import Family
from limbsmith.generator.curves.fourq.features import ecdh, fourqlib, protected, schnorrq
from limbsmith.generator.curves.fourq.method import FourQOptions

FOURQ = Family(
    "fourq",
    ecdh.OFFERS | schnorrq.OFFERS | protected.OFFERS | fourqlib.OFFERS,
    FourQOptions,
    profiles={"small": {"endomorphisms": False}},
    tradeoffs={"endomorphisms": (True, False)},
)
