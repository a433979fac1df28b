"""What a description holds is known only when the kernel runs, so Python must not decide on it."""

from typing import NoReturn

from .recorder import Recorder


class Symbolic:
    """Refuses the questions that Python would silently answer by an object's identity or length."""

    __slots__ = ()
    b: Recorder

    def _recorder(self) -> Recorder:
        return self.b

    def _refuse(self, question: str, cure: str) -> NoReturn:
        self._recorder().fail(f"{question} a value that is known only when the kernel runs: {cure}")

    def __bool__(self) -> bool:
        cure = "join bits with &, | and ^ 1, and choose with select(bit, x, y) or x.unless(bit, y)"
        self._refuse("`if`, `while`, `and`, `or` and `not` cannot test", cure)

    def __eq__(self, other: object) -> bool:
        cure = "the bit is (x ^ y).is_zero() for numbers, and (x - y).is_zero() for elements"
        self._refuse("==, != and `in` cannot compare", cure)

    def __contains__(self, item: object) -> bool:
        return self == item

    def __hash__(self) -> int:
        self._refuse("a set or a dict cannot look up", "use scan(b, out, table, index)")

    def __lt__(self, other: object) -> bool:
        cure = "the bit for x < y is x.wrapping_minus(y, limbs)[1] & 1"
        self._refuse("<, >, `min`, `max` and `sorted` cannot order", cure)

    __le__ = __gt__ = __ge__ = __lt__

    def __index__(self) -> int:
        cure = "repeat with b.loop(count), and index with table.at(index) or scan"
        self._refuse("Python cannot count, index or shift by", cure)
