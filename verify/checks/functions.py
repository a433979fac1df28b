"""The checks that every public function gets, on the linked image.

Each has a brief form, which `tune` and the tests run on many libraries, and a thorough one, which
tries every sample and every way of calling.
"""

from __future__ import annotations

import random
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import reduce
from itertools import islice
from operator import and_, or_

from ..errors import Fault, Unobservable
from ..harness.chip import Answer, Case, Chip, Rng, explained
from ..harness.machine import boot
from ..harness.prototype import Way
from ..specs.function import BAD_KEY, Function
from ..specs.functions import FUNCTIONS, SELF_TEST

POOL = 16  # random secrets, from which a few are picked that differ in every bit
_RESIDUE = "what is left on the stack or in registers"
BySecret = dict[bytes, Case]


def _called(function: Function, way: Way) -> AbstractContextManager[None]:
    return explained(after=f"\n  called with: {function.describe(way)}")


def check_results(chip: Chip, name: str, source: random.Random, thorough: bool = False) -> None:
    """Compares with the reference: in place, at odd addresses, and under interrupts."""
    function, k = FUNCTIONS[name], source.randbytes(32)
    if thorough:
        cases, ways = list(function.cases(chip, k)), function.ways
        calls = [(case, way) for case in cases[:2] for way in ways]
        calls += [(case, Way()) for case in cases[2:]]
    else:
        pairs: list[tuple[int, ...]] = [*function.overlaps()] or [()]
        ways = [function.way(pair, source.randrange(1, 4)) for pair in pairs]
        calls = [(function.case(chip, k), way) for way in ways]
    for case, way in calls:
        interrupts = not thorough or (case is calls[0][0] and way in (ways[0], ways[-1]))
        with _called(function, way):
            chip.expect(name, case, way=way, interrupts=interrupts, rng=Rng(source.getrandbits(32)))
    # An output that lies over a key object must not destroy it.
    for output, position in function.overlaps(refused=True) if thorough else ():
        inputs, way = calls[0][0].inputs, function.way((output, position))
        key = inputs[function.inputs.index(position)]
        with _called(function, way):
            answer = chip.operate(name, *inputs, way=way)
            if answer.status != BAD_KEY or any(x != key[: len(x)] for x in answer.outputs):
                raise Fault(f"it gives status {answer.status}, and must refuse and write nothing")


def _secret_bits(function: Function, case: Case, outputs: bool) -> int:
    given = zip(function.inputs, case.inputs, strict=True)
    parts = [data for at, data in given if function.parameters[at].secret]
    if outputs:
        parts += filter(None, case.outputs)
    return int.from_bytes(b"".join(parts))


def _differing(bits: dict[bytes, int]) -> list[bytes]:
    """The first secret, and a few more, so that each bit that can vary takes both values."""
    first, *_ = chosen = list(bits)[:1]
    alike = reduce(or_, bits.values()) ^ reduce(and_, bits.values())
    while alike:
        gains = {k: (value ^ bits[first]) & alike for k, value in bits.items()}
        chosen.append(best := max(gains, key=lambda k: gains[k].bit_count()))
        alike ^= gains[best]
    return chosen


def _compare(
    chip: Chip, name: str, cases: BySecret, way: Way, wiping: bool, interrupts: bool = False
) -> None:
    """The calls differ only in their secrets, which include the random bytes."""
    function, aspects = FUNCTIONS[name], {"path": "the instruction path"}
    if wiping:
        aspects["residue"] = "what an interrupt leaves on the stack" if interrupts else _RESIDUE
    if chip.settings.lookup == "scan":
        aspects["addresses"] = "an address"
    first: Answer | None = None
    with _called(function, way):
        for k, case in cases.items():
            rng = Rng(int.from_bytes(k))
            other = chip.operate(name, *case.inputs, way=way, interrupts=interrupts, rng=rng)
            first = first or other
            for aspect, words in aspects.items():
                # A result is public, so it may be left behind, and some functions branch on it.
                shows_result = aspect == "residue" or function.branches_on_result
                public = shows_result and other.status != first.status
                if not public and getattr(first.run, aspect) != getattr(other.run, aspect):
                    pair = f"{next(iter(cases)).hex()} and {k.hex()}"
                    raise Fault(f"{name}: {words} depends on the secret: compare {pair}")


