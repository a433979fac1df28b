"""The features that are made of Curve25519's kernels."""
