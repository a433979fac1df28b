"""Tuning: search, test and prove the winner, and write its schedule."""

from __future__ import annotations

import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from generator.errors import GenerationError, InputError
from generator.library import Library
from generator.pipeline import Memo
from generator.schedule import Choices
from limbsmith import schedule_file
from limbsmith.bench import run_operation
from limbsmith.folder import write_file
from limbsmith.generating import Request
from limbsmith.proving import require_proved
from limbsmith.search import Call, Goal, Score, Search, costs_of
from verify.errors import Fault
from verify.firmware import Firmware
from verify.suite import run_checks

EXAMPLES = 20  # for each kernel that has changed, in verifying a winner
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


def _verify(winner: Library, start: Library, seed: int) -> None:
    """Test and prove the kernels that have changed, and test the public functions."""
    changed = [
        name
        for name, listing in winner.listings.items()
        if listing.lines != start.listings[name].lines
    ]
    for _, fault in run_checks(Firmware(winner), EXAMPLES, seed, changed):
        if fault:
            raise fault
    require_proved(winner, changed)


def tune(
    request: Request,
    kernel: str | None,
    out: Path,
    limits: Limits,
    seed: int,
    report: Callable[[int, Score], None],
) -> Outcome:
    schedule_file.require_replaceable(out)
    memo: Memo = {}
    library = request.library(memo)
    request = request.pinned(library)
    kernel = kernel and library.find(kernel)
    names = [kernel] if kernel else [x for x in library.functions if x not in library.burns]

    def build(choices: Mapping[str, Choices]) -> Library:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "tuned.toml"
            path.write_text(schedule_file.text_of(library, choices), "utf-8")
            return request.with_settings(schedule=path).library(memo)

    def earlier() -> Library:
        """Under the schedule that is in `out` already."""
        schedule_file.require_replaceable(out)
        try:
            return request.with_settings(schedule=out).library(memo)
        except (InputError, GenerationError) as error:
            raise InputError(
                f"{error}\n{out} is for another library: choose another --out"
            ) from None

    start = schedule_file.changes(library)
    if out.exists():  # what was found for other kernels stays in it
        found = schedule_file.changes(earlier())
        start = {name: x for name, x in found.items() if name not in names} | start
        library = build(start)
    flash = max(library.target.flash.size, library.assembly_size)
    workload = _workload(Firmware(library), kernel)
    goal = Goal(workload, limits.flash or flash, limits.stack or library.stack_room)
    search = Search(library, goal, names, seed)
    before = goal.judge(library)
    steps = _search(search, limits, report)

    # The search prices each kernel alone. Only a whole build shows what they do to one another.
    winner = build(choices := start | search.choices)
    if (after := goal.judge(winner)) > before:
        choices, winner, after = start, library, before
    if after.excess:
        raise Fault(f"no schedule was found within the limits: the best is {after.excess} B over")
    if out.exists() and goal.judge(earlier()) < after:
        return Outcome(before, after, steps, written=False)
    text = schedule_file.text_of(library, choices)
    try:
        _verify(winner, library, seed)
    except Fault as fault:
        raise Fault(f"the winning schedule is not written: {fault}\n{text}") from None
    write_file(out, text.encode())
    return Outcome(before, after, steps, written=True)
