"""The functions that are faulted, each with its scenes and its positive control."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from generator.errors import InputError
from generator.user_input import unknown
from verify.lab.faults import keys
from verify.lab.faults.forgeries import STREAM, forgeries
from verify.lab.faults.keyed import Keyed
from verify.lab.faults.scene import Scene
from verify.oracle import curve25519, fourq, schnorrq
from verify.oracle.curve25519 import number, octets
from verify.protocol import OK
from verify.protocols.curve25519 import OF_ORDER_8
from verify.protocols.curve25519 import SCHEME as ED25519
from verify.protocols.hardened import VERIFIED
from verify.protocols.schnorrq import SCHEME as SCHNORRQ

_GOOD, _BAD = 12, 1  # the weights of a good peer and of a bad one


@dataclass(frozen=True)
class Subject:
    function: str
    features: str
    scenes: Callable[[str, int], list[Scene]]  # of the function's name and a seed
    control: str = ""  # the unprotected subject that must give way; none for such a one
    caller: str = ""  # C that calls the function, with the prefix ls


def _x25519(function: str, seed: int) -> Keyed:
    source = random.Random(seed)
    sk, peer = source.randbytes(32), curve25519.x25519(source.randbytes(32))
    held = keys.StaticKey() if "static" in function else keys.Bare()
    right = curve25519.x25519(sk, peer)
    return Keyed("a good peer", _GOOD, function, held, sk, peer, right, seed, function != "x25519")


def _fourq(function: str, seed: int) -> Keyed:
    source, protected = random.Random(seed), "protected" in function
    sk, peer = source.randbytes(32), schnorrq.public_key(source.randbytes(32))
    held = keys.FourQShares() if protected else keys.Bare()
    return Keyed(
        "a good peer", _GOOD, function, held, sk, peer, fourq.ecdh(sk, peer), seed, protected
    )


def _signing(function: str, seed: int) -> Keyed:
    source, protected = random.Random(seed), "protected" in function
    sk, message = source.randbytes(32), source.randbytes(40)
    held = keys.SigningShares() if protected else keys.SigningKey()
    right = schnorrq.sign(sk, message)
    return Keyed("a message", _GOOD, function, held, sk, message, right, seed, protected, True)


def _with_peers(good: Keyed, bad: dict[str, bytes]) -> list[Scene]:
    refused = (replace(good, name=x, weight=_BAD, given=bad[x], right=None, then=good) for x in bad)
    return [good, *refused]


def _x25519_scenes(function: str, seed: int) -> list[Scene]:
    bad = {"a peer of order 8": octets(OF_ORDER_8)}
    if "static" in function:
        bad["a peer on the twist"] = octets(2)
    return _with_peers(_x25519(function, seed), bad)


def _public_key_scenes(function: str, seed: int) -> list[Scene]:
    call = _x25519(function, seed)
    return [replace(call, name="a new key", given=b"", right=curve25519.x25519(call.sk))]


def _fourq_scenes(function: str, seed: int) -> list[Scene]:
    points = {x: fourq.decode(x) for x in (octets(y + 2**128) for y in range(2, 10))}
    point = next(filter(None, points.values()))
    bad = {
        "a peer of small order": fourq.encode(fourq.multiply(fourq.N, point)),
        "a peer that is no point": next(x for x in points if not points[x]),
    }
    return _with_peers(_fourq(function, seed), bad)


def _fourq64_scenes(function: str, seed: int) -> list[Scene]:
    good = _fourq(function, seed)
    x, y = fourq.decode(good.given) or fourq.NEUTRAL
    bad = {
        "a peer of small order": fourq.encode64((fourq.Gaussian(0, 1), fourq.ZERO)),
        "a peer that is no point": fourq.encode64((x, y + fourq.ONE)),
    }
    return _with_peers(replace(good, given=fourq.encode64((x, y))), bad)


def _making(
    use: Callable[[str, int], Keyed], name: str, public_key: Callable[[bytes], bytes]
) -> Callable[[str, int], list[Scene]]:
    def scenes(function: str, seed: int) -> list[Scene]:
        then = use(name, seed)
        made = replace(then, name="a new key", function=function, given=b"", signs=False)
        return [replace(made, right=public_key(then.sk), makes=True, then=then)]

    return scenes


def _fourq_multiple(k: int) -> bytes:
    return fourq.encode(fourq.multiply(k, fourq.G))


def _ed25519_multiple(k: int) -> bytes:
    return curve25519.encode(curve25519.multiply(k, curve25519.BASE))


def _checks(stem: str, scenes: Callable[[str, int, int], list[Scene]]) -> list[Subject]:
    plain, caller = f"{stem}_verify", STREAM.replace("SCHEME", stem)
    return [
        Subject(plain, stem, lambda name, seed: scenes(name, OK, seed)),
        Subject(f"{plain}_hardened", stem, lambda name, seed: scenes(name, VERIFIED, seed), plain),
        Subject(
            f"{plain}_final_hardened",
            stem,
            lambda _, seed: scenes("in_pieces", VERIFIED, seed),
            plain,
            caller,
        ),
    ]


def _signing_scenes(function: str, seed: int) -> list[Scene]:
    return [_signing(function, seed)]


_X25519, _FOURQ = "x25519,x25519-protected", "fourq-ecdh,schnorrq,fourq-protected"
_STATIC, _ECDH, _SIGN = "x25519_static", "fourq_protected_ecdh", "schnorrq_protected_sign"
SUBJECTS = {
    subject.function: subject
    for subject in (
        Subject("x25519", _X25519, _x25519_scenes),
        Subject("x25519_ephemeral", _X25519, _x25519_scenes, "x25519"),
        Subject("x25519_ephemeral_public_key", _X25519, _public_key_scenes, "x25519"),
        Subject(_STATIC, _X25519, _x25519_scenes, "x25519"),
        Subject(f"{_STATIC}_init", _X25519, _making(_x25519, _STATIC, curve25519.x25519), "x25519"),
        Subject("fourq_ecdh", _FOURQ, _fourq_scenes),
        Subject(_ECDH, _FOURQ, _fourq_scenes, "fourq_ecdh"),
        Subject(f"{_ECDH}64", _FOURQ, _fourq64_scenes, "fourq_ecdh"),
        Subject(
            "fourq_protected_init",
            _FOURQ,
            _making(_fourq, _ECDH, lambda sk: _fourq_multiple(number(sk))),
            "fourq_ecdh",
        ),
        Subject("schnorrq_sign", _FOURQ, _signing_scenes),
        Subject(_SIGN, _FOURQ, _signing_scenes, "schnorrq_sign"),
        Subject(
            "schnorrq_protected_keypair",
            _FOURQ,
            _making(_signing, _SIGN, schnorrq.public_key),
            "schnorrq_sign",
        ),
        *_checks("schnorrq", partial(forgeries, SCHNORRQ, fourq.N, _fourq_multiple)),
        *_checks("ed25519", partial(forgeries, ED25519, curve25519.ORDER, _ed25519_multiple)),
    )
}


def find_subject(name: str, prefix: str = "ls") -> Subject:
    """The prefix is optional."""
    if not (subject := SUBJECTS.get(name) or SUBJECTS.get(name.removeprefix(f"{prefix}_"))):
        raise InputError(unknown("function", name, SUBJECTS))
    return subject


def with_controls(subjects: Iterable[Subject]) -> list[Subject]:
    """Each once, and after its control."""
    names = (name for x in subjects for name in (x.control, x.function) if name)
    return [SUBJECTS[name] for name in dict.fromkeys(names)]
