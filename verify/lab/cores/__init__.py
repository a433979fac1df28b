"""Fast cores for campaigns, one for each ISA. They check less than `verify.emulators` does."""

from limbsmith.verify.harness.image import Image
from limbsmith.verify.lab.cores.core import RANDOM, Argument, Core, Stop
from limbsmith.verify.lab.cores.isas import Avr, CortexM4, Msp430
from limbsmith.verify.lab.terms import Model

__all__ = ["RANDOM", "Argument", "Core", "CortexM4", "Model", "Stop", "boot"]

_CORES: dict[str, type[Core]] = {"armv7em": CortexM4, "avr": Avr, "msp430": Msp430}


def boot(image: Image, lockstep: bool = False) -> Core:
    """With `lockstep`, a core has as many lanes as its ISA's allows, and otherwise one."""
    kind = _CORES[image.target.isa]
    return kind(image, kind.most_lanes if lockstep else 1)
