"""The specifications of the kernels that bitwise.py proves.

Each gets the proof, the numbers of the output with any returned bit after them, the numbers of each
input, and each count. It gives pairs that must be equal.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import or_, xor
from typing import TYPE_CHECKING

from limbsmith.generator.curves.fourq.constants import BASIS
from limbsmith.generator.curves.fourq.method import method_of
from limbsmith.generator.settings import Settings
from limbsmith.verify.proof.execution.values import Value, field, is_zero
from limbsmith.verify.specs.common.self_test import known_answers
from limbsmith.verify.specs.common.signature_tests import root_fractions
from limbsmith.verify.specs.curve25519.reference import ORDER
from limbsmith.verify.specs.kernel import EXACT, Specification

if TYPE_CHECKING:
    from limbsmith.verify.proof.bits.bitwise import BitProof

Numbers = Sequence[Value]
Equations = Iterable[tuple[Value, Value]]
CRC_POLYNOMIAL, CRC_ONES = 0xEDB88320, 2**32 - 1
KEY_VERSION = 1


def _gives(function: Callable[..., Numbers]) -> Callable[..., Equations]:
    return lambda proof, r, *inputs: zip(r, function(proof, *inputs), strict=True)


def _same(xs: Numbers, ys: Numbers) -> Value:
    return is_zero(reduce(or_, (x ^ y for x, y in zip(xs, ys, strict=True))))


def _prepares_swap(proof: BitProof, r: Numbers, swaps: Numbers, index: int) -> Equations:
    half, bit, (keep, take) = proof.subject.limb_bits // 2, field(swaps[4], index, 1), r[2:]
    for factor, drawn in zip(r[:2], swaps[:2], strict=True):
        yield factor, drawn % 2**29 | is_zero(drawn % 2**29)
    yield keep % 2**half, 1 - bit
    yield take % 2**half, bit
    yield (keep ^ take) >> half, swaps[2] % 2**half


def _crcs(numbers: Numbers, width: int) -> Numbers:
    """The CRC-32 of the first number, of the first two, and so on, a bit at a time."""
    crc, found = CRC_ONES, []
    for number in numbers:
        crc ^= number
        for _ in range(width):
            crc = crc >> 1 ^ crc % 2 * CRC_POLYNOMIAL
        found.append(crc ^ CRC_ONES)
    return found


def _is_intact(proof: BitProof, key: Numbers, kind: int) -> Numbers:
    (checksum,) = proof.result_of("signing_key_checksum", *key[:-1])
    return [_same((key[0], key[1], key[-1]), (kind, KEY_VERSION, checksum))]


def _big_endian(octets: Numbers) -> list[Value]:
    eights = (octets[at : at + 8] for at in range(0, len(octets), 8))
    return [sum(x << 56 - 8 * n for n, x in enumerate(eight)) for eight in eights]


def _octets(words: Numbers) -> Numbers:
    return [field(x, 56 - 8 * n, 8) for x in words for n in range(8)]


def _rotations(x: Value, *counts: int) -> Value:
    return reduce(xor, ((x >> n) + (x % 2**n << 64 - n) for n in counts))


def _compress(proof: BitProof, before: Numbers, block: Numbers) -> Numbers:
    """FIPS 180-4, section 6.4.2."""
    wrapped = partial(proof.wrapped, count=64)
    w = _big_endian(block)
    for t in range(16, 80):
        sigma0 = _rotations(w[t - 15], 1, 8) ^ w[t - 15] >> 7
        sigma1 = _rotations(w[t - 2], 19, 61) ^ w[t - 2] >> 6
        w.append(wrapped(sigma1 + w[t - 7] + sigma0 + w[t - 16]))
    a, b, c, d, e, f, g, h = start = _big_endian(before)
    for t, k in enumerate(root_fractions(3, 80)):
        t1 = h + _rotations(e, 14, 18, 41) + (e & f ^ (2**64 - 1 - e) & g) + k + w[t]
        t2 = _rotations(a, 28, 34, 39) + (a & b ^ a & c ^ b & c)
        a, b, c, d, e, f, g, h = wrapped(t1 + t2), a, b, c, wrapped(d + t1), e, f, g
    return _octets([wrapped(x + y) for x, y in zip(start, (a, b, c, d, e, f, g, h), strict=True)])


def _signed_rows(digits: Numbers, rows: int, step: int = 1) -> Iterator[Value]:
    """Row r is Σ ±(bit r of digit n)·2^(step·n). Bit 0 is the sign, and counts as set."""

    def signed(digit: Value, row: int) -> Value:
        minus = digit % 2
        return (field(digit | 1, row, 1) ^ minus) - minus  # the bit, negated if minus is 1

    return (sum(signed(d, row) << step * n for n, d in enumerate(digits)) for row in range(rows))


def _recodes_parts(proof: BitProof, digits: Numbers, parts: Numbers) -> Equations:
    """The last basis vector is added if the first part is even."""
    even = 1 - parts[0] % 2
    sums = (x + even * (step % 2**64) for x, step in zip(parts, BASIS[3], strict=True))
    return zip(_signed_rows(digits, 4), [proof.wrapped(x, 64) for x in sums], strict=True)


def _recodes(stem: str, rows: int, weight: int, step: int, count: int) -> Callable[..., Equations]:
    """The first `count` digits sum to the odd residue of k. Row r is worth 2^(weight·r)."""

    def equations(proof: BitProof, digits: Numbers, k: Numbers) -> Equations:
        (odd,) = proof.result_of(f"{stem}_odd_residue", *k)
        signed = _signed_rows(digits[:count], rows, step)
        yield sum(row << weight * n for n, row in enumerate(signed)), odd | 1

    return equations


def _joins(proof: BitProof, digits: Numbers, masked: Numbers, parts: Numbers) -> Equations:
    for row, (x, y) in enumerate(zip(masked, parts, strict=True)):
        total = sum(field(digit, row, 1) << n for n, digit in enumerate(digits))
        yield total, proof.wrapped(x + y, len(digits))
        yield proof.bounds[x] + proof.bounds[y] >> len(digits), 0  # so nothing wraps


def specifications(settings: Settings) -> dict[str, Specification]:
    method, teeth = method_of(settings), settings.comb[0]
    window = method.window or 0
    columns = {"fourq": method.comb.columns, "ed25519": replace(method.comb, order=ORDER).columns}
    functions: dict[str, Callable[..., Numbers]] = {
        "x25519_swap_bits": lambda _, k, mask: [(k[0] ^ 2 * k[0] ^ mask[0]) % 2**256],
        "guard_step": lambda proof, steps: [proof.wrapped(steps[0] + 1, 32)],
        "is_known_answer": lambda _, result, n: [_same(result, known_answers(settings)[n])],
        "signing_key_checksum": lambda _, body: _crcs(body, 8)[-1:],
        "signing_key_is_intact": _is_intact,
        "sha512_start": lambda _: _octets(root_fractions(2, 8)),
        "sha512_compress": _compress,
    }
    table: dict[str, Callable[..., Equations]] = {
        **{name: _gives(function) for name, function in functions.items()},
        "x25519_prepare_swap": _prepares_swap,
        "fourq_recode": _recodes_parts,
        "fourq_recode_window": _recodes("fourq", window, 1, window, method.digits),
        "fourq_join_parts": _joins,
        **{f"{x}_recode_comb": _recodes(x, teeth, n, 1, n) for x, n in columns.items()},
    }
    checksum = _gives(lambda proof, body, pairs: [proof.once(_crcs, body, 16)[pairs - 1]])
    return {name: Specification(EXACT, equations=x) for name, x in table.items()} | {
        "guard_checksum": Specification(EXACT, equations=checksum, looped=True)
    }
