"""X25519, protected against side channels and faults."""

from limbsmith.generator.component import Component
from limbsmith.generator.curves.curve25519.features.plain import X25519_ANSWER, X_LINE
from limbsmith.generator.curves.curve25519.protected_ladder import (
    LADDER,
    PAIR,
    PROTECTED_LADDER_KERNELS,
)
from limbsmith.generator.curves.curve25519.static_key import STATIC_KEY_KERNELS, WHOLE
from limbsmith.generator.dsl.signature import struct
from limbsmith.generator.gates import Gate
from limbsmith.generator.primitives.guards import GUARD

# The ladder's kernels take all of this but the y of u.
CHECKED_LADDER = struct(LADDER.c_type, pair=PAIR, u=WHOLE)
PROTECTED = Component(
    needs=(X_LINE, GUARD),
    kernels=lambda _: PROTECTED_LADDER_KERNELS + STATIC_KEY_KERNELS,
    gates=(
        Gate("ls_x25519_ephemeral_public_key", 4),
        *(Gate(f"ls_x25519_{name}", 5) for name in ("ephemeral", "static_init", "static")),
    ),
    runtime=(
        "x25519_protected",
        "x25519_ladder",
        "x25519_ephemeral",
        "x25519_static",
        "x25519_static_init",
    ),
    structs=(CHECKED_LADDER,),
    interface="x25519_protected",
    stack=lambda _: 1000,  # ls_static_state
    self_test=("x25519_protected_self_test", X25519_ANSWER),
    widest_call=5,
)
