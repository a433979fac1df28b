"""Calls that hold a secret: key exchange, signing, and the making of a key object."""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha512
from typing import NamedTuple

from verify.errors import Fault
from verify.lab.cores import RANDOM, Argument, Stop
from verify.lab.cores.core import Bytes
from verify.lab.faults.keys import Bare
from verify.lab.faults.model import LONGEST_SKIP, Injection, Verdict
from verify.lab.faults.rig import LANES, End, Rig, batches
from verify.lab.faults.scene import Scene, crash, time_limit
from verify.oracle.curve25519 import number, octets
from verify.oracle.fourq import N
from verify.protocol import OK
from verify.protocols.schnorrq import SCHEME

KEY_BITS, FEW_BITS = 256, 128
_WORD = 4
_UNCLAMPED, _SAMPLE = range(3, 254), 16


def _windows(strings: Iterable[bytes], step: int = 1) -> set[bytes]:
    return {x[at : at + _WORD] for x in strings for at in range(0, len(x) - _WORD + 1, step)}


@dataclass(frozen=True)
class Keyed(Scene):
    """f(output, key, peer or message, source), or if it makes a key f(key, output, sk, source)."""

    function: str
    keys: Bare
    sk: bytes
    given: bytes  # empty if the function takes none
    right: bytes | None  # None if the peer must be refused
    seed: int  # of the masks and of the random source
    protected: bool = True
    signs: bool = False
    makes: bool = False
    then: Keyed | None = None  # the clean call that follows, if it is not this one again

    @property
    def functions(self) -> list[str]:
        return [self.function, (self.then or self).function]

    def start(self, rig: Rig, prefix: str, key: bytes | None = None) -> list[int]:
        """Returns the addresses of the output, the key and what is given."""
        key = self.keys.make(self.sk, self.seed) if key is None else key
        output = bytes(64 if self.signs else 32)
        arguments: list[Argument] = [output, key, self.given, *[len(self.given)] * self.signs]
        if self.makes:
            arguments = [bytes(len(key)), output, self.sk]
        elif not self.given:
            arguments = [output, key]
        source: list[Argument] = [RANDOM, 0] if self.protected else []
        words = rig.core.start(f"{prefix}_{self.function}", *arguments, *source, seeds=self.seed)
        return [words[1], words[0], words[2]] if self.makes else words[:3]

    def enter(self, rig: Rig, prefix: str) -> Bytes:
        self.start(rig, prefix)
        return rig.core.snapshot()

    def judge(self, rig: Rig, prefix: str, injections: Sequence[Injection]) -> list[Verdict]:
        return _Judge(self, rig, prefix).verdicts(injections)


class _Result(NamedTuple):
    stop: Stop
    status: int
    output: bytes
    key: bytes
    given: bytes
    executed: int

    @property
    def succeeded(self) -> bool:
        return self.stop is Stop.RETURNED and self.status == OK


