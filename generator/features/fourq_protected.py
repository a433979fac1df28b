"""FourQ, protected against side channels and faults."""

from generator.curves.fourq.protected import COLUMNS, ENTRIES, protected_kernels
from generator.features.fourq import ECDH_ANSWER, UNCOMPRESSED, endomorphisms
from generator.features.fourqlib import FOURQLIB
from generator.features.guard import GUARD
from generator.features.part import CACHED, EXTENDED, Offers, Part
from generator.features.schnorrq import SCHNORRQ, SCHNORRQ_ANSWER

WORK = ENTRIES * CACHED + 2 * EXTENDED + COLUMNS + 32  # bytes: ls_fourq_work

BLINDED = Part(
    needs=(UNCOMPRESSED, GUARD),
    kernels=lambda traits, _: endomorphisms(traits) + protected_kernels(traits),
    sources=("limbsmith_fourq_blinded.h", "limbsmith_fourq_blinded.c", "limbsmith_fourq_shares.c"),
    defines=lambda settings: {"LS_FOURQ_RANDOMIZE_TABLE": int(settings.randomize_table)},
)
EXCHANGE = Part(
    needs=(BLINDED,),
    sources=(
        "limbsmith_fourq_creation.h",
        "limbsmith_fourq_creation.c",
        "limbsmith_fourq_protected.c",
    ),
    interface="fourq_protected",
    stack=lambda _: WORK + 600,  # a draft of the key object, and what checks it
    self_test=("fourq_protected_self_test", ECDH_ANSWER),
)
SIGNING = Part(
    needs=(EXCHANGE, SCHNORRQ),
    sources=("limbsmith_schnorrq_protected.h", "limbsmith_schnorrq_protected.c"),
    interface="schnorrq_protected",
    stack=lambda _: WORK + 1200,  # those, four digests and the state of a hash
    self_test=("schnorrq_protected_self_test", SCHNORRQ_ANSWER),
)
SCA_SECURE = Part(needs=(SIGNING, FOURQLIB), sources=("limbsmith_fourqlib_protected.c",))
OFFERS: Offers = {
    ("fourq-protected",): EXCHANGE,
    ("fourq-protected", "schnorrq"): SIGNING,
    ("fourq-protected", "fourqlib-api"): SCA_SECURE,
}
