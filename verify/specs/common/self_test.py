"""What every library has: its self-test."""

from collections.abc import Callable
from functools import cache

from limbsmith.generator.curves.registry import components_of
from limbsmith.generator.settings import Settings
from limbsmith.verify.specs.function import Case, Operation, Protocol

SELF_TEST_INPUT = bytes(range(1, 7 * 32, 7))


@cache
def known_answers(settings: Settings) -> list[bytes]:
    """By the oracle, in the order in which the self-test comes to them."""
    from limbsmith.verify.specs.functions import PROTOCOLS  # of which this is one

    oracles = {name: x for protocol in PROTOCOLS for name, x in protocol.self_tests.items()}
    tested = (part.self_test for part in components_of(settings.features))
    return [oracles[test[0]](SELF_TEST_INPUT) for test in tested if test]


def _kernel_tests(settings: Settings) -> dict[str, Callable[..., bool]]:
    def is_known(answer: list[int], result: list[int], index: int) -> bool:
        return answer == [bytes(result) == known_answers(settings)[index]]

    return {"is_known_answer": is_known}


PROTOCOLS = [
    Protocol({"self_test": Operation((), lambda *_: Case((), ()))}, kernel_tests=_kernel_tests)
]
