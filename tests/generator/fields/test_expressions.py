"""Primes as people paste them, and what is refused."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from limbsmith.generator.errors import InputError
from limbsmith.generator.fields.expression import read_number, write_number
from limbsmith.generator.fields.pseudo_mersenne import PseudoMersenne
from limbsmith.generator.fields.registry import parse_prime, read_prime

POLY = 2**130 - 5
P256 = 2**256 - 2**224 + 2**192 + 2**96 - 1
SMOOTH = 2**216 * 3**137 - 1
X = -0xD201000000010000
BLS = (X - 1) ** 2 * (X**4 - X**2 + 1) // 3 + X


@pytest.mark.parametrize(
    "text",
    [
        *("2^130-5", " 2**130 - 5", "2^130 − 5", "2^130–5", "2^0130-05", "2 * * 1 30-5"),
        *(str(POLY), hex(POLY), hex(POLY).upper(), f"{POLY:_}", f"{POLY:,}", f"{POLY:#_x}"),
        *("(1 << 130) - 5", "2¹³⁰ − 5", "$p = 2^{130} - 5$.", "-5 + 4·2^2^7", "\ufeff2^130-5\r\n"),
    ],
)
def test_a_prime_as_typed(text):
    assert parse_prime(text) == PseudoMersenne(130, 5)


@pytest.mark.parametrize(
    ("text", "p"),
    [
        ("2^256 - 2^224 + 2^192 + 2^96 - 1", P256),
        ("2²²⁴(2³² − 1) + 2¹⁹² + 2⁹⁶ − 1", P256),
        ("p = FFFFFFFF 00000001 00000000 00000000\n    00000000 FFFFFFFF FFFFFFFF FFFFFFFF", P256),
        (P256.to_bytes(33).hex(":"), P256),
        ("2^216*3^137-1", SMOOTH),
        ("2²¹⁶3¹³⁷\u00a0−\u00a01", SMOOTH),
        (r"2^{216} \cdot 3^{137} - 1", SMOOTH),
        ("2^216 × 3^137 - 1", SMOOTH),
        ("(x-1)^2 (x^4 - x^2 + 1)/3 + x".replace("x", f"({X:#x})"), BLS),
    ],
)
def test_a_prime_as_published(text, p):
    assert read_prime(text) == p


@pytest.mark.parametrize("text", ["-2^2", "2^3^2", "1<<2+3", "7-2-1", "2*3^2", "12/2*3", "2--3"])
def test_the_operators_bind_as_in_python(text):
    assert read_number(text) == eval(text.replace("^", "**"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2^128-1", r"2\^128-1 is not prime: it is composite"),
        ("(2^61-1)*(2^89-1)", "composite"),
        ("318665857834031151167461", "composite"),  # a strong pseudoprime to the first 12 primes
        ("2^130-0", "it is even"),
        ("2^61-1", "from 64 to 521 bits, and this number has 61"),
        ("2^607-1", "from 64 to 521 bits, and this number has 607"),
        ("5-2^130", "not positive"),
        ("0", "not positive"),
        ("2^999999999-1", "too large"),
        ("9^9^9^9", "too large"),
        ("1<<2^4000", "too large"),
        ("2^4000*2^4000", "too large"),
        ("9" * 3000, "too large"),
        ("(" * 1000 + "3" + ")" * 1000, "nested"),
        ("-" * 3000 + "3", "nested"),
        ("1^" * 1000 + "1", "nested"),
        ("1+" * 500_000 + "1", "longer than the limit"),
        ("2^-1", "negative"),
        ("2^130/3", "not exact"),
        ("1/0", "not exact"),
        ("(2^130-5", "ends too soon"),
        ("2^130-5)", r"'\)' is out of place"),
        ("2^130-٥", "out of place"),
        ("1.5e30", "out of place"),
        ("0x", "out of place"),
        ("__import__('os')", "write it as"),
        ("", "write it as"),
    ],
    ids=lambda x: x[:20],
)
def test_a_bad_prime(text, message):
    with pytest.raises(InputError, match=message) as caught:
        parse_prime(text)
    assert len(str(caught.value)) < 250


@settings(max_examples=300)
@given(st.text("0123456789xf^*/+-()<²· ", max_size=12) | st.text(max_size=6))
def test_any_text_is_read_or_refused(text):
    try:
        assert isinstance(read_number(text), int)
    except InputError as error:
        assert "cannot read the prime" in str(error)


@pytest.mark.parametrize(
    "text",
    ["2^256-2^224+2^192+2^96-1", "2^256-2^32-977", "2^216*3^137-1", "2^64-2^32+1", "2^255+95"],
)
def test_a_shape_is_written_back(text):
    assert write_number(read_number(text)) == text


@given(st.integers(1, 2**521), st.integers(0, 300), st.integers(-1, 1))
def test_what_is_written_is_safe_and_reads_back(n, shift, last):
    text = write_number(n := (n << shift + 1) + last)
    assert re.fullmatch(r"[0-9a-fx^*+-]+", text) and len(text) <= len(hex(n))
    assert read_number(text) == n
