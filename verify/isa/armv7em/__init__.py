"""ARMv7E-M."""
