"""Proofs on bits."""
