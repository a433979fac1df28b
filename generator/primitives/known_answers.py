"""The kernel that holds what the self-test must find, so that C needs no table of its own."""

from collections.abc import Sequence

from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.numbers import Number
from ..dsl.signature import Count, Input, Kernel, byte_string

SIZE = 32


def known_answer_kernel(answers: Sequence[bytes]) -> Kernel:
    def describe(b: Builder, result: Ref, index: Number) -> Number:
        data = b"".join(answers)
        known = b.constant("known_answers", byte_string(1).repeat(len(data)), *data)
        answer = known.at(index, SIZE)
        with b.loop(SIZE) as loop:
            differences = loop.carry(0, 255, secret=False)
            differences.value |= loop.walk(result).load() ^ loop.walk(answer).load()
        return differences.value.is_zero()

    parameters = (
        Input("result", byte_string(1).repeat(SIZE), secret=False),
        Count("index", len(answers) - 1, min=0),
    )
    summary = "compares a result with one of the self-test's known answers"
    return Kernel("is_known_answer", summary, parameters, describe, "they are the same")
