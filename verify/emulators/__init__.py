"""One emulator for each ISA, behind the interface of `Machine`."""

from importlib import import_module

from limbsmith.verify.emulators.machine import Buffer, Machine, Run
from limbsmith.verify.image import Image

__all__ = ["Buffer", "Machine", "Run", "boot"]


def boot(image: Image) -> Machine:
    """Each emulator is loaded only when it is wanted, so that one can be missing."""
    machine: Machine = import_module(f"limbsmith.verify.emulators.{image.target.isa}").Emulator(
        image
    )
    return machine
