"""Going: import these from machine.py."""

from limbsmith.verify.harness.machine import Buffer, Machine, Run, boot

__all__ = ["Buffer", "Machine", "Run", "boot"]
