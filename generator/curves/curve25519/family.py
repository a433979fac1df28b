"""Curve25519's entry in the registry."""

from limbsmith.generator.component import Family
from limbsmith.generator.curves.curve25519.features import plain, protected

CURVE25519 = Family(
    "curve25519",
    {
        ("x25519",): plain.X25519,
        ("ed25519",): plain.SIGNING,
        ("x25519", "ed25519"): plain.BOTH,
        ("x25519-protected",): protected.PROTECTED,
    },
    former_names={
        "x25519_is_astray": "x25519_is_inconsistent",
        "x25519_stir": "x25519_refresh_factor",
    },
)