def check_secrecy(
    chip: Chip, name: str, source: random.Random, thorough: bool = False, wiping: bool = True
) -> None:
    """Secrets change neither the path, nor the addresses under `scan`, nor what is left."""
    function, k = FUNCTIONS[name], source.randbytes(32)
    rare = 1, 2**256 - 1, *function.rare_secrets
    edges = [x.to_bytes(max(32, -(-x.bit_length() // 8)), "little") for x in rare]
    if not thorough:
        return _compare(chip, name, {x: function.case(chip, x) for x in (k, *edges)}, Way(), wiping)
    if not chip.machine.emulated:
        raise Unobservable("only an emulator can see this")
    pair = [k, bytes(byte ^ 0xFF for byte in k)]
    pool = [*pair, *(source.randbytes(32) for _ in range(POOL))]
    good = {x: next(function.cases(chip, x)) for x in (*pool, *edges)}

    def calls(secrets: Sequence[bytes]) -> BySecret:
        return {x: good[x] for x in secrets}

    def differing(outputs: bool) -> list[bytes]:
        return _differing({x: _secret_bits(function, good[x], outputs) for x in pool})

    plain, *others = function.ways
    _compare(chip, name, calls([*pair, *differing(outputs=True), *edges]), plain, wiping)
    _compare(chip, name, calls(pair), plain, wiping, interrupts=True)
    for way in others:
        secrets = [*pair, *differing(outputs=False), source.choice(pool[2:])]
        _compare(chip, name, calls(secrets), way, wiping)
    for cases in zip(*(islice(function.cases(chip, x), 1, None) for x in pair), strict=True):
        _compare(chip, name, dict(zip(pair, cases, strict=True)), plain, wiping)
    return None


def check_sources(chip: Chip, name: str, source: random.Random) -> None:
    """With no random bytes, a call must fail, and must leave zeros in place of its result."""
    function = FUNCTIONS[name]
    case = function.case(chip, k := source.randbytes(32))
    broken = {f"fails after {n} draws": Rng(calls=n) for n in function.fails_after}
    broken |= {f"is stuck at {x:#x}": Rng(stuck=x) for x in (0, 0x55, 0xFF, source.randrange(256))}
    if not function.draws_from:
        broken |= {"is null": Rng(null=True), "writes nothing": Rng(silent=True)}
    for words, rng in broken.items():
        answer = chip.operate(name, *case.inputs, rng=rng)
        released = any(x and any(y) for x, y in zip(case.outputs, answer.outputs, strict=True))
        if answer.status != function.failure or released:
            raise Fault(f"{name} gives status {answer.status} with a source that {words}")
        function.judge_failure(answer, k)


def check_self_test(chip: Chip) -> None:
    """It must fail once the function in which it spends most of its time does nothing."""
    image, run = (chip.machine_for(SELF_TEST.name) or chip.machine).image, chip.call(SELF_TEST.name)
    cycles = run.cycles  # On a machine that is not emulated, this raises Unobservable.
    for name, _ in run.profile.most_common():
        if name == chip.symbol(SELF_TEST.name) or name not in image.symbols:
            continue
        try:
            machine = boot(image.stubbed([name]))
            broken = Chip(machine, chip.settings, FUNCTIONS).call(SELF_TEST.name)
        except Fault:
            return  # A crash is no success.
        if not SELF_TEST.succeeded(broken.value):
            return
        # If the time is the same, those cycles belong to code after it that has no symbol.
        if broken.cycles != cycles:
            raise Fault(f"self_test gives LS_OK though {name} does nothing")
    raise Fault("self_test calls nothing")
