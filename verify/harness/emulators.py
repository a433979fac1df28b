"""One emulator for each ISA, behind the interface of `Machine`."""

from importlib import import_module

from limbsmith.verify.harness.image import Image
from limbsmith.verify.harness.machine import Buffer, Machine, Run

__all__ = ["Buffer", "Machine", "Run", "boot"]


def boot(image: Image) -> Machine:
    """Each emulator is loaded only when it is wanted, so that one can be missing."""
    module = import_module(f"limbsmith.verify.isa.{image.target.isa}.emulator")
    machine: Machine = module.Emulator(image)
    return machine
