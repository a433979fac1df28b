"""Finite fields: their representations, their elements and their kernels."""
