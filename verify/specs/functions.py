"""For each feature: its public functions, their checks, and its kernels' oracle."""

from limbsmith.verify.specs.common import exchanges, signatures, signing, streaming, verdicts
from limbsmith.verify.specs.common import self_test as common
from limbsmith.verify.specs.curve25519 import functions as curve25519
from limbsmith.verify.specs.curve25519 import protected as x25519_protected
from limbsmith.verify.specs.fourq import ecdh as fourq
from limbsmith.verify.specs.fourq import fourqlib, schnorrq, schnorrq_protected
from limbsmith.verify.specs.fourq import protected as fourq_protected
from limbsmith.verify.specs.function import Operation, Protocol

_MODULES = (
    fourq,
    schnorrq,
    fourq_protected,
    schnorrq_protected,
    curve25519,
    x25519_protected,
    signatures,
    exchanges,
    signing,
    streaming,
    verdicts,
    fourqlib,
    common,
)
PROTOCOLS: list[Protocol] = [protocol for module in _MODULES for protocol in module.PROTOCOLS]
OPERATIONS = {name: x for protocol in PROTOCOLS for name, x in protocol.operations.items()}
# Every public function of the curves, by its name without the prefix. Those of a bare field are
# kernels, which declare themselves.
FUNCTIONS: dict[str, Operation] = OPERATIONS | {
    name: x for each in PROTOCOLS for name, x in each.functions.items()
}
