"""For each ISA: its toolchain, ABI, emulator, symbolic meaning, mutations and lab core."""
