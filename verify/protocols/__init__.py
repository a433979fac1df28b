"""For each feature: its public functions, their checks, and its kernels' oracle."""

from limbsmith.verify.protocol import Operation, Protocol
from limbsmith.verify.protocols import (
    common,
    curve25519,
    exchanges,
    fourq,
    fourq_protected,
    fourqlib,
    schnorrq,
    schnorrq_protected,
    signatures,
    signing,
    streaming,
    verdicts,
    x25519_protected,
)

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
