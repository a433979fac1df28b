"""ARMv7E-M, the Thumb-2 instruction set of the Cortex-M4."""
