"""The laboratory's AVR: simavr with a probe."""

import ctypes

import numpy as np

from limbsmith.verify.harness.native import beside, load_tuned
from limbsmith.verify.lab.core import Core
from .abi import return_bytes
from .emulator import needing_simavr


class AvrCore(Core):
    word = 1
    home, source = 0x1FFFC, 0x1FFFE  # the last that a pointer to a function can reach
    _FIRST_PAIR, _SP, _SREG = 12, 0x5D, 0x5F

    def argument(self, index: int) -> int:
        return int(self._memory.view(np.uint16)[self._FIRST_PAIR - index])

    def pass_arguments(self, words: list[int]) -> None:
        self._memory[: self.ram.start] = 0
        for index, word in enumerate(words):
            self._memory.view(np.uint16)[self._FIRST_PAIR - index] = word
        home = self.abi.function_pointer(self.home)
        top = self._push(home.to_bytes(return_bytes(self.image.target), "big"), 1, self.ram.end) - 1
        self._memory[self._SP : self._SREG + 1] = top & 255, top >> 8, 0x80

    def _variant(self) -> dict[str, int]:
        return {"variant": return_bytes(self.image.target) == 3}

    def _library(self) -> ctypes.CDLL:
        with needing_simavr():
            return load_tuned(beside(__file__, "core.c"), "-lsimavr")


CORE = AvrCore
