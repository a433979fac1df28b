"""The checks that every public function gets, on the linked image.

Each has a brief form, which `tune` and the tests run on many libraries, and a thorough one, which
tries every sample and every way of calling.
"""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import islice
from operator import and_, or_

from limbsmith.verify.errors import Fault, Unobservable
from limbsmith.verify.harness.chip import Answer, Chip, Rng
from limbsmith.verify.harness.emulators import boot
from limbsmith.verify.specs.fourq.reference import N
from limbsmith.verify.specs.function import BAD_KEY, OK, Case, Operation, Way
from limbsmith.verify.specs.functions import FUNCTIONS

EDGES = tuple(k.to_bytes(32, "little") for k in (1, 2**256 - 1, N))
POOL = 16  # random secrets, from which a few are picked that differ in every bit
_RESIDUE = "what is left on the stack or in registers"


@contextmanager
def _called(function: Operation, way: Way) -> Iterator[None]:
    """A fault says how the function was called."""
    try:
        yield
    except Unobservable:
        raise
    except Fault as fault:
        raise Fault(f"{fault}\n  called with: {function.describe(way)}") from None


def check_results(chip: Chip, name: str, source: random.Random, thorough: bool = False) -> None:
    """Against the oracle, in place and at odd addresses, with an interrupt at each instruction."""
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
    for pair in function.overlaps(refused=True) * thorough:
        _check_refusal(chip, name, calls[0][0], function.way(pair))


def _check_refusal(chip: Chip, name: str, case: Case, way: Way) -> None:
    """An output that lies over a key object must not destroy it."""
    function = FUNCTIONS[name]
    key = case.inputs[sum(p.is_input for p in function.parameters[: way.shared[1]])]
    with _called(function, way):
        answer = chip.operate(name, *case.inputs, way=way)
        if answer.status != BAD_KEY or any(x != key[: len(x)] for x in answer.outputs):
            raise Fault(f"it gives status {answer.status}, and must refuse and write nothing")


def _secret_bits(function: Operation, case: Case, outputs: bool) -> int:
    given = (parameter for parameter in function.parameters if parameter.is_input)
    parts = [data for p, data in zip(given, case.inputs, strict=True) if p.secret]
    return int.from_bytes(b"".join(parts + [x or b"" for x in case.outputs] * outputs))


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
    chip: Chip,
    name: str,
    cases: dict[bytes, Case],
    way: Way,
    wiping: bool = True,
    interrupts: bool = False,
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
                # A result is public. FourQlib's functions branch on theirs, to translate it.
                public = other.status != first.status and (
                    aspect == "residue" or not function.prefixed
                )
                if not public and getattr(first.run, aspect) != getattr(other.run, aspect):
                    pair = f"{next(iter(cases)).hex()} and {k.hex()}"
                    raise Fault(f"{name}: {words} depends on the secret: compare {pair}")


def check_secrecy(
    chip: Chip, name: str, source: random.Random, thorough: bool = False, wiping: bool = True
) -> None:
    """Secrets change neither the path, nor the addresses under `scan`, nor what is left."""
    function, k = FUNCTIONS[name], source.randbytes(32)
    if not thorough:
        return _compare(chip, name, {x: function.case(chip, x) for x in (k, *EDGES)}, Way(), wiping)
    if not chip.machine.emulated:
        raise Unobservable("only an emulator can see this")
    pair = [k, bytes(byte ^ 0xFF for byte in k)]
    pool = [*pair, *(source.randbytes(32) for _ in range(POOL))]
    good = {x: next(function.cases(chip, x)) for x in (*pool, *EDGES)}

    def calls(secrets: Sequence[bytes]) -> dict[bytes, Case]:
        return {x: good[x] for x in secrets}

    def differing(outputs: bool) -> list[bytes]:
        return _differing({x: _secret_bits(function, good[x], outputs) for x in pool})

    plain, *others = function.ways
    _compare(chip, name, calls([*pair, *differing(outputs=True), *EDGES]), plain, wiping)
    _compare(chip, name, calls(pair), plain, wiping, interrupts=True)
    for way in others:
        secrets = [*pair, *differing(outputs=False), source.choice(pool[2:])]
        _compare(chip, name, calls(secrets), way, wiping)
    for cases in zip(*(islice(function.cases(chip, x), 1, None) for x in pair), strict=True):
        _compare(chip, name, dict(zip(pair, cases, strict=True)), plain, wiping)
    return None


def check_sources(chip: Chip, name: str, source: random.Random) -> None:
    """With no random bytes, a call must fail, and must give out nothing that it has computed."""
    function = FUNCTIONS[name]
    case = function.case(chip, source.randbytes(32))
    broken = {"fails": Rng(calls=0), "is stuck": Rng(stuck=source.randrange(256))}
    if not function.draws:
        broken |= {"is null": Rng(null=True), "writes nothing": Rng(silent=True)}
    for words, rng in broken.items():
        answer = chip.operate(name, *case.inputs, rng=rng)
        released = any(x == y for x, y in zip(case.outputs, answer.outputs, strict=True))
        if answer.status != function.failure or released:
            raise Fault(f"{name} gives status {answer.status} with a source that {words}")


def check_self_test(chip: Chip) -> None:
    """It must fail once the function in which it spends most of its time does nothing."""
    image = (chip.machine_for("self_test") or chip.machine).image
    run = chip.call("self_test")
    cycles = run.cycles
    for name, _ in run.profile.most_common():
        if name == chip.symbol("self_test") or name not in image.symbols:
            continue
        try:
            broken = Chip(boot(image.stubbed([name])), chip.settings).call("self_test")
        except Fault:
            return  # a crash is no success
        if broken.value != OK:
            return
        if broken.cycles != cycles:  # or else they were those of code after it that has no symbol
            raise Fault(f"self_test gives LS_OK though {name} does nothing")
    raise Fault("self_test calls nothing")
