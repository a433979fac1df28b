"""Whether an interrupt, at any instruction of a public function, leaves a secret on the stack."""

import random

from verify.chip import Chip, Rng
from verify.errors import Fault
from verify.protocols import OPERATIONS


def check_interrupted_wiping(chip: Chip, name: str, source: random.Random) -> None:
    """One run stands for an interrupt at each instruction: see emulators/interrupt.h."""
    secrets = source.randbytes(32), source.randbytes(32)
    first, second = (
        chip.operate(name, *OPERATIONS[name].case(chip, k).inputs, interrupts=True, rng=Rng(seed))
        for seed, k in enumerate(secrets)
    )
    if first.status == second.status and first.run.residue != second.run.residue:
        raise Fault(
            f"{name}: what an interrupt leaves on the stack depends on the secret: "
            f"compare {secrets[0].hex()} and {secrets[1].hex()}"
        )
