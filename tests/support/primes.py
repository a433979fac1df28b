"""Primes of each shape that the representations treat in a way of its own."""

NAMED = {
    "p256": 2**256 - 2**224 + 2**192 + 2**96 - 1,
    "p384": 2**384 - 2**128 - 2**96 + 2**32 - 1,
    "p224": 2**224 - 2**96 + 1,
    "secp256k1": 2**256 - 2**32 - 977,
    "bn254": 0x30644E72E131A029B85045B68181585D97816A916871CA8D3C208C16D87CFD47,
    "sike434": 2**216 * 3**137 - 1,
    "shapeless": 0xB7E151628AED2A6ABF7158809CF4F3C762E7160F38B4DA56A784D9045190D05D,
}
