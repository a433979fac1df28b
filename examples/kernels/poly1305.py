"""Poly1305, the one-time authenticator of RFC 8439.

limbsmith generate --target cortex-m4 --kernels examples/kernels/poly1305.py --out poly1305
"""

from limbsmith.dsl import Bytes, Field, Variable, kernel

F = Field("2^130 - 5")
CLAMP = 0x0FFFFFFC_0FFFFFFC_0FFFFFFC_0FFFFFFF


def rfc_8439(key, message):
    r = int.from_bytes(key[:16], "little") & CLAMP
    h = 0
    for i in range(0, len(message), 16):
        h = (h + int.from_bytes(message[i : i + 16] + b"\x01", "little")) * r % F.p
    return ((h + int.from_bytes(key[16:], "little")) % 2**128).to_bytes(16, "little")


@kernel(spec=rfc_8439)
def poly1305(key: Bytes[32], message: Bytes) -> Bytes[16]:
    """The tag of a message. A key must never be used for a second message."""
    r = F(key[:16].to_int("little") & CLAMP)
    h = Variable(F, 0)
    for block in message.blocks(16, end=b"\x01"):
        h.value = (h.value + F(block.to_int("little"))) * r
    tag = h.value.to_int() + key[16:].to_int("little")
    return (tag % 2**128).to_bytes(16, "little")
