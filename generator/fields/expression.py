"""Reads a whole number as papers and standards write it, and writes one back briefly.

    shift   = sum {"<<" sum}
    sum     = product {("+" | "-") product}
    product = signed {("*" | "/") signed}      the * may be left out beside a bracket
    signed  = ("+" | "-") signed | atom ["^" signed]
    atom    = number | "(" shift ")"

The text is never run as Python, and every step is refused before it can grow large.
"""

import re
from typing import NoReturn

from ..errors import InputError

MAX_LENGTH = 4000  # characters
MAX_DEPTH = 40  # of brackets, signs and exponents within one another
MAX_STEP_BITS = 4096  # of any value on the way
MAX_TERMS, MAX_TAIL = 8, 2**16 - 1  # of a sum of powers of two, and of the number that ends it

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_SIGNS = {
    "-": "−–—‐‑‒",
    "*": "×·⋅∙•∗",
    "^": "ˆ",
    "(": "{[",
    ")": "}]",
    "": "_$\u00ad\u200b\u2060\ufeff",  # the last four cannot be seen
    **{str(digit): raised for digit, raised in enumerate(_SUPERSCRIPTS)},
}
_PLAIN = {ord(sign): plain for plain, signs in _SIGNS.items() for sign in signs}
_TOKEN = re.compile(r"0x[0-9a-f]+|[0-9]+|<<|.")
_ADVICE = "write it as an expression such as 2^256-2^32-977, in decimal, or in hexadecimal after 0x"


def _plain(text: str) -> str:
    """The same number in ASCII, with no spaces, no name before it and one way to write a sign."""
    text = re.sub(f"[{_SUPERSCRIPTS}]+", r"^(\g<0>)", "".join(text.split()).lower())
    text = re.sub(r"\\cdot|\\times", "*", text.translate(_PLAIN).replace("**", "^"))
    text = re.sub(r"^[a-z][a-z0-9]{0,15}:?=", "", text).rstrip(".,;")
    if re.fullmatch(r"[0-9]{1,3}(,[0-9]{3})+", text):
        return text.replace(",", "")
    # Standards leave out the 0x, and OpenSSL puts a colon between bytes.
    if re.fullmatch(r"[0-9a-f]{2}(:[0-9a-f]{2})+|(?=.*[a-f])[0-9a-f]+", text):
        return "0x" + text.replace(":", "")
    return text


class _Reader:
    def __init__(self, text: str) -> None:
        self._quoted = repr(text[:60]) + ("..." if len(text) > 60 else "")
        if len(text) > MAX_LENGTH:
            self._refuse(f"it is longer than the limit of {MAX_LENGTH:,} characters")
        self._tokens = ["", *_TOKEN.findall(_plain(text)), ""]
        self._at, self._depth = 1, 0

    def _refuse(self, reason: str) -> NoReturn:
        raise InputError(f"cannot read the prime {self._quoted}: {reason}")

    def _unexpected(self) -> NoReturn:
        token = self._tokens[self._at]
        problem = f"{token[:20]!a} is out of place" if token else "it ends too soon"
        self._refuse(f"{problem}; {_ADVICE}")

    def _takes(self, token: str) -> bool:
        if found := self._tokens[self._at] == token:
            self._at += 1
        return found

    def _require_room(self, bits: int) -> None:
        if bits > MAX_STEP_BITS:
            self._refuse(f"it is too large, as a part of it has more than {MAX_STEP_BITS} bits")

    def whole(self) -> int:
        value = self._shift()
        return self._unexpected() if self._tokens[self._at] else value

    def _shift(self) -> int:
        value = self._sum()
        while self._takes("<<"):
            value = self._times(value, self._power(2, self._sum()))
        return value

    def _sum(self) -> int:
        value = self._product()
        while self._tokens[self._at] in ("+", "-"):
            value += -self._product() if self._takes("-") else self._product()
        return value

    def _product(self) -> int:
        value = self._signed()
        while True:
            before, token = self._tokens[self._at - 1 : self._at + 1]
            if self._takes("*") or token == "(" or (before == ")" and re.match("[0-9]", token)):
                value = self._times(value, self._signed())
            elif self._takes("/"):
                if not (divisor := self._signed()) or value % divisor:
                    self._refuse("a division in it is not exact")
                value //= divisor
            else:
                return value

    def _signed(self) -> int:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            self._refuse(f"it is nested more than {MAX_DEPTH} deep")
        if self._takes("-"):
            value = -self._signed()
        elif self._takes("+"):
            value = self._signed()
        else:
            value = self._atom()
            if self._takes("^"):
                value = self._power(value, self._signed())
        self._depth -= 1
        return value

    def _atom(self) -> int:
        if self._takes("("):
            value = self._shift()
            return value if self._takes(")") else self._unexpected()
        if not re.match("[0-9]", token := self._tokens[self._at]):
            self._unexpected()
        self._at += 1
        value = int(token, 16 if token.startswith("0x") else 10)
        self._require_room(value.bit_length())
        return value

    def _times(self, x: int, y: int) -> int:
        self._require_room((product := x * y).bit_length())
        return product

    def _power(self, base: int, exponent: int) -> int:
        if exponent < 0:
            self._refuse("an exponent in it is negative")
        self._require_room((base.bit_length() - 1) * exponent)
        value: int = base**exponent
        self._require_room(value.bit_length())
        return value


def read_number(text: str) -> int:
    return _Reader(text).whole()


def _as_powers_of_two(n: int) -> str | None:
    """Each term is the power that is nearest to what is left, as in 2^256-2^32-977."""
    terms = ""
    for _ in range(MAX_TERMS):
        if abs(n) <= MAX_TAIL:
            return (f"{terms}{n:+}" if n else terms).removeprefix("+")
        k = (3 * abs(n) // 2).bit_length() - 1
        terms += f"+2^{k}" if n > 0 else f"-2^{k}"
        n += -(2**k) if n > 0 else 2**k
    return None


def _as_product(n: int, last: int) -> str | None:
    """As in 2^216*3^137-1, if n − last is a product of small numbers."""
    rest, factors = n - last, []
    for base in 2, 3, 5, 7, 11, 13:
        exponent = 0
        while rest and rest % base == 0:
            rest, exponent = rest // base, exponent + 1
        if exponent:
            factors.append(f"{base}^{exponent}" if exponent > 1 else str(base))
    if not factors or not 0 < rest < 2**32:
        return None
    return "*".join(factors if rest == 1 else [*factors, str(rest)]) + f"{last:+}"


def write_number(n: int) -> str:
    """A short text that `read_number` takes back to this positive number.

    It has only digits, a to f, x, ^, *, + and -. So it cannot end a comment, and within double
    quotes a shell leaves it alone.
    """
    ways = _as_powers_of_two(n), _as_product(n, -1), _as_product(n, 1), f"{n:#x}"
    return min(filter(None, ways), key=len)
