"""FourQlib's interface, and its _SCA_secure forms."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from hashlib import sha512
from typing import TYPE_CHECKING

from limbsmith.verify.errors import Fault
from limbsmith.verify.specs.common.exchanges import FOURQ_PEERS, OFF_CURVE
from limbsmith.verify.specs.common.signing import TEXT, claims, hashing
from limbsmith.verify.specs.common.streaming import sampled
from limbsmith.verify.specs.fourq import ecdh as fourq
from limbsmith.verify.specs.fourq import reference as oracle
from limbsmith.verify.specs.fourq.reference import COFACTOR, G
from limbsmith.verify.specs.fourq.schnorrq import SCHEME
from limbsmith.verify.specs.function import (
    MESSAGE,
    OK,
    PUBLIC,
    SECRET,
    Case,
    Operation,
    Parameter,
    Protocol,
    out,
)

if TYPE_CHECKING:
    from limbsmith.verify.harness.chip import Answer, Chip

RANDOM_BYTES = "random_bytes"  # the caller's function, which the checks replace with their own
ERROR, SUCCESS, INVALID_PARAMETER, SHARED_KEY = 0, 1, 6, 7
Samples = Callable[["Chip", bytes], Iterable[Case]]

_SCALAR, _POINT, _RESULT = (replace(x, aligned=True) for x in (SECRET, PUBLIC, out(64)))
_NUMBER = Parameter("number")
_BLINDING = Parameter("updated", 64, secret=True, apart=True)
_PEER = oracle.encode64(fourq.PEER)
_DRAWN = 256  # a new secret key is among the first so many bytes of the source


def _function(names: str, parameters: Sequence[Parameter], samples: Samples) -> Operation:
    return replace(
        sampled(names, parameters, samples), returns="int", prefixed=False, failure=ERROR
    )


@lru_cache(512)
def _product(k: bytes, point: bytes, factor: int = 1) -> oracle.Point:
    decoded = oracle.decode(point)
    assert decoded
    return oracle.multiply(factor * int.from_bytes(k, "little"), decoded)


def _public_key(size: int, k: bytes) -> bytes:
    return (oracle.encode if size == 32 else oracle.encode64)(_product(k, oracle.encode64(G)))


def _multiplying(_: Chip, k: bytes) -> Iterator[Case]:
    yield Case((_PEER, k, b"\0"), (oracle.encode64(_product(k, _PEER)),), True)
    yield Case((OFF_CURVE, k, b"\0"), (bytes(64),), False)
    yield Case((_PEER, k, b"\1"), (oracle.encode64(_product(k, _PEER, COFACTOR)),), True)


def _doubly(_: Chip, k: bytes) -> list[Case]:
    other = sha512(k).digest()[:32]
    total = oracle.add(_product(k, oracle.encode64(G)), _product(other, _PEER))
    return [
        Case((k, _PEER, other), (oracle.encode64(total),), True),
        Case((k, OFF_CURVE, other), (bytes(64),), False),
    ]


def _deriving(public_key: Callable[[bytes], bytes], size: int) -> Operation:
    def samples(_: Chip, k: bytes) -> list[Case]:
        return [Case((k,), (public_key(k),), SUCCESS)]

    return _function("secret pk", [SECRET, out(size)], samples)


def _generating(public_key: Callable[[bytes], bytes], size: int) -> Operation:
    def judge(answer: Answer) -> None:
        secret, pk = answer.outputs[:2]
        if secret not in answer.rng.stream(_DRAWN) or pk != public_key(secret):
            raise Fault(f"{secret.hex()} and {pk.hex()} are not a key pair from the source")

    case = Case((), (None, None), SUCCESS, judge)
    return replace(_function("secret pk", [out(32), out(size)], lambda *_: [case]), draws=True)


def _agreeing(name: str, size: int) -> Operation:
    no_point, small, other = FOURQ_PEERS[size]
    good = fourq.FUNCTIONS[name][1][0]
    refusals = {no_point: INVALID_PARAMETER if size == 32 else ERROR}

    def samples(_: Chip, k: bytes) -> Iterator[Case]:
        for peer in good, no_point, small, other:
            case = fourq.expected(name, k, peer)
            yield replace(case, status=refusals.get(peer, SHARED_KEY) if case.status else SUCCESS)

    return _function("secret peer shared", [SECRET, PUBLIC, out(32)], samples)


def _signing(_: Chip, seed: bytes) -> Iterator[Case]:
    pk = SCHEME.public_key(seed)
    yield Case((seed, pk, TEXT), (SCHEME.sign(seed, TEXT),), SUCCESS)
    yield Case((seed, oracle.encode(fourq.PEER), TEXT), (bytes(64),), ERROR)
    yield Case((seed, pk, b""), (SCHEME.sign(seed, b""),), SUCCESS)


def _verifying(_: Chip, seed: bytes) -> list[Case]:
    """The status says only whether the inputs are well formed."""

    def case(signature: bytes, pk: bytes, message: bytes, verdict: int) -> Case:
        def judge(answer: Answer) -> None:
            if answer.output[:2] != bytes([verdict == OK, 0]):  # an int has two bytes or four
                raise Fault(f"*valid holds {answer.output.hex()}, which is wrong")

        reduced = int.from_bytes(signature[32:], "little") < oracle.N
        formed = reduced and pk not in (b"\xff" * 32, bytes(32), *SCHEME.small_keys)
        status = SUCCESS if formed else INVALID_PARAMETER
        return Case((pk, message, signature), (None,), status, judge)

    return [case(*claim) for claim in claims(SCHEME, seed, TEXT)]


def _naming(chip: Chip, _: bytes) -> list[Case]:
    def judge(name: bytes, answer: Answer) -> None:
        machine = chip.machine_for("FourQ_get_error_message")
        if machine and machine.emulated and machine.image.text_at(answer.run.value) != name:
            raise Fault(f"the message is not {name.decode()}")

    names = {SUCCESS: b"SUCCESS", ERROR: b"ERROR", SHARED_KEY: b"ERROR_SHARED_KEY"}
    return [
        Case((bytes([status]),), (), True, partial(judge, b"ECCRYPTO_" + name))
        for status, name in names.items()
    ]


def _secure(twin: Operation, position: int, generates: bool = False) -> Operation:
    """It takes a blinding point too, at that position, which key generation only writes."""
    before = twin.parameters[:position]
    given = sum(parameter.is_input for parameter in before)
    written = sum(parameter.kind == "out" for parameter in before)

    def case(plain: Case, point: bytes) -> Case:
        def judge(answer: Answer) -> None:
            if plain.judge:
                plain.judge(answer)
            new = answer.outputs[written]
            stale = new == point and answer.status == SUCCESS
            if stale or oracle.decode(new) in (None, oracle.NEUTRAL):
                raise Fault(f"the blinding point {new.hex()} is stale, or is no point")

        inputs = (*plain.inputs[:given], *[point] * (not generates), *plain.inputs[given:])
        outputs = (*plain.outputs[:written], None, *plain.outputs[written:])
        return Case(inputs, outputs, plain.status, judge)

    def samples(chip: Chip, k: bytes) -> Iterator[Case]:
        point = oracle.encode64(_product(sha512(k).digest()[:3], oracle.encode64(G)))
        return (case(plain, point) for plain in twin.cases(chip, k))

    blinding = replace(
        _BLINDING,
        kind="out" if generates else "updated",
        name="blinding",
        aligned=twin.parameters[0].aligned,
    )
    parameters = [*before, blinding, *twin.parameters[position:]]
    names = " ".join(parameter.name for parameter in parameters)
    return replace(_function(names, parameters, samples), returns=twin.returns, draws=True)


_KEYS: dict[str, Operation] = {}
for _derived, _drawn, _of, _size in (
    ("CompressedPublicKeyGeneration", "CompressedKeyGeneration", partial(_public_key, 32), 32),
    ("PublicKeyGeneration", "KeyGeneration", partial(_public_key, 64), 64),
    ("SchnorrQ_KeyGeneration", "SchnorrQ_FullKeyGeneration", SCHEME.public_key, 32),
):
    _KEYS |= {_derived: _deriving(_of, _size), _drawn: _generating(_of, _size)}
_USES = {
    "CompressedSecretAgreement": _agreeing("fourq_ecdh", 32),
    "SecretAgreement": _agreeing("fourq_ecdh64", 64),
    "SchnorrQ_Sign": _function("secret pk msg sig", [SECRET, PUBLIC, MESSAGE, out(64)], _signing),
}
_MULTIPLY = replace(
    _function("p k out clear_cofactor", [_POINT, _SCALAR, _RESULT, _NUMBER], _multiplying),
    returns="bool",
)
_VALID = replace(out(4), aligned=True, apart=True)
_DIGITS = replace(_SCALAR, secret=False)
_FUNCTIONS = {
    "crypto_sha512": _function(
        "in out", [replace(MESSAGE, secret=True, long=True), out(64)], hashing
    ),
    "FourQ_get_error_message": replace(_function("status", [_NUMBER], _naming), returns="pointer"),
    "eccset": replace(
        _function("out", [_RESULT], lambda *_: [Case((), (oracle.encode64(G),))]), returns="void"
    ),
    "ecc_mul": _MULTIPLY,
    "ecc_mul_fixed": replace(
        _function("k out", [_SCALAR, _RESULT], _KEYS["PublicKeyGeneration"].cases), returns="bool"
    ),
    "ecc_mul_double": replace(
        _function("k q l out", [_DIGITS, _POINT, _DIGITS, _RESULT], _doubly),
        returns="bool",
        varies=True,
    ),
    **_KEYS,
    **_USES,
    "SchnorrQ_Verify": replace(
        _function("pk msg sig valid", [PUBLIC, MESSAGE, PUBLIC, _VALID], _verifying), varies=True
    ),
    "ecc_mul_SCA_secure": _secure(_MULTIPLY, 1),
    **{
        f"{name}_SCA_secure": _secure(twin, len(twin.parameters), name in _KEYS)
        for name, twin in (_KEYS | _USES).items()
    },
}
PROTOCOLS = [Protocol(functions=_FUNCTIONS)]
