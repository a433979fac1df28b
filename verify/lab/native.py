"""Builds and loads the laboratory's C, for the processor that it will run on."""

from __future__ import annotations

import ctypes
import platform
from functools import cache
from pathlib import Path

from limbsmith.verify.emulators.native import build_for_host

_HERE = Path(__file__).parent
_TUNING = ("-mcpu=native", "-Wno-psabi", "-fno-strict-aliasing", "-shared", "-Wl,-Bsymbolic")


@cache
def load(sources: tuple[str, ...], *flags: str) -> ctypes.CDLL:
    paths = [_HERE / source for source in sources]
    return ctypes.CDLL(str(build_for_host(paths, [*_TUNING, *flags], platform.node())))
