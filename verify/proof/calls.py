"""The sample calls of each public function, for the run with taint."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from generator.settings import Settings
from verify.protocol import Operation
from verify.protocols import OPERATIONS
from verify.protocols.signatures import VERIFIER_SIZE

KEY_HEADER = 2  # a key object's kind and version, which are public
PLAIN_SECRETS = (32, 64)  # the sizes of secrets that are not key objects
LENGTH = 300  # of a message: enough for a part of a block, a whole one, and a rest
# The caller's own two; one that has no input; and ls_sha512 under another name.
NOT_RUN = ("random_bytes", "WATCHDOG_HOOK", "self_test", "crypto_sha512")


@dataclass(frozen=True)
class Bytes:
    """A buffer. All of it is unknown, but for `known`, from the offset `at`."""

    size: int
    known: bytes = b""
    at: int = 0


class Source:
    """An ls_rng."""


Argument = Bytes | Source | int


@dataclass(frozen=True)
class Call:
    arguments: tuple[Argument, ...]
    has_secrets: bool = True  # if so, even its public inputs are left unknown


def _arguments(operation: Operation) -> Iterator[Argument]:
    chip: Any = None  # no sample needs one
    given = iter(operation.case(chip, bytes(range(32))).inputs)
    for parameter in operation.parameters:
        if parameter.kind == "rng":
            yield from (Source(), 0)
        elif parameter.kind == "out":
            yield Bytes(parameter.size)
        elif not operation.has_secrets:
            yield _known(data := next(given))
            yield from [len(data)] * (parameter.kind == "message")
        elif parameter.kind == "message":
            next(given)
            yield from _MESSAGE
        else:
            size = len(data := next(given))
            yield Bytes(size, b"" if size in PLAIN_SECRETS else data[:KEY_HEADER])


def _known(data: bytes) -> Bytes:
    return Bytes(len(data), data)


def _hash_state(length: int) -> Bytes:
    return Bytes(200, length.to_bytes(8, "little"), 192)


def _secret(*arguments: Argument) -> list[Call]:
    return [Call(arguments)]


def _public(*arguments: Argument) -> list[Call]:
    return [Call(arguments, has_secrets=False)]


_SHORT, _LONG, _MESSAGE = Bytes(32), Bytes(64), (Bytes(LENGTH), LENGTH)
# Each kernel's verdict is taken both ways, so any bytes serve. These mark a verifier as open.
_ANY = {size: _known(b"\xa7" * size) for size in (32, 64, VERIFIER_SIZE)}
_VERIFIER = _ANY[VERIFIER_SIZE]
_VERIFYING: dict[str, tuple[Argument, ...]] = {
    "init": (_VERIFIER, _ANY[64], _ANY[32]),
    "update": (_VERIFIER, _ANY[64], 64),
    "final": (_VERIFIER,),
    "hardened": (_ANY[64], _ANY[32], _ANY[64], 64),
    "final_hardened": (_VERIFIER, _VERIFIER),
}
_STREAMING = {
    "sha512_init": _secret(Bytes(200)),
    "sha512_update": _secret(_hash_state(1), *_MESSAGE),
    "sha512_final": _secret(_hash_state(1), _LONG) + _secret(_hash_state(120), _LONG),
} | {
    f"{stem}_verify_{name}": _public(*arguments)
    for stem in ("schnorrq", "ed25519")
    for name, arguments in _VERIFYING.items()
}
_WITH_TWINS: dict[str, tuple[Argument, ...]] = {
    "CompressedPublicKeyGeneration": (_SHORT, _SHORT),
    "CompressedKeyGeneration": (_SHORT, _SHORT),
    "CompressedSecretAgreement": (_SHORT, _SHORT, _SHORT),
    "PublicKeyGeneration": (_SHORT, _LONG),
    "KeyGeneration": (_SHORT, _LONG),
    "SecretAgreement": (_SHORT, _LONG, _SHORT),
    "SchnorrQ_KeyGeneration": (_SHORT, _SHORT),
    "SchnorrQ_FullKeyGeneration": (_SHORT, _SHORT),
    "SchnorrQ_Sign": (_SHORT, _SHORT, *_MESSAGE, _LONG),
}
_FOURQLIB = {
    "eccset": _secret(_LONG),
    "ecc_mul": [Call((_LONG, _SHORT, _LONG, clear)) for clear in (0, 1)],
    "ecc_mul_SCA_secure": [Call((_LONG, _LONG, _SHORT, _LONG, clear)) for clear in (0, 1)],
    "ecc_mul_fixed": _secret(_SHORT, _LONG),
    "ecc_mul_double": _public(_ANY[32], _ANY[64], _ANY[32], _LONG),
    "SchnorrQ_Verify": _public(_ANY[32], _ANY[64], 64, _ANY[64], Bytes(4)),
    **{name: _secret(*given) for name, given in _WITH_TWINS.items()},
    **{f"{name}_SCA_secure": _secret(*given, _LONG) for name, given in _WITH_TWINS.items()},
}


def sample_calls(name: str) -> list[Call]:
    if operation := OPERATIONS.get(name):
        return [Call(tuple(_arguments(operation)), operation.has_secrets)]
    return (_STREAMING | _FOURQLIB).get(name, [])


def public_functions(files: Mapping[str, str], settings: Settings) -> dict[str, str]:
    """The symbol of each function that the public headers declare, by its name without a prefix."""
    headers = (text for path, text in files.items() if path.endswith(("/limbsmith.h", "_api.h")))
    symbols = re.findall(r"^\w+ (\w+)\(", "".join(headers), re.MULTILINE)
    names = {symbol.removeprefix(f"{settings.prefix}_"): symbol for symbol in symbols}
    # FourQ_api.h declares its protected functions in every library.
    absent = () if "fourq-protected" in settings.features else ("_SCA_secure",)
    return {name: symbol for name, symbol in names.items() if not name.endswith(NOT_RUN + absent)}
