"""The MSP430 EABI, in the small memory model."""

from limbsmith.verify.harness.isa import Abi

R = ("pc", "sp", "sr", "cg", *(f"r{n}" for n in range(4, 16)))

ABI = Abi(
    pointer_bytes=2,
    arguments=[(name,) for name in R[12:]],
    result=("r12",),
    preserved=R[4:11],
    # The length does not fit in the three registers that are left, so it alone goes on the stack.
    long_call=("data", "out", None, None, "length", None, None, None),
)
