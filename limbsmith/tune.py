"""Tuning: search, test and prove the winner, and write its schedule."""

from __future__ import annotations

import hashlib
import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from generator.catalogue import kernel_names, load_schedule
from generator.errors import InputError
from generator.library import Library
from generator.schedule import Choices
from limbsmith.bench import run_operation
from limbsmith.folder import require_writable, write_file
from limbsmith.generating import Request
from limbsmith.proving import require_proved
from limbsmith.search import Call, Goal, Score, Search, costs_of
from verify.errors import Fault
from verify.firmware import Firmware
from verify.suite import run_checks

EXAMPLES = 20  # for each kernel that has changed, in verifying a winner
_MARK = "# Written by limbsmith tune, which replaces it only while this digest fits: "
# How often a ladder or an inversion might use each, beside the others.
_FIELD_WORKLOAD = {"field_mul": 5, "field_sqr": 4, "field_add": 4, "field_sub": 4}
# These repeat the work of other functions, which would then count twice.
_VARIANTS = ("self_test", "fourq_public_key64", "fourq_ecdh64", "fourq_mul", "fourq_mul_base")


@dataclass(frozen=True)
class Limits:
    steps: int | None = None
    seconds: float | None = None
    flash: int | None = None
    stack: int | None = None


@dataclass(frozen=True)
class Outcome:
    before: Score
    after: Score
    steps: int
    written: bool  # not if the file already held a better schedule


def _workload(firmware: Firmware, kernel: str | None) -> dict[Call, int]:
    """One kernel alone; or one call to each public function, as the emulator counts them."""
    library = firmware.library
    if kernel:
        return {(kernel, 2): 1}
    if library.prime:
        return {(name, 1): times for name, times in _FIELD_WORKLOAD.items()}
    names = (name for name in firmware.operations if name not in _VARIANTS)
    profile = sum((run_operation(firmware, name).profile for name in names), Counter[str]())
    return {
        (name, 1): profile[library.symbol(name)] // cost.cycles[1]
        for name, cost in costs_of(library).items()
        if not firmware.kernel(name).private
    }


def _seal(body: str) -> str:
    return f"{_MARK}{hashlib.sha256(body.encode()).hexdigest()[:16]}\n{body}"


def _is_ours(path: Path) -> bool:
    try:
        text = path.read_text("utf-8")
    except (OSError, UnicodeDecodeError):
        return False
    return text == _seal(text.partition("\n")[2])


def schedule_text(library: Library, tuned: Mapping[str, Choices]) -> str:
    """What differs from the shipped schedule: the tuned choices, and the user's for the rest."""
    target, settings, prime = library.target, library.settings, library.prime
    shipped = load_schedule(target, settings.model_copy(update={"schedule": None}), prime)
    theirs = load_schedule(target, settings, prime)
    lines = ["version = 1", f'target = "{target.name}"']
    for name in kernel_names():
        usual = shipped.choices(name)
        changed = [
            (k, v) for k, v in tuned.get(name, theirs.choices(name)) if v != getattr(usual, k)
        ]
        if changed:
            lines += [
                "",
                f"[kernel.{name}]",
                *(f"{key} = {json.dumps(value)}" for key, value in changed),
            ]
    return _seal("\n".join(lines) + "\n")


def _under(request: Request, schedule: Path) -> Library:
    return replace(request, settings={**request.settings, "schedule": schedule}).library()


def _search(search: Search, limits: Limits, report: Callable[[int, Score], None]) -> int:
    deadline, done = time.monotonic() + (limits.seconds or float("inf")), 0
    try:
        for done in search.climb(limits.steps or sys.maxsize):
            report(done, search.score)
            if time.monotonic() > deadline:
                break
        search.tidy()
    except KeyboardInterrupt:
        pass  # the best so far goes on to be verified
    finally:
        search.close()
    return done


def tune(
    request: Request,
    kernel: str | None,
    out: Path,
    limits: Limits,
    seed: int,
    report: Callable[[int, Score], None],
) -> Outcome:
    if out.exists() and not _is_ours(out):
        raise InputError(
            f"{out} was edited, or not written by limbsmith tune: choose another --out"
        )
    require_writable(out)
    library = request.library()
    request = request.pinned(library)
    kernel = kernel and library.find(kernel)
    flash = max(library.target.flash.size, library.assembly_size)
    workload = _workload(Firmware(library), kernel)
    goal = Goal(workload, limits.flash or flash, limits.stack or library.stack_room)
    names = [kernel] if kernel else [x for x in library.functions if x not in library.burns]
    search = Search(library, goal, names, seed)
    before = goal.judge(library)
    steps = _search(search, limits, report)

    # The search prices each kernel alone. Only a whole build shows what they do to one another.
    text = schedule_text(library, search.choices)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "winner.toml").write_text(text, "utf-8")
        winner = _under(request, path)
    if (after := goal.judge(winner)) > before:
        text, winner, after = schedule_text(library, {}), library, before
    if after.excess:
        raise Fault(f"no schedule was found within the limits: the best is {after.excess} B over")
    if out.exists() and goal.judge(_under(request, out)) < after:
        return Outcome(before, after, steps, written=False)
    changed = [
        name
        for name, listing in winner.listings.items()
        if listing.lines != library.listings[name].lines
    ]
    for _, fault in run_checks(Firmware(winner), EXAMPLES, seed, changed):
        if fault:
            raise Fault(f"the winning schedule is wrong, and is not written: {fault}\n{text}")
    try:
        require_proved(winner, changed)
    except Fault as fault:
        raise Fault(f"the winning schedule is not written: {fault}\n{text}") from None
    write_file(out, text.encode())
    return Outcome(before, after, steps, written=True)
