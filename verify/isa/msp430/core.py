"""The laboratory's MSP430: the emulator's own CPU with a probe."""

import ctypes

import numpy as np

from limbsmith.generator.isa.msp430.parts import Msp430Target
from limbsmith.verify.harness.native import beside, load_tuned
from limbsmith.verify.lab.core import Core
from .emulator import MODEL


class Msp430Core(Core):
    word = 2
    home, source = 0xFFFC, 0xFFFE
    _SP, _SR, _FIRST_ARGUMENT, _GIE = 1, 2, 12, 8

    def argument(self, index: int) -> int:
        return int(self._registers.view(np.uint16)[self._FIRST_ARGUMENT + index])

    def pass_arguments(self, words: list[int]) -> None:
        registers = self._registers.view(np.uint16)
        registers[self._FIRST_ARGUMENT :][: len(words[:4])] = words[:4]
        registers[self._SP] = self._push([self.home, *words[4:]], 2, self.ram.end)
        registers[self._SR] = self._GIE

    def _variant(self) -> dict[str, int]:
        target = Msp430Target.of(self.image.target)
        return {"variant": target.core == "cpux", "multiplier": target.multiplier_address}

    def _library(self) -> ctypes.CDLL:
        return load_tuned(beside(__file__, "core.c", *MODEL), "-flto")


CORE = Msp430Core
