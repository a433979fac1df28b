"""P-256: y² = x³ − 3x + b, of prime order, for ECDH and ECDSA."""
