"""The cycles of the best hand-written code, for the figures that stand beside ours.

The benchmark page names the papers. Measured figures are from running the peer's code under the
same timing rules as ours. FourQ's all use a comb of 80 points.
"""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from limbsmith.generator.settings import Settings
from limbsmith.generator.targets import Target

# The paper puts an ephemeral exchange on a MICAz node at 41.65 mJ and 10,206,500 cycles.
MICAZ_NANOJOULES_PER_CYCLE = 4.08


@dataclass(frozen=True)
class Peer:
    name: str
    kind: Literal["measured", "published"]
    cycles: dict[str, int]


_ON_A_COMB = ("fourq_mul_base", "ephemeral64", "ephemeral", "schnorrq_keypair", "schnorrq_sign")


def _named(names: str, *cycles: int) -> dict[str, int]:
    """A figure of 0 is one that the peer does not have."""
    return {name: n for name, n in zip(names.split(), cycles, strict=False) if n}


_field = partial(_named, "fp_mul fp_sqr fp2_mul fp2_sqr")
_fourq = partial(
    _named, "fourq_mul_unchecked fourq_mul_base fourq_ecdh64 fourq_ecdh ephemeral64 ephemeral"
)
_schnorrq = partial(_named, "schnorrq_keypair schnorrq_sign schnorrq_verify")
_ed25519 = partial(_named, "ed25519_keypair ed25519_sign ed25519_verify")


# By core, and by lookup where that matters. Where two have a figure, the first stands.
_PEERS: dict[tuple[str, str | None], list[Peer]] = {
    ("cortex-m4", "direct"): [
        Peer("FourQlib", "measured", _fourq(442003, 229850, 466215, 507344, 696169, 737436)),
        Peer("FourQlib", "measured", _schnorrq(242320, 345818, 579248)),
    ],
    ("cortex-m4", "scan"): [Peer("FourQlib", "measured", _fourq(623326, 438610, 0, 709438))],
    ("cortex-m4", None): [
        Peer(
            "FourQlib", "measured", _field(136, 137, 310, 184) | {"fourq_protected_ecdh": 1157511}
        ),
        Peer("Lenngren", "measured", {"x25519": 537321, "fp25519_mul": 165, "fp25519_sqr": 109}),
        Peer("sca25519", "measured", {"x25519_ephemeral": 852225, "x25519_static": 2169000}),
        Peer("the best known", "published", _ed25519(200000, 240000, 720000)),
    ],
    ("mega", "direct"): [Peer("microFourQ", "measured", _fourq(6642209, 3150125, 0, 7361154))],
    ("mega", None): [
        Peer("microFourQ", "measured", _field(1558, 1031, 5734, 3593)),
        Peer("Düll et al.", "published", {"x25519": 13900397}),
        Peer("Hutter and Schwabe", "published", _ed25519(0, 23216241, 32634713)),
    ],
    ("xmega", "direct"): [
        Peer(
            "microFourQ", "published", _fourq(6505300, 2980700, 6886400, 7221300, 9870500, 10206500)
        )
    ],
    ("cpux", "direct"): [
        Peer(
            "microFourQ", "published", _fourq(4280400, 1851300, 4527900, 4826100, 6379200, 6677400)
        )
    ],
    ("cpux", None): [
        Peer("microFourQ", "measured", _field(1030, 939, 3661, 2422)),
        Peer("Düll et al.", "published", {"x25519": 5301792}),
    ],
}
# Where a setting has a figure of its own.
_WITH_16_BIT_MULTIPLIER = Peer("Düll et al.", "published", {"x25519": 7933296})
_WITH_RANDOMIZED_TABLE = Peer("FourQlib", "published", {"fourq_protected_ecdh": 2600000})


def peer_for(target: Target, settings: Settings, operation: str) -> Peer | None:
    """One with a figure for it, on the same core and with the same lookup and size of table."""
    peers = [_WITH_16_BIT_MULTIPLIER] * (target.core == "cpux" and settings.multiplier == 16)
    peers += [_WITH_RANDOMIZED_TABLE] * (
        target.core == "cortex-m4" and dict(settings)["randomize_table"]
    )
    peers += _PEERS.get((target.core, settings.lookup), []) + _PEERS.get((target.core, None), [])
    for peer in peers:
        if operation in peer.cycles and (settings.comb == (5, 5) or operation not in _ON_A_COMB):
            return peer
    return None
