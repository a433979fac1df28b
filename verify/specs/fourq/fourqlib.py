"""FourQlib's interface, and its _SCA_secure forms."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from hashlib import sha512

from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.chip import Answer, Case, Chip
from limbsmith.verify.harness.prototype import Parameter
from ..common.hashing import SHA512
from ..common.little_endian import number
from ..common.signatures import TEXT, claims
from ..function import MESSAGE, OK, Function, out, public, secret
from . import reference as fourq
from .ecdh import PEER, PEERS, agreement, product, public_key
from .reference import COFACTOR, G, encode64
from .schnorrq import SCHEME

_RANDOM_BYTES = "random_bytes"  # the caller's function, which the checks replace with their own
ERROR, SUCCESS, INVALID_PARAMETER, SHARED_KEY = 0, 1, 6, 7

_GOOD, _OFF_CURVE = PEERS[64].good, PEERS[64].no_point
_BLINDING = Parameter("blinding", "updated", 64, secret=True, apart=True, blinding=True)
_NEW_SECRET = Parameter("secret", "out", 32, secret=True)
_DRAWN = 256  # A new secret key is among the first so many bytes of the source.
_function = partial(
    Function, prefixed=False, success=SUCCESS, failure=ERROR, branches_on_result=True
)


def _multiplying(_: Chip, k: bytes) -> Iterator[Case]:
    yield Case((_GOOD, k, b"\0"), (encode64(product(k, PEER)),), True)
    yield Case((_OFF_CURVE, k, b"\0"), (bytes(64),), False)
    yield Case((_GOOD, k, b"\1"), (encode64(product(k, PEER, COFACTOR)),), True)


def _multiplying_twice(_: Chip, k: bytes) -> Iterator[Case]:
    other = sha512(k).digest()[:32]
    yield Case((k, _GOOD, other), (encode64(fourq.add(product(k), product(other, PEER))),), True)
    yield Case((k, _OFF_CURVE, other), (bytes(64),), False)


def _key_pairs(derived: str, drawn: str, size: int, of: Callable[[bytes], bytes]) -> list[Function]:
    """A function that derives a public key from a secret, and one that draws the secret too."""

    def judge(chip: Chip, answer: Answer) -> None:
        sk, pk = answer.outputs[:2]
        if sk not in chip.drawn(answer.rng, _DRAWN) or pk != of(sk):
            raise Fault(f"{sk.hex()} and {pk.hex()} are not a key pair from the source")

    def drawing(chip: Chip, _: bytes) -> list[Case]:
        return [Case((), (None, None), SUCCESS, partial(judge, chip))]

    pk = out("pk", size)
    return [
        _function(derived, (secret("secret"), pk), lambda _, k: [Case((k,), (of(k),), SUCCESS)]),
        _function(drawn, (_NEW_SECRET, pk), drawing, draws_from=_RANDOM_BYTES),
    ]


def _agreeing(name: str, size: int, no_point: int) -> Function:
    """`no_point` is its status for a peer that is no point."""

    def samples(_: Chip, k: bytes) -> Iterator[Case]:
        for peer in PEERS[size]:
            case = agreement(k, peer)
            refusal = no_point if peer == PEERS[size].no_point else SHARED_KEY
            yield replace(case, status=refusal if case.status else SUCCESS)

    return _function(name, (secret("secret"), public("peer", size), out("shared", 32)), samples)


def _signing(_: Chip, seed: bytes) -> Iterator[Case]:
    pk = SCHEME.public_key(seed)
    yield Case((seed, pk, TEXT), (SCHEME.sign(seed, TEXT),), SUCCESS)
    yield Case((seed, PEERS[32].good, TEXT), (bytes(64),), ERROR)
    yield Case((seed, pk, b""), (SCHEME.sign(seed, b""),), SUCCESS)


def _verifying(_: Chip, seed: bytes) -> list[Case]:
    """The status says only whether the inputs are well formed."""

    def case(signature: bytes, pk: bytes, message: bytes, verdict: int) -> Case:
        def judge(answer: Answer) -> None:
            if answer.output[:2] != bytes([verdict == OK, 0]):  # an int has two bytes or four
                raise Fault(f"*valid holds {answer.output.hex()}, which is wrong")

        reduced = number(signature[32:]) < fourq.N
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


def _secure(twin: Function, position: int, makes_key: bool = False) -> Function:
    """It takes a blinding point too, at that position. One that makes a key only writes it."""
    before, after = twin.parameters[:position], twin.parameters[position:]
    given, written = sum(x.is_input for x in before), sum(x.is_output for x in before)

    def case(plain: Case, point: bytes) -> Case:
        def judge(answer: Answer) -> None:
            if plain.judge:
                plain.judge(answer)
            new = answer.outputs[written]
            stale = new == point and answer.status == SUCCESS
            if stale or fourq.decode(new) in (None, fourq.NEUTRAL):
                raise Fault(f"the blinding point {new.hex()} is stale, or is no point")

        inputs = plain.inputs
        if not makes_key:
            inputs = (*inputs[:given], point, *inputs[given:])
        outputs = (*plain.outputs[:written], None, *plain.outputs[written:])
        return Case(inputs, outputs, plain.status, judge)

    def samples(chip: Chip, k: bytes) -> Iterator[Case]:
        point = public_key(64, sha512(k).digest()[:3])
        return (case(plain, point) for plain in twin.cases(chip, k))

    blinding = replace(_BLINDING, aligned=twin.parameters[0].aligned)
    if makes_key:
        blinding = replace(blinding, kind="out", secret=False)
    return replace(
        twin,
        name=f"{twin.name}_SCA_secure",
        parameters=(*before, blinding, *after),
        samples=samples,
        draws_from=_RANDOM_BYTES,
    )


_K, _P, _RESULT = (replace(x, aligned=True) for x in (secret("k"), public("p", 64), out("out", 64)))
_PUBLIC_K, _CLEAR_COFACTOR = replace(_K, secret=False), Parameter("clear_cofactor", "number")
_DOUBLE = _PUBLIC_K, replace(_P, name="q"), replace(_PUBLIC_K, name="l"), _RESULT
_boolean = partial(_function, returns="bool")
_MULTIPLY = _boolean("ecc_mul", (_P, _K, _RESULT, _CLEAR_COFACTOR), _multiplying)
_PK, _SIG, _STATUS = public("pk", 32), public("sig", 64), Parameter("status", "number")
_compressed_key = partial(public_key, 32)
_MAKERS = [
    *_key_pairs("CompressedPublicKeyGeneration", "CompressedKeyGeneration", 32, _compressed_key),
    *_key_pairs("PublicKeyGeneration", "KeyGeneration", 64, partial(public_key, 64)),
    *_key_pairs("SchnorrQ_KeyGeneration", "SchnorrQ_FullKeyGeneration", 32, SCHEME.public_key),
]
_USERS = [
    _agreeing("CompressedSecretAgreement", 32, INVALID_PARAMETER),
    _agreeing("SecretAgreement", 64, ERROR),
    _function("SchnorrQ_Sign", (secret("secret"), _PK, MESSAGE, out("sig", 64)), _signing),
]
_DATA = Parameter("in", "message", secret=True, long=True)
_VALID = Parameter("valid", "out", 4, aligned=True, apart=True)
FUNCTIONS = [
    _function("crypto_sha512", (_DATA, out("out", 64)), SHA512.whole_samples, success=0),
    _function("FourQ_get_error_message", (_STATUS,), _naming, returns="pointer"),
    _function(
        "eccset", (_RESULT,), lambda *_: [Case((), (encode64(G),))], returns="void", success=0
    ),
    _MULTIPLY,
    _boolean("ecc_mul_fixed", (_K, _RESULT), lambda _, k: [Case((k,), (public_key(64, k),), True)]),
    _boolean("ecc_mul_double", _DOUBLE, _multiplying_twice, varies=True),
    *_MAKERS,
    *_USERS,
    _function("SchnorrQ_Verify", (_PK, MESSAGE, _SIG, _VALID), _verifying, varies=True),
]
SCA_SECURE = [
    _secure(_MULTIPLY, 1),
    *(_secure(twin, len(twin.parameters), makes_key=True) for twin in _MAKERS),
    *(_secure(twin, len(twin.parameters)) for twin in _USERS),
]
