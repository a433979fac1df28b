"""P-256: its reference, its kernels' specifications and its functions' declarations."""
