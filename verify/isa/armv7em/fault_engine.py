"""The Cortex-M4's fault engine: fault_engine.c runs 32 calls at a time."""

from __future__ import annotations

from collections.abc import Iterable
from ctypes import Structure, addressof, byref, c_size_t, c_uint32, c_void_p, cast
from functools import cache
from typing import Any

import capstone
import numpy as np
from limbsmith.verify.harness.native import beside, load_tuned
from limbsmith.verify.isa.armv7em.core import THUMB_FLAGS, CortexM4, instruction_size
from limbsmith.verify.isa.armv7em.disassembly import decoder
from limbsmith.verify.lab.core import EXECUTED, SEEDS, Bytes, Stop, aligned_zeros
from limbsmith.verify.lab.faults.engine import NO_STATION, Decoded, Engine, FaultCore, Indices
from limbsmith.verify.lab.faults.model import Faults
from numpy.typing import ArrayLike, NDArray

_LANES = 32
_REGISTERS = (*(f"r{n}" for n in range(13)), "sp", "lr")
_ALIASES = {"sb": "r9", "sl": "r10", "fp": "r11", "ip": "r12"}
# Capstone does not list the results of these as read.
_ACCUMULATING = ("umaal", "umlal", "smlal", "movt", "bfi", "bfc")


class _Engine(Structure):
    """The struct of fault_engine.c."""

    _fields_ = (
        *((x, c_void_p) for x in ("board", "alone", "barriers", "ram", "calls", "stops")),
        ("digests", c_void_p),
        ("slots", c_size_t),
    )


@cache
def _decode(code: bytes) -> Decoded:
    """A call or a return reads the registers that the random source or the caller will."""
    instruction = next(decoder(detail=True).disasm(code, 0, 1))
    read, written = ({instruction.reg_name(r) for r in x} for x in instruction.regs_access())
    name = instruction.mnemonic
    if name.startswith(_ACCUMULATING):
        read |= written
    if name in ("bx", "blx") or ("pc" in written and name.startswith(("pop", "ld"))):
        read |= {"r0", "r1", "r2"} if name == "blx" else {"r0"}
    read = {_ALIASES.get(x, x) for x in read}
    return Decoded(
        tuple(number for number, register in enumerate(_REGISTERS) if register in read),
        "pc" in written or instruction.group(capstone.CS_GRP_JUMP),
        "sp" in written or name == "bx",
    )


def _words(values: ArrayLike, *shape: int) -> NDArray[np.uint32]:
    return np.full(shape, values, np.uint32)


class ThumbEngine(Engine):
    core_type = CortexM4
    registers, registers_in_words = _REGISTERS, "r0 to r12, sp and lr"
    trap = b"\x00\xde"  # UDF

    def __init__(self, core: FaultCore, barriers: Iterable[int], slots: int) -> None:
        image, size = core.image, core.snapshot().size
        self.calls = np.zeros((slots, size), np.uint8)
        self.stops, self._digests = np.zeros(slots, np.uint8), np.zeros(slots, np.uint64)
        self.executed = self.calls.view(np.int64)[:, EXECUTED - SEEDS - 1]
        self.returned = self.calls.view(np.uint32)[:, 0]
        self._core, self._ram = core, aligned_zeros(core.ram.size * _LANES)
        self._barriers = np.zeros(len(image.flash) // 2 + 1, np.uint8)
        self._barriers[[(entry - image.target.flash.start) // 2 for entry in barriers]] = 1
        self._library = load_tuned(beside(__file__, "fault_engine.c"), *THUMB_FLAGS)
        arrays = self._barriers, self._ram, self.calls, self.stops, self._digests
        self._engine = _Engine(
            addressof(core.board),
            cast(core.runner, c_void_p),
            *(array.ctypes.data for array in arrays),
            slots,
        )

    @staticmethod
    def decode(flash: bytes, offset: int) -> Decoded:
        return _decode(flash[offset : offset + instruction_size(flash, offset)])

    def _call(self, name: str, slots: Indices, *arguments: NDArray[Any] | c_uint32) -> None:
        values = _words(slots, len(slots)), *arguments
        passed = (x if isinstance(x, c_uint32) else c_void_p(x.ctypes.data) for x in values)
        getattr(self._library, name)(byref(self._engine), c_size_t(len(slots)), *passed)

    def clear(self, slots: Indices) -> None:
        self.stops[slots], self._digests[slots] = Stop.PAUSED, 0

    def inject(self, slots: Indices, clean: Bytes, faults: Faults, settled: ArrayLike) -> None:
        assert clean.flags.c_contiguous and clean.shape == self.calls[0].shape
        count = len(slots)
        self._call("inject", slots, _words(faults, count, 4), _words(settled, count), clean)

    def run(self, slots: Indices, until: ArrayLike, station: int = NO_STATION) -> None:
        self._call("run_calls", slots, _words(until, len(slots)), c_uint32(station))

    def twins(self, slots: Indices) -> Indices:
        self._call("find_twins", slots, twins := _words(0, len(slots)))
        return twins.astype(np.intp)


FAULT_ENGINE = ThumbEngine
