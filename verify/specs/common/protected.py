"""What the protected forms share: the tests of their kernels, and of a source that goes wrong."""

from __future__ import annotations

import struct
import zlib
from typing import TYPE_CHECKING

from limbsmith.verify.errors import Fault
from limbsmith.verify.specs.common.hardened import VERIFIED
from limbsmith.verify.specs.function import FAULT, RNG_FAILED, Case, Protocol

if TYPE_CHECKING:
    from limbsmith.verify.harness.chip import Answer, Chip

PASS = 0x2B5D1C87  # what each pass of a hardened check adds to its tally
TALLY_START = ((VERIFIED ^ FAULT) - 2 * PASS) % 2**32


def check_bad_sources(chip: Chip, name: str, case: Case, calls: list[int]) -> list[Answer]:
    """Null, stuck, and failing after each number of `calls`. Gives what each call left."""
    from limbsmith.verify.harness.chip import Rng  # which imports this

    answers = []
    stuck = (Rng(stuck=byte) for byte in (0, 0x55, 0xFF))
    for rng in Rng(null=True), *stuck, *(Rng(calls=n) for n in calls):
        answers.append(answer := chip.operate(name, *case.inputs, rng=rng))
        pairs = zip(case.outputs, answer.outputs, strict=True)
        if answer.status != RNG_FAILED or any(any(y) for x, y in pairs if x):
            raise Fault(f"{chip.symbol(name)} gives status {answer.status} with {rng}")
    return answers


PROTOCOL = Protocol(
    kernel_tests=lambda _: {
        "guard_copy": lambda r, a: r == a,
        "guard_differ": lambda r, a, b: r == [a != b],
        "guard_wipe": lambda r: not any(r),
        "guard_start": lambda r: r == [0],
        "guard_is_miscounted": lambda r, flow: r == [flow[0] != flow[1]],
        "guard_release": lambda r, a, flow: r == [x * (flow[0] == flow[1]) for x in a],
        "guard_accept": lambda r, old, flow: r == (flow[2:] if flow[0] == flow[1] else old),
        "refuse": lambda r, token: r == [(token[0] >> 24 | token[0] << 8) % 2**31],
        "tally_start": lambda r: r == [TALLY_START],
        "tally_add": lambda r, tally, a, b: r == [(tally[0] + PASS * (a == b)) % 2**32],
        "guard_step": lambda r, steps: r == [(steps[0] + 1) % 2**32],
        "guard_checksum": lambda r, body, n: r == [zlib.crc32(struct.pack(f"<{n}H", *body[:n]))],
    }
)
