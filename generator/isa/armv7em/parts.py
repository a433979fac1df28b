"""The chips."""

from dataclasses import dataclass, replace

from limbsmith.generator.isa.target import KIB, Memory, Target


@dataclass(frozen=True)
class Armv7emTarget(Target):
    isa = "armv7em"

    fpu: bool = False  # whether kernels may use its registers


# The memories are an STM32F407's. The code does not depend on them.
_M4 = Armv7emTarget(
    "cortex-m4",
    core="cortex-m4",
    flash=Memory(0x0800_0000, 1024 * KIB),
    ram=Memory(0x2000_0000, 128 * KIB),
    schedule="cortex-m4",
)
PARTS = (
    replace(_M4, relatives="(cortex)?m[47]f?"),
    replace(_M4, name="cortex-m4f", fpu=True),
)
