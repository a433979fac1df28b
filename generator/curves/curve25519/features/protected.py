"""X25519, protected against side channels and faults."""

from limbsmith.generator.component import Component, Offers
from limbsmith.generator.curves.curve25519.features.plain import X25519_ANSWER, X_LINE
from limbsmith.generator.curves.curve25519.field import element_shape
from limbsmith.generator.curves.curve25519.ladder import xz_shape
from limbsmith.generator.curves.curve25519.protected_ladder import (
    pair_shape,
    protected_ladder_kernels,
)
from limbsmith.generator.curves.curve25519.static_key import static_key_kernels
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Shape, struct
from limbsmith.generator.gates import Gate
from limbsmith.generator.primitives.guards import GUARD


def _structs(traits: Traits) -> list[Shape]:
    """The ladder's kernels take all of this but the y of u."""
    whole = struct("ls_x25519_whole", xz=xz_shape(traits), y=element_shape(traits))
    return [struct("ls_x25519_checked_ladder", pair=pair_shape(traits), u=whole)]


PROTECTED = Component(
    needs=(X_LINE, GUARD),
    kernels=lambda traits, _: protected_ladder_kernels(traits) + static_key_kernels(traits),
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
    structs=_structs,
    interface="x25519_protected",
    stack=lambda _: 1000,  # ls_static_state
    self_test=("x25519_protected_self_test", X25519_ANSWER),
    widest_call=5,
)
OFFERS: Offers = {("x25519-protected",): PROTECTED}
