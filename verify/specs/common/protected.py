"""What the declarations of functions with key objects and random sources are made of."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.chip import Answer, Case, Chip, Rng
from limbsmith.verify.harness.prototype import Parameter
from limbsmith.verify.specs.function import (
    BAD_KEY,
    OK,
    RNG,
    RNG_FAILED,
    Check,
    Function,
    key_buffer,
    out,
)

# Raises Fault unless a key object holds a secret. The string names the occasion, for the message.
RequireKey = Callable[[bytes, bytes, str], object]


def damaged(stored: bytes, source: random.Random | None = None, start: int = 0) -> bytes:
    """A key object with one bit flipped: a fixed one, or a random one from byte `start` on."""
    at, bit = (source.randrange(start, len(stored)), source.randrange(8)) if source else (40, 4)
    return stored[:at] + bytes([stored[at] ^ 1 << bit]) + stored[at + 1 :]


def _keeping(case: Case, position: int, require: RequireKey, secret: bytes) -> Case:
    """That output must be a key object of the secret, and a good call must give it new masks."""

    def judge(answer: Answer) -> None:
        require(left := answer.outputs[position], secret, "after the call")
        if answer.status == OK and left in case.inputs:
            raise Fault("the key object's masks are not renewed")

    return replace(case, judge=judge)


def key_creation(
    name: str,
    size: int,
    given: Parameter,
    case: Callable[[bytes], Case],
    require: RequireKey,
    *checks: Check,
) -> Function:
    """A function that makes a masked key object and a public key from the secret it is `given`."""
    parameters = key_buffer("out", size), out("pk", 32), given, RNG
    return Function(
        name,
        parameters,
        lambda _, k: [_keeping(case(k), 0, require, k)],
        typical=case,
        checks=checks,
        benched=True,
    )


def key_use(cases: Iterable[Case], require: RequireKey, secret: bytes) -> Iterator[Case]:
    """The samples of a function that takes an output, a masked key object and one more input.

    The key object must outlast each of the cases, of which the first is good. That one is also
    made with a damaged key object, which must be refused and left as it is.
    """
    good = next(others := iter(cases))
    yield _keeping(good, 1, require, secret)
    kept = [_keeping(case, 1, require, secret) for case in others]
    broken = damaged(good.inputs[0])
    kept.append(Case((broken, *good.inputs[1:]), (None, broken), BAD_KEY))
    yield from sorted(kept, key=lambda case: case.status == OK)  # The second sample is refused.


def expect_refusal(chip: Chip, name: str, case: Case) -> Answer:
    """A protected function that refuses must leave random bytes in its output."""
    answer = chip.expect(name, case)
    if case.status != OK and len(set(answer.output)) < 16:
        raise Fault(f"{name} fails, and leaves {answer.output.hex()}, which is not random")
    return answer


def bad_source_check(
    name: str,
    case: Callable[[bytes], Case],
    calls: Iterable[int],
    require: RequireKey | None = None,
    makes_key: bool = False,
) -> Check:
    """The source is null, or stuck, or fails after each number of `calls`.

    With `require`, the key object must outlast the failure, though a new one may be left as zeros.
    """

    def run(chip: Chip, source: random.Random) -> None:
        good = case(secret := source.randbytes(32))
        stuck = (Rng(stuck=byte) for byte in (0, 0x55, 0xFF))
        for rng in Rng(null=True), *stuck, *(Rng(calls=n) for n in calls):
            answer = chip.operate(name, *good.inputs, rng=rng)
            pairs = zip(good.outputs, answer.outputs, strict=True)
            if answer.status != RNG_FAILED or any(any(y) for x, y in pairs if x):
                raise Fault(f"{chip.symbol(name)} gives status {answer.status} with {rng}")
            left = answer.output if makes_key else answer.outputs[-1]
            if require and (any(left) or not makes_key):
                require(left, secret, "after a failure of the source")

    return Check("a source that goes wrong", run)
