"""FourQ, protected against side channels and faults."""

from limbsmith.generator.component import Component
from limbsmith.generator.curves.fourq.features.ecdh import (
    CACHED,
    ECDH_ANSWER,
    ENDOMORPHISMS,
    EXTENDED,
    UNCOMPRESSED,
)
from limbsmith.generator.curves.fourq.features.schnorrq import SCHNORRQ, SCHNORRQ_ANSWER
from limbsmith.generator.curves.fourq.method import FourQOptions
from limbsmith.generator.curves.fourq.protected import COLUMNS, ENTRIES, PROTECTED_KERNELS
from limbsmith.generator.gates import Gate
from limbsmith.generator.primitives.guards import GUARD

WORK = ENTRIES * CACHED + 2 * EXTENDED + COLUMNS + 200  # bytes: ls_fourq_work

BLINDED = Component(
    needs=(UNCOMPRESSED, GUARD),
    kernels=lambda _: ENDOMORPHISMS + PROTECTED_KERNELS,
    runtime=("fourq_blinded", "fourq_shares"),
    defines=lambda settings: {
        "LS_FOURQ_RANDOMIZE_TABLE": int(FourQOptions.of(settings).randomize_table),
        "LS_FOURQ_COLUMNS": COLUMNS,
        "LS_FOURQ_BLINDED_ENTRIES": ENTRIES,
    },
)
EXCHANGE = Component(
    needs=(BLINDED,),
    gates=tuple(Gate(f"ls_fourq_protected_{name}", 5) for name in ("init", "ecdh", "ecdh64")),
    runtime=("fourq_creation", "fourq_protected"),
    interface="fourq_protected",
    stack=lambda _: WORK + 600,  # a draft of the key object, and what checks it
    self_test=("fourq_protected_self_test", ECDH_ANSWER),
    widest_call=5,
)
SIGNING = Component(
    needs=(EXCHANGE, SCHNORRQ),
    gates=(Gate("ls_schnorrq_protected_keypair", 5), Gate("ls_schnorrq_protected_sign", 6)),
    runtime=("schnorrq_protected",),
    interface="schnorrq_protected",
    stack=lambda _: WORK + 1200,  # those, four digests and the state of a hash
    self_test=("schnorrq_protected_self_test", SCHNORRQ_ANSWER),
    widest_call=6,
)
