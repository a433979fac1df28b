"""Runs a function of an msp430f1611 image in `mspdebug sim`, an emulator that is not ours."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from limbsmith.verify.harness.machine import PAINT, Buffer

required = pytest.mark.skipif(
    not shutil.which("mspdebug"), reason="mspdebug is missing: on Debian, apt install mspdebug"
)

_HOME = 0xFFFE
_GIE = 8
_NAMES = ["PC", "SP", "SR", *(f"R{n}" for n in range(3, 16))]


def _simulate(image, registers, ram, timeout):
    """Run from `registers` until the pc reaches _HOME. Returns the registers and the RAM."""
    target = image.target
    commands = [
        "simio add hwmult multiplier",
        f"load_raw flash.bin {target.flash.start:#x}",
        f"load_raw before.bin {target.ram.start:#x}",
        *(f"set {number} {value:#x}" for number, value in enumerate(registers)),
        f"setbreak {_HOME:#x}",
        "run",
        f"save_raw {target.ram.start:#x} {target.ram.size:#x} after.bin",
    ]
    with tempfile.TemporaryDirectory(prefix="limbsmith-") as name:
        folder = Path(name)
        (folder / "flash.bin").write_bytes(image.flash)
        (folder / "before.bin").write_bytes(ram)
        done = subprocess.run(
            ["mspdebug", "-n", "sim", *commands],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )
        found = dict(re.findall(r"\(\s*(\w+): ([0-9a-f]{5})\)", done.stdout))  # the last of each
        if done.returncode or int(found.get("PC", "0"), 16) != _HOME:
            raise RuntimeError(f"the call did not return:\n{done.stderr}{done.stdout[-800:]}")
        return [int(found[name], 16) for name in _NAMES], (folder / "after.bin").read_bytes()


def call(image, function, *arguments, timeout=120):
    """Like Machine.call, with the buffers at the same addresses. Updates them and returns r12."""
    if image.target.name != "msp430f1611" or len(arguments) > 4:
        raise ValueError("mspdebug runs msp430f1611 images, with at most four arguments")
    memory = image.target.ram
    ram, offsets, cursor = bytearray([PAINT]) * memory.size, {}, 4
    for buffer in dict.fromkeys(x for x in arguments if isinstance(x, Buffer)):
        offsets[buffer] = offset = cursor + buffer.misalign
        ram[offset : offset + len(buffer.data)] = buffer.data
        cursor = (offset + len(buffer.data) + 7) // 4 * 4
    ram[-2:] = _HOME.to_bytes(2, "little")
    words = [memory.start + offsets[x] if isinstance(x, Buffer) else x for x in arguments]
    registers = [image.symbols[function], memory.end - 2, _GIE, *[0] * 9, *words]
    registers, ram = _simulate(image, registers, ram, timeout)
    for buffer, offset in offsets.items():
        buffer.data = ram[offset : offset + len(buffer.data)]
    return registers[12]
