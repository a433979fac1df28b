"""A user's own kernels: running their file, and measuring them."""
