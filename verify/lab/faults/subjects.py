"""The functions that are faulted, each with its scenes and its positive control."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from limbsmith.generator.user_input import choose
from limbsmith.verify.harness.chip import symbol_of
from limbsmith.verify.lab.faults import keys
from limbsmith.verify.lab.faults.calls import Buffer, Call, Layout, Reply
from limbsmith.verify.lab.faults.drawing import Drawing
from limbsmith.verify.lab.faults.forgeries import STREAM, Curve, forgeries
from limbsmith.verify.lab.faults.keyed import Keyed
from limbsmith.verify.lab.faults.scene import Scene
from limbsmith.verify.specs.common.hardened import VERIFIED
from limbsmith.verify.specs.curve25519 import reference as curve25519
from limbsmith.verify.specs.curve25519.functions import SCHEME as ED25519
from limbsmith.verify.specs.curve25519.reference import number, octets
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq import schnorrq_reference as schnorrq
from limbsmith.verify.specs.fourq.schnorrq import SCHEME as SCHNORRQ
from limbsmith.verify.specs.function import OK
from limbsmith.verify.specs.functions import FUNCTIONS

_GOOD, _RARE = 12, 1  # the weights of the usual call, and of any other
_SECURE = "_SCA_secure"
_X25519, _FOURQ = "x25519,x25519-protected", "fourq-ecdh,schnorrq,fourq-protected,fourqlib-api"

# A subject's scenes, from its symbol, a seed, and the good call of one of its users.
Make = Callable[[str, int, Keyed | None], Sequence[Scene]]


@dataclass(frozen=True)
class Subject:
    function: str  # without the prefix
    features: str
    make: Make
    control: str = ""  # the unprotected subject that must give way; none for such a one
    users: tuple[str, ...] = ()  # the subjects that can try out a key that it has made
    caller: str = ""  # C that calls the function, with the prefix ls
    needs: tuple[str, ...] = ()  # the other functions that this C calls

    @property
    def prefixed(self) -> bool:
        return FUNCTIONS[self.function].prefixed

    def symbol(self, prefix: str = "ls") -> str:
        return symbol_of(self.function, prefix)

    def entry(self, prefix: str = "ls") -> str:
        """What its scenes call."""
        return self.symbol(prefix).replace("verify_final_hardened", "in_pieces")

    def roots(self, prefix: str = "ls") -> list[str]:
        """What an image of ours must keep for it."""
        return [self.entry(prefix), *(SUBJECTS[name].symbol(prefix) for name in self.users[:1])]

    def scenes(self, prefix: str = "ls", seed: int = 0, user: int = 0) -> tuple[Scene, ...]:
        return _scenes(self, prefix, seed, user)


@cache
def _scenes(subject: Subject, prefix: str, seed: int, user: int) -> tuple[Scene, ...]:
    then = SUBJECTS[subject.users[user]].scenes(prefix, seed)[0] if subject.users else None
    assert then is None or isinstance(then, Keyed)
    return tuple(subject.make(subject.entry(prefix), seed, then))


def _around(good: Keyed, refused: dict[str, Call], overs: Iterable[Buffer] = ()) -> list[Scene]:
    """The usual call and those that must be refused, each after a good call and on a fresh stack;
    and the calls in place that the header allows."""
    history, odd = good.call.with_history(), good.call.reply is not Reply.BOOL  # it takes words
    other = replace(good, weight=_RARE, then=good.then or good)
    scenes: list[Scene] = [replace(good, call=history)]
    for name, call in refused.items():
        scenes.append(
            replace(other, name=name, call=replace(call, after=history.after), right=None)
        )
    for name, call in ({good.name: good.call} | refused).items():
        right = None if name in refused else good.right
        fresh = f"{name}, on a fresh stack" + " and at odd addresses" * odd
        scenes.append(replace(other, name=fresh, call=replace(call, odd=odd), right=right))
    for over in overs:
        name = f"the output over the {'public input' if over == 'given' else 'secret'}"
        scenes.append(replace(other, name=name, call=replace(history, over=over), whole=False))
    return scenes


def _exchange(call: Call, right: bytes | None, peers: dict[str, bytes]) -> list[Scene]:
    overs: list[Buffer] = ["given"]
    if "sk" in call.layout or not call.keys.masked:
        overs.append("sk" if "sk" in call.layout else "key")
    refused = {name: replace(call, given=peer) for name, peer in peers.items()}
    return _around(Keyed("a good peer", _GOOD, call, right), refused, overs)


def _x25519(held: keys.Bare, layout: Layout, symbol: str, seed: int, _: object) -> list[Scene]:
    source = random.Random(seed)
    sk, peer = source.randbytes(32), curve25519.x25519(source.randbytes(32))
    call = Call(symbol, layout, held, sk, peer, seed)
    if "given" not in layout:
        good = Keyed("a new key", _GOOD, replace(call, given=b""), curve25519.x25519(sk))
        return _around(good, {}, ["key"])
    _, y = curve25519.OF_ORDER_8
    peers = {"a peer of order 8": octets(curve25519.divide(1 + y, 1 - y))}
    if held.masked:
        peers["a peer on the twist"] = octets(2)
    return _exchange(call, curve25519.x25519(sk, peer), peers)


@cache
def _fourq_points(seed: int, size: int) -> tuple[bytes, bytes, bytes, bytes]:
    """A secret, and three peers: a good one, one of small order, and one that is no point."""
    source = random.Random(seed)
    sk, peer = source.randbytes(32), schnorrq.public_key(source.randbytes(32))
    if size == 64:
        x, y = fourq.decode(peer) or fourq.NEUTRAL
        points = (x, y), (fourq.Gaussian(0, 1), fourq.ZERO), (x, y + fourq.ONE)
        return sk, fourq.encode64(points[0]), fourq.encode64(points[1]), fourq.encode64(points[2])
    decoded = {x: fourq.decode(x) for x in (octets(y + 2**128) for y in range(2, 10))}
    small = fourq.multiply(fourq.N, next(filter(None, decoded.values())))
    return sk, peer, fourq.encode(small), next(x for x in decoded if not decoded[x])


def _fourq(
    held: keys.Bare, layout: Layout, size: int, symbol: str, seed: int, _: object
) -> list[Scene]:
    sk, peer, small, no_point = _fourq_points(seed, size)
    reply = Reply.FOURQLIB if "sk" in layout else Reply.STATUS
    peers = {"a peer of small order": small, "a peer that is no point": no_point}
    call = Call(symbol, layout, held, sk, peer, seed, reply=reply)
    return _exchange(call, fourq.ecdh(sk, peer), peers)


def _product(symbol: str, seed: int, _: object) -> list[Scene]:
    sk, given, small, no_point = _fourq_points(seed, 64)
    layout: Layout = ("given", "key", "sk", "out")
    call = Call(symbol, (*layout, True), keys.BlindingPoint(), sk, given, seed, 64, Reply.BOOL)
    point, torsion = (fourq.decode(x) or fourq.NEUTRAL for x in (given, small))
    product = fourq.multiply(number(sk), point)
    cleared = fourq.encode64(fourq.multiply(fourq.COFACTOR, product))
    plain = replace(call, layout=(*layout, False)).with_history()
    uncleared = Keyed("the cofactor not cleared", _GOOD, plain, fourq.encode64(product))
    outside = replace(plain, given=fourq.encode64(fourq.add(point, torsion)))
    return [
        *_exchange(call, cleared, {"a peer that is no point": no_point}),
        uncleared,
        Keyed("a point outside the subgroup", _RARE, outside, None, uncleared),
    ]


def _signing(held: keys.Bare, layout: Layout, symbol: str, seed: int, _: object) -> list[Scene]:
    source = random.Random(seed)
    sk, message = source.randbytes(32), source.randbytes(40)
    reply = Reply.FOURQLIB if "sk" in layout else Reply.STATUS
    call = Call(symbol, layout, held, sk, message, seed, 64, reply)
    refused = (
        {"another secret's public key": replace(call, wrong_pk=True)} if "pk" in layout else {}
    )
    overs: list[Buffer] = ["given"] if held.masked else []
    return _around(Keyed("a message", _GOOD, call, schnorrq.sign(sk, message)), refused, overs)


def _making(
    size: int,
    draws: bool,
    symbol: str,
    seed: int,
    then: Keyed | None,
    held: keys.Bare | None = None,
) -> list[Scene]:
    assert then
    use = then.call
    held, ours = held or use.keys, use.reply is Reply.STATUS
    layout: Layout = ("key", "out", "sk", "rng") if ours else ("sk", "out", "key")
    reply = Reply.STATUS if ours else Reply.FOURQLIB
    written: tuple[Buffer, ...] = ("key", "sk") if draws else ("key",)
    call = Call(symbol, layout, held, use.sk, b"", seed, size, reply, written)
    if draws:
        return _around(Drawing("a new key", _GOOD, call, b"", then), {})
    is_x25519 = isinstance(held, keys.StaticKey)
    right = curve25519.x25519(use.sk) if is_x25519 else keys.public_key_of(held, use.sk, size)
    return _around(Keyed("a new key", _GOOD, call, right, then), {}, ["sk"])


def _fourq_plus(point: bytes, k: int) -> bytes:
    return fourq.encode(fourq.add(fourq.decode(point) or fourq.NEUTRAL, fourq.multiply(k, fourq.G)))


def _ed25519_plus(point: bytes, k: int) -> bytes:
    start = curve25519.decode(point) or curve25519.NEUTRAL
    return curve25519.encode(curve25519.add(start, curve25519.multiply(k, curve25519.BASE)))


def _checks(curve: Curve) -> list[Subject]:
    stem = curve.scheme.stem
    plain = f"{stem}_verify"

    def scenes(success: int, streams: bool, symbol: str, seed: int, _: object) -> list[Scene]:
        return forgeries(curve, success, streams, symbol, seed)

    hardened = Subject(f"{plain}_hardened", stem, partial(scenes, VERIFIED, False), plain)
    streaming = replace(
        hardened,
        function=f"{plain}_final_hardened",
        make=partial(scenes, VERIFIED, True),
        caller=STREAM.replace("SCHEME", stem),
        needs=(f"{plain}_init", f"{plain}_update"),
    )
    return [Subject(plain, stem, partial(scenes, OK, False)), hardened, streaming]


def _ours() -> list[Subject]:
    plain: Layout = ("out", "key", "given")
    guarded: Layout = (*plain, "rng")
    bare, shares, making = keys.Bare(), keys.FourQShares(), partial(_making, 32, False)
    ecdh, sign = "fourq_protected_ecdh", "schnorrq_protected_sign"

    def x25519(function: str, held: keys.Bare, layout: Layout) -> Subject:
        return Subject(function, _X25519, partial(_x25519, held, layout), "x25519")

    return [
        replace(x25519("x25519", bare, plain), control=""),
        x25519("x25519_ephemeral", bare, guarded),
        x25519("x25519_ephemeral_public_key", bare, ("out", "key", "rng")),
        x25519("x25519_static", keys.StaticKey(), guarded),
        Subject("x25519_static_init", _X25519, making, "x25519", ("x25519_static",)),
        Subject("fourq_ecdh", _FOURQ, partial(_fourq, bare, plain, 32)),
        Subject(ecdh, _FOURQ, partial(_fourq, shares, guarded, 32), "fourq_ecdh"),
        Subject(f"{ecdh}64", _FOURQ, partial(_fourq, shares, guarded, 64), "fourq_ecdh"),
        Subject("fourq_protected_init", _FOURQ, making, "fourq_ecdh", (ecdh, f"{ecdh}64")),
        Subject("schnorrq_sign", _FOURQ, partial(_signing, keys.SigningKey(), (*plain, "length"))),
        Subject(
            sign,
            _FOURQ,
            partial(_signing, keys.SigningShares(), (*plain, "length", "rng")),
            "schnorrq_sign",
        ),
        Subject("schnorrq_protected_keypair", _FOURQ, making, "schnorrq_sign", (sign,)),
        *_checks(Curve(SCHNORRQ, fourq.N, 32, _fourq_plus)),
        *_checks(Curve(ED25519, curve25519.ORDER, 64, _ed25519_plus)),
    ]


def _fourqlibs() -> list[Subject]:
    agree, sign = "CompressedSecretAgreement", "SchnorrQ_Sign"
    agreeing: Layout = ("sk", "given", "out")
    signing: Layout = ("sk", "pk", "given", "length", "out")
    point, signers = keys.BlindingPoint(), keys.SigningPoint()
    users: dict[str, Make] = {
        agree: partial(_fourq, point, (*agreeing, "key"), 32),
        "SecretAgreement": partial(_fourq, point, (*agreeing, "key"), 64),
        "ecc_mul": _product,
        sign: partial(_signing, signers, (*signing, "key")),
    }
    makers: dict[str, Make] = {
        "CompressedPublicKeyGeneration": partial(_making, 32, False, held=point),
        "CompressedKeyGeneration": partial(_making, 32, True, held=point),
        "PublicKeyGeneration": partial(_making, 64, False, held=point),
        "KeyGeneration": partial(_making, 64, True, held=point),
        "SchnorrQ_KeyGeneration": partial(_making, 32, False, held=signers),
        "SchnorrQ_FullKeyGeneration": partial(_making, 32, True, held=signers),
    }
    subjects = [
        Subject(agree, _FOURQ, partial(_fourq, keys.Bare(), agreeing, 32)),
        Subject(sign, _FOURQ, partial(_signing, keys.SigningKey(), signing)),
    ]
    for name, make in (users | makers).items():
        control = sign if name.startswith("SchnorrQ") else agree
        trying = tuple(user + _SECURE for user in users if name in makers)
        subjects.append(Subject(name + _SECURE, _FOURQ, make, control, trying))
    return subjects


SUBJECTS = {subject.function: subject for subject in (*_ours(), *_fourqlibs())}
PROTECTED = [subject for subject in SUBJECTS.values() if subject.control]


def find_subject(name: str, prefix: str = "ls") -> Subject:
    """The prefix is optional. One of FourQlib's names differs from ours only in its case."""
    if name in SUBJECTS:
        return SUBJECTS[name]
    known = (
        x.function for x in SUBJECTS.values() if x.prefixed or x.function.lower() not in SUBJECTS
    )
    return SUBJECTS[choose("function", name.removeprefix(f"{prefix}_"), known)]


def with_controls(subjects: Iterable[Subject]) -> list[Subject]:
    """Each once, and after its control."""
    names = (name for x in subjects for name in (x.control, x.function) if name)
    return [SUBJECTS[name] for name in dict.fromkeys(names)]
