"""What Curve25519 brings to the laboratories."""
