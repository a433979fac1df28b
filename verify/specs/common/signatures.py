"""SHA-512, and the operations and checks that every signature scheme has."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from hashlib import sha512
from typing import TYPE_CHECKING

from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.emulators import Buffer
from limbsmith.verify.specs.common import signature_tests as signatures
from limbsmith.verify.specs.function import (
    BAD_KEY,
    BAD_SIGNATURE,
    FAULT,
    KEY,
    MESSAGE,
    OK,
    PUBLIC,
    SECRET,
    Case,
    Check,
    Operation,
    Parameter,
    Protocol,
    out,
)

if TYPE_CHECKING:
    from limbsmith.verify.harness.chip import Chip

KEY_SIZE = 102
STATE_SIZE, VERIFIER_SIZE = 224, 328  # of ls_sha512_state and ls_verifier, on every target


def stream(chip: Chip, stem: str, signature: bytes, pk: bytes, pieces: Iterable[bytes]) -> int:
    """The verdict of the streaming form. Afterwards the verifier must be spent."""
    verifier, call = Buffer.output(VERIFIER_SIZE), chip.call
    statuses = {call(f"{stem}_verify_init", verifier, Buffer(signature), Buffer(pk)).value}
    for piece in pieces:
        statuses.add(call(f"{stem}_verify_update", verifier, Buffer(piece), len(piece)).value)
    verdict = call(f"{stem}_verify_final", verifier).value
    if statuses != {OK} or call(f"{stem}_verify_final", verifier).value != FAULT:
        raise Fault(f"{stem}_verify_init, _update or _final gives the wrong status")
    return verdict


@dataclass(frozen=True)
class Scheme:
    stem: str
    kind: int
    public_key: Callable[[bytes], bytes]  # of a seed
    sign: Callable[[bytes, bytes], bytes]  # a message, with a seed
    small_keys: tuple[bytes, ...]  # some of small order, besides 32 zero bytes

    def key(self, seed: bytes) -> bytes:
        return signatures.signing_key(self.kind, seed, self.public_key(seed))

    @property
    def operations(self) -> dict[str, Operation]:
        """The message is empty, as in the peers' figures."""
        key, pk, sign = self.key, self.public_key, self.sign
        return {
            f"{self.stem}_keypair": Operation(
                (out(KEY_SIZE), out(32), SECRET), lambda _, k: Case((k,), (key(k), pk(k)))
            ),
            f"{self.stem}_sign": Operation(
                (out(64), KEY, MESSAGE), lambda _, k: Case((key(k), b""), (sign(k, b""),))
            ),
            f"{self.stem}_verify": Operation(
                (PUBLIC, PUBLIC, MESSAGE),
                lambda _, k: Case((sign(k, b""), pk(k), b""), ()),
                varies=True,
            ),
        }

    @property
    def checks(self) -> list[Check]:
        sign, verify = f"{self.stem}_sign", f"{self.stem}_verify"
        streaming = tuple(f"{verify}_{step}" for step in ("final", "init", "update"))
        return [
            Check((sign,), "a message, and damaged keys", self._check_signing),
            Check((verify,), "forgeries", self._check_forgeries),
            Check(streaming, "a message in pieces", self._check_streaming),
            Check((verify,), "keys of small order", self._check_small_keys),
        ]

    def _check_signing(self, chip: Chip, source: random.Random) -> None:
        name, seed, message = f"{self.stem}_sign", source.randbytes(32), source.randbytes(131)
        key = self.key(seed)
        chip.expect(name, Case((key, message), (self.sign(seed, message),)), misalign=1)
        flipped = bytearray(key)
        flipped[source.randrange(KEY_SIZE)] ^= 1 << source.randrange(8)
        half_written, other_kind = key[:50].ljust(KEY_SIZE, b"\xff"), signatures.seal(9, key[2:-4])
        for damaged in bytes(flipped), half_written, other_kind, bytes(KEY_SIZE):
            chip.expect(name, Case((damaged, message), (bytes(64),), BAD_KEY))

    def _check_forgeries(self, chip: Chip, source: random.Random) -> None:
        seed, message = source.randbytes(32), source.randbytes(5)
        signature, pk = self.sign(seed, message), self.public_key(seed)
        for inputs, status in (
            ((signature, pk, message + b"!"), BAD_SIGNATURE),
            ((signature[:32] + b"\xff" * 32, pk, message), BAD_SIGNATURE),
            ((signature, b"\xff" * 32, message), BAD_KEY),
        ):
            chip.expect(f"{self.stem}_verify", Case(inputs, (), status))

    def _check_small_keys(self, chip: Chip, source: random.Random) -> None:
        for pk in bytes(32), *self.small_keys:
            for signature in bytes(64), b"\xff" * 64:
                inputs = (signature, pk, source.randbytes(7))
                chip.expect(f"{self.stem}_verify", Case(inputs, (), BAD_KEY))

    def _check_streaming(self, chip: Chip, source: random.Random) -> None:
        seed, pieces = source.randbytes(32), [source.randbytes(n) for n in (1, 0, 200, 119)]
        signature, pk = self.sign(seed, b"".join(pieces)), self.public_key(seed)
        for given, status in (pieces, OK), (pieces[1:], BAD_SIGNATURE):
            if stream(chip, self.stem, signature, pk, given) != status:
                raise Fault(f"{self.stem}_verify_final is wrong under the seed {seed.hex()}")
        if stream(chip, self.stem, bytes(64), bytes(32), pieces) != BAD_KEY:
            raise Fault(f"{self.stem}_verify_final does not refuse a key of 32 zero bytes")


