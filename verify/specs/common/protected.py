"""What the declarations of functions with key objects and random sources are made of."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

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


def damaged(stored: bytes, source: random.Random | None = None, start: int = 0) -> bytes:
    """A key object with one bit flipped: a fixed one, or a random one from byte `start` on."""
    at, bit = (source.randrange(start, len(stored)), source.randrange(8)) if source else (40, 4)
    return stored[:at] + bytes([stored[at] ^ 1 << bit]) + stored[at + 1 :]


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
    judge: Callable[[Answer, bytes], object] = lambda *_: None,
) -> Check:
    """The source is null, or stuck, or fails after each number of `calls`."""

    def run(chip: Chip, source: random.Random) -> None:
        good = case(secret := source.randbytes(32))
        stuck = (Rng(stuck=byte) for byte in (0, 0x55, 0xFF))
        for rng in Rng(null=True), *stuck, *(Rng(calls=n) for n in calls):
            answer = chip.operate(name, *good.inputs, rng=rng)
            pairs = zip(good.outputs, answer.outputs, strict=True)
            if answer.status != RNG_FAILED or any(any(y) for x, y in pairs if x):
                raise Fault(f"{chip.symbol(name)} gives status {answer.status} with {rng}")
            judge(answer, secret)

    return Check("a source that goes wrong", run)


@dataclass(frozen=True)
class MaskedKey:
    """A kind of key object that each use renews. `calls` are those of `bad_source_check`."""

    size: int
    # Raises Fault unless a key object holds a secret. The string names the occasion.
    require: Callable[[bytes, bytes, str], object]
    usable: Callable[[bytes], bytes] = lambda k: k  # Any 32 bytes become a secret that it accepts.

    def _keeping(self, case: Case, position: int, secret: bytes) -> Case:
        """That output must be a key object of the secret, and a good call must renew its masks."""

        def judge(answer: Answer) -> None:
            self.require(left := answer.outputs[position], secret, "after the call")
            if answer.status == OK and left in case.inputs:
                raise Fault("the key object's masks are not renewed")

        return replace(case, judge=judge)

    def creation(
        self, name: str, given: str, case: Callable[[bytes], Case], calls: Iterable[int]
    ) -> Function:
        """A function that makes one, and a public key, from the secret that it is `given`."""

        def blank_or_whole(answer: Answer, secret: bytes) -> None:
            if any(answer.output):
                self.require(answer.output, secret, "after a failure of the source")

        return Function(
            name,
            (
                key_buffer("out", self.size),
                out("pk", 32),
                Parameter(given, "in", 32, secret=True),
                RNG,
            ),
            lambda _, k: [self._keeping(case(k), 0, k)],
            typical=case,
            checks=[bad_source_check(name, case, calls, blank_or_whole)],
            benched=True,
        )

    def use(
        self,
        name: str,
        result: Parameter,
        operand: Parameter,
        case: Callable[[bytes, bytes], Case],
        operands: Sequence[bytes],
        *checks: Check,
        calls: Iterable[int] = (),
    ) -> Function:
        """A function of one and an operand, such as a peer's key. The first of `operands` is good.

        The key object must outlast each call. A damaged one must be refused, and left as it is.
        """

        def samples(_: Chip, k: bytes) -> Iterator[Case]:
            secret = self.usable(k)
            cases = (self._keeping(case(secret, x), 1, secret) for x in operands)
            yield (good := next(cases))
            broken = damaged(good.inputs[0])
            others = *cases, Case((broken, operands[0]), (None, broken), BAD_KEY)
            yield from sorted(others, key=lambda x: x.status == OK)  # The second is refused.

        def typical(k: bytes) -> Case:
            """The message that is measured is empty, as the peers' is."""
            return case(self.usable(k), b"" if operand.kind == "message" else operands[0])

        def whole(answer: Answer, secret: bytes) -> None:
            self.require(answer.outputs[1], secret, "after a failure of the source")

        checks += (bad_source_check(name, typical, calls, whole),)
        parameters = result, key_buffer("updated", self.size), operand, RNG
        return Function(name, parameters, samples, typical=typical, checks=checks, benched=True)