class _Judge:
    def __init__(self, scene: Keyed, rig: Rig, prefix: str) -> None:
        self.scene, self.rig, self.prefix = scene, rig, prefix
        self._noise = _windows([rig.core.stream(scene.seed)])
        self._key = scene.keys.make(scene.sk, scene.seed)
        self._places = scene.start(rig, prefix)
        self._start = rig.core.snapshot()
        rig.core.finish()
        self.clean = self._read(End(Stop.RETURNED, rig.core.snapshot()))
        if (self.clean.output if self.clean.succeeded else None) != scene.right:
            raise Fault(f"{prefix}_{scene.function} is wrong with no fault, for {scene.name}")
        self._length = self.clean.executed
        if not scene.right:  # a fault may lead it on through the whole exchange
            self._length = self._longest()
        self._limit = time_limit(self._length)
        self._secrets = self._material(self._key, self.clean.key) | _windows(self._unmasked())
        self._flipped: dict[tuple[int, ...], list[Bytes]] = {}

    def _longest(self) -> int:
        assert self.scene.then
        self.scene.then.start(self.rig, self.prefix)
        self.rig.core.finish()
        return self.rig.core.executed

    def verdicts(self, injections: Sequence[Injection]) -> list[Verdict]:
        ends = self.rig.inject(self._start, injections, self._limit)
        results = [self._read(end) if end else self.clean for end in ends]
        later = self._follow({result.key for result in results} if self.scene.keys.masked else ())
        verdicts = [
            self._of_key(injection, result, later) or self._of_call(result)
            for injection, result in zip(injections, results, strict=True)
        ]
        wrong = [(injections[i], results[i].output) for i, x in enumerate(verdicts) if not x]
        judged = self._dependences(wrong)
        return [verdict or next(judged) for verdict in verdicts]

    def _read(self, end: End) -> _Result:
        core, scene = self.rig.core, self.scene
        core.restore(end.state)
        sizes = 64 if scene.signs else 32, len(self._key), len(scene.given)
        output, key, given = map(core.peek, self._places, sizes)
        return _Result(end.stop, int(core.returned[0]), output, key, given, core.executed)

    def _unmasked(self) -> list[bytes]:
        scene = self.scene
        nonce = sha512(sha512(scene.sk).digest()[32:] + scene.given).digest()
        return scene.keys.material(scene.sk) + [nonce, octets(number(nonce[:32]) % N)] * scene.signs

    def _material(self, *keys: bytes) -> set[bytes]:
        return _windows(key[field] for key in keys for field in self.scene.keys.masked)

    def _shows_key(self, result: _Result) -> bool:
        """Four bytes with a zero among them could match by chance, in a half-wiped buffer."""
        seen = _windows([result.output, *[result.given] * (result.given != self.clean.given)])
        found = seen & self._secrets
        if result.key != self.clean.key:
            found |= seen & self._material(result.key) - self._noise
        return any(0 not in word for word in found)

    def _follow(self, keys: Iterable[bytes]) -> dict[bytes, bool]:
        """For each key object that a clean call does not refuse, whether that call is right."""
        rig, use, keys = self.rig, self.scene.then or self.scene, list(keys)
        use = replace(use, seed=use.seed + 1)
        calls = []
        for key in keys:
            output = use.start(rig, self.prefix, key)[0]
            calls.append(End(Stop.PAUSED, rig.core.snapshot()))
        verdicts = {}
        for key, end in zip(keys, rig.finish(calls, self._limit), strict=True):
            rig.core.restore(end.state)
            if crash(end.stop) or rig.core.returned[0] == OK:
                right = use.right or b""
                verdicts[key] = not crash(end.stop) and rig.core.peek(output, len(right)) == right
        return verdicts

    def _of_key(
        self, injection: Injection, result: _Result, later: dict[bytes, bool]
    ) -> Verdict | None:
        """After a crash too, since the key object may outlive it."""
        if result.key not in later:
            return None
        if not later[result.key]:
            return Verdict.NEXT_CALL
        if result.key in (self._key, self.clean.key):
            return None
        # A field that is the same under other masks and other random bytes is not masked.
        keys, again = self.scene.keys, replace(self.scene, seed=self.scene.seed + 2)
        start = again.enter(self.rig, self.prefix)
        other = self._read(self.rig.strike(start, injection, self._limit)).key
        fixed = any(other[field] == result.key[field] for field in keys.masked)
        return Verdict.UNBLINDED if fixed or keys.is_weak(result.key) else None

    def _of_call(self, result: _Result) -> Verdict | None:
        """None for a wrong success that must be tried under other keys."""
        scene, clean = self.scene, self.clean
        if crashed := crash(result.stop):
            return crashed
        if (result.output, result.given) != (clean.output, clean.given) and self._shows_key(result):
            return Verdict.KEY_SHOWN
        if result.status != OK:
            if scene.signs and self._foreign_words(result.output) >= 4:
                return Verdict.WRONG_SIGNATURE
            return Verdict.RIGHT if result.status == clean.status else Verdict.ERROR
        if result.output == scene.right:
            return Verdict.RIGHT
        if scene.signs:
            harmless = result.output == SCHEME.sign(scene.sk, b"")
            return Verdict.EMPTY_MESSAGE if harmless else Verdict.WRONG_SIGNATURE
        if not scene.right and _windows([result.output], _WORD) <= self._noise:
            return Verdict.NOISE
        # Every digit of a blinded scalar depends on all of the key, so a few would pass for it.
        if scene.keys.masked and result.executed < self._length * 7 // 8:
            return Verdict.CUT_SHORT
        return None

    def _foreign_words(self, output: bytes) -> int:
        """Those that are neither right, nor random, nor zero."""
        known = _windows([self.clean.output, bytes(_WORD)], _WORD)
        return len(_windows([output], _WORD) - known - self._noise)

    def _dependences(self, wrong: Sequence[tuple[Injection, bytes]]) -> Iterator[Verdict]:
        """Each fault is repeated with one bit of the key flipped, and the outputs are counted.

        A sample of the bits comes first. If 128 or fewer mattered, one sample in 70,000 would
        have nothing but bits that do.
        """
        sample = random.Random(self.scene.seed).sample(_UNCLAMPED, _SAMPLE)
        for some in batches(wrong, LANES // _SAMPLE):
            repeats = self._repeat([injection for injection, _ in some], sample)
            for (injection, output), outputs in zip(some, repeats, strict=True):
                passes = len(set(outputs) - {output}) == _SAMPLE
                yield Verdict.STILL_SECRET if passes else self._count_bits(injection, output)

    def _count_bits(self, injection: Injection, output: bytes) -> Verdict:
        """A fault may succeed under some keys only. Those then stand for the rest."""
        [outputs] = self._repeat([injection], range(KEY_BITS))
        mattered = len(set(outputs) - {output})
        if not outputs:
            return Verdict.UNREPEATABLE
        if KEY_BITS * mattered > FEW_BITS * len(outputs):
            return Verdict.STILL_SECRET
        return Verdict.FEW_BITS if mattered else Verdict.CONSTANT

    def _repeat(self, injections: Sequence[Injection], bits: Sequence[int]) -> list[list[bytes]]:
        """The outputs of each fault's successes. Faults come in order, so the clean calls under
        these keys are kept where the last one was."""
        rig, scene, which = self.rig, self.scene, tuple(bits)
        if which not in self._flipped:
            secrets = (octets(number(scene.sk) ^ 1 << bit) for bit in bits)
            self._flipped[which] = [replace(scene, sk=x).enter(rig, self.prefix) for x in secrets]
        states = self._flipped[which] = rig.advance(self._flipped[which], injections[0].at)
        meeting = injections[-1].at + LONGEST_SKIP
        near = meeting - injections[0].at < self._length // 50  # or else meeting costs too much
        if len(injections) > 1 and not near:
            return [self._repeat([injection], bits)[0] for injection in injections]
        struck = [rig.strike(x, injection, meeting) for injection in injections for x in states]
        results = [self._read(end) for end in rig.finish(struck, self._limit)]
        return [[x.output for x in some if x.succeeded] for some in batches(results, len(bits))]
