"""Builds and loads the laboratory's C, for the processor that it will run on."""

from __future__ import annotations

import ctypes
import platform
from functools import cache

from limbsmith.verify.harness.native import build_for_host

_TUNING = ("-mcpu=native", "-Wno-psabi", "-fno-strict-aliasing", "-shared", "-Wl,-Bsymbolic")


@cache
def load(sources: tuple[str, ...], *flags: str) -> ctypes.CDLL:
    return ctypes.CDLL(str(build_for_host(sources, [*_TUNING, *flags], platform.node())))
