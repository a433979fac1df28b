"""SchnorrQ, by the textbook."""

from hashlib import sha512

from ..common.little_endian import number, octets
from . import reference as fourq
from .reference import G, N


def _low(*pieces: bytes) -> int:
    return number(sha512(b"".join(pieces)).digest()[:32])


def public_key(seed: bytes) -> bytes:
    return fourq.encode(fourq.multiply(_low(seed), G))


def sign(seed: bytes, message: bytes) -> bytes:
    nonce = _low(sha512(seed).digest()[32:], message)
    commitment = fourq.encode(fourq.multiply(nonce, G))
    s = (nonce - _low(commitment, public_key(seed), message) * _low(seed)) % N
    return commitment + octets(s)