def _hashed(data: bytes) -> Case:
    return Case((data,), (sha512(data).digest(),))


def _check_padding(chip: Chip, source: random.Random) -> None:
    for length in 0, 111, 112, 128, 257:
        chip.expect("sha512", _hashed(source.randbytes(length)), misalign=length % 4)


def _check_states(chip: Chip, source: random.Random) -> None:
    """A state is refused when it is zeroed, erased or finished. An open one may lie anywhere."""
    data, call = Buffer(source.randbytes(131)), chip.call
    used, digest = Buffer.output(STATE_SIZE, 1), Buffer.output(64)
    statuses = [
        call("sha512_init", used).value,
        call("sha512_update", used, data, len(data.data)).value,
        call("sha512_final", used, digest).value,
    ]
    if statuses != [OK] * 3 or digest.data != sha512(data.data).digest():
        raise Fault(f"sha512_final is wrong for {data.data.hex()}")
    for contents in used.data, bytes(STATE_SIZE), b"\xff" * STATE_SIZE:
        state, digest = Buffer(contents, True), Buffer.output(64)
        statuses = [call("sha512_update", state, data, length).value for length in (0, 131)]
        statuses.append(call("sha512_final", state, digest).value)
        if statuses != [FAULT] * 3 or any(digest.data):
            raise Fault("sha512_update or sha512_final accepts a state that is not open")


def _rare_inputs(name: str) -> list[list[int]]:
    key = signatures.seal(1, bytes(range(KEY_SIZE - 6)))
    return [[*key[:-4], int.from_bytes(key[-4:], "little")]] * (name == "signing_key_is_intact")


PROTOCOLS = [
    Protocol(
        {
            "sha512": Operation(
                (out(64), Parameter("message", secret=True)), lambda _, k: _hashed(k)
            )
        },
        [
            Check(("sha512",), "lengths at the ends of blocks", _check_padding),
            Check(
                ("sha512_final", "sha512_init", "sha512_update"),
                "states that are not open",
                _check_states,
            ),
        ],
        lambda _: signatures.TESTS,
        rare_inputs=_rare_inputs,
        benched=("sha512_compress",),
    )
]
