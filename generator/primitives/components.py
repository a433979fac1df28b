"""What the protected forms of both curves, and the hardened signature checks, are built on."""

from limbsmith.generator.component import Component
from limbsmith.generator.gates import ARGUMENTS
from limbsmith.generator.primitives.guards import guard_kernels
from limbsmith.generator.primitives.verdicts import refusal_kernel

GATE = Component(
    kernels=lambda *_: [refusal_kernel()],
    sources=("limbsmith_gate.h", "limbsmith_gate.c"),
    defines=lambda _: {"LS_GATE_ARGUMENTS": ARGUMENTS},
)
GUARD = Component(
    needs=(GATE,),
    kernels=lambda *_: guard_kernels(),
    sources=(
        "limbsmith_overlap.h",
        "limbsmith_guard.h",
        "limbsmith_guard.c",
        "limbsmith_ports.h",
        "limbsmith_ports.c",
        "limbsmith_job.h",
        "limbsmith_job.c",
    ),
)
