"""SHA-256 and SHA-512, whole and in pieces.

A state is opaque. So the image's own functions make each one, and judge it by running to the end.
"""

import hashlib
import random
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from limbsmith.generator.component import Component
from limbsmith.generator.primitives import sha256, sha512
from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.chip import Answer, Case, Chip
from limbsmith.verify.harness.machine import Buffer
from limbsmith.verify.harness.prototype import Parameter
from ..function import FAULT, OK, Check, Function, out


def opaque(name: str, size: int, init: str, update: str) -> tuple[Parameter, Parameter]:
    """A state, as the call that opens it has it, and as the later calls have it."""
    opened = Parameter(name, "out", size, aligned=True, state=(init, update))
    return opened, replace(opened, kind="updated", apart=True)


def fed(chip: Chip, update: str, state: bytes, message: bytes) -> bytes:
    """The state after a message. Its pieces start and end inside blocks, and one is empty."""
    for piece in (message[:1], b"", message[1:20], message[20:]) if message else ():
        state = chip.expect(update, Case((state, piece), (None,))).output
    return state


class Hash:
    """The samples and the checks of one hash's functions. Its state has one size on any target."""

    def __init__(self, name: str, component: Component, state_size: int) -> None:
        self.name, self.component, self.state_size = name, component, state_size
        self.init, self.update, self.final = f"{name}_init", f"{name}_update", f"{name}_final"
        self.compress, self.size = f"{name}_compress", hashlib.new(name).digest_size
        self.block = block = 2 * self.size
        # The longest message whose padding fits its block, the next, and one of a whole block.
        self.edges = block - block // 8 - 1, block - block // 8, block

    def digest(self, data: bytes) -> bytes:
        return hashlib.new(self.name, data).digest()

    def hashed(self, data: bytes) -> Case:
        return Case((data,), (self.digest(data),))

    def whole_samples(self, _: Chip, k: bytes) -> Iterator[Case]:
        return map(self.hashed, (k * 9, b"", *((k * 4)[:length] for length in self.edges)))

    def _state_after(self, chip: Chip, data: bytes) -> bytes:
        return fed(chip, self.update, chip.expect(self.init, Case((), (None,))).output, data)

    def _hashes_to(self, chip: Chip, whole: bytes, rest: bytes, answer: Answer) -> None:
        state = fed(chip, self.update, answer.output, rest)
        chip.expect(self.final, Case((state,), (None, self.digest(whole))))

    def _init_samples(self, chip: Chip, k: bytes) -> Iterator[Case]:
        data = k if chip.machine_for(self.update) else b""
        yield Case((), (None,), OK, partial(self._hashes_to, chip, data, data))

    def _update_samples(self, chip: Chip, k: bytes) -> Iterator[Case]:
        for head, data in (k, k * 9), (b"", k * 4), (k, k[:1]), (k, b""):
            judge = partial(self._hashes_to, chip, head + data, b"")
            yield Case((self._state_after(chip, head), data), (None,), OK, judge)

    def _final_samples(self, chip: Chip, k: bytes) -> Iterator[Case]:
        def wiped(answer: Answer) -> None:
            """A user's own hash need not wipe its state, since the library does that after it."""
            if chip.symbol(self.compress) in answer.run.profile and any(answer.output):
                raise Fault("the state is not wiped")

        for length in (32, *self.edges, 0) if chip.machine_for(self.update) else (0,):
            data = (k * 4)[:length]
            yield Case((self._state_after(chip, data),), (None, self.digest(data)), OK, wiped)

    def is_replaced(self, chip: Chip) -> bool:
        """Whether the image has a hash of the user's own, which runs no kernel of ours."""
        if not (chip.machine.emulated and all(map(chip.machine_for, (self.init, self.final)))):
            return False
        try:
            answer = chip.expect(self.final, next(self._final_samples(chip, bytes(32))))
        except Fault:
            return False  # Its own checks say what is wrong.
        return chip.symbol(self.compress) not in answer.run.profile

    def _check_padding(self, chip: Chip, source: random.Random) -> None:
        for length in 0, *self.edges, 257:
            chip.expect(self.name, self.hashed(source.randbytes(length)), misalign=length % 4)

    def _check_states(self, chip: Chip, source: random.Random) -> None:
        """One is refused when it is zeroed, erased or finished. An open one may lie anywhere."""
        data, call, size = Buffer(source.randbytes(131)), chip.call, self.state_size
        used, digest = Buffer.output(size, 1), Buffer.output(self.size)
        statuses = [
            call(self.init, used).value,
            call(self.update, used, data, len(data.data)).value,
            call(self.final, used, digest).value,
        ]
        if statuses != [OK] * 3 or digest.data != self.digest(data.data):
            raise Fault(f"{self.final} is wrong for {data.data.hex()}")
        for contents in used.data, bytes(size), b"\xff" * size:
            state, digest = Buffer(contents, True), Buffer.output(self.size)
            statuses = [call(self.update, state, data, length).value for length in (0, 131)]
            statuses.append(call(self.final, state, digest).value)
            if statuses != [FAULT] * 3 or any(digest.data):
                raise Fault(f"{self.update} or {self.final} accepts a state that is not open")

    def functions(self) -> Iterator[Function]:
        opened, state = opaque("state", self.state_size, self.init, self.update)
        state, data = replace(state, secret=True), Parameter("data", "message", secret=True)
        digest, opens, ends = out("digest", self.size), (self.init,), (self.final,)
        step = partial(Function, component=self.component, replaceable=True)
        yield Function(
            self.name,
            (digest, data),
            self.whole_samples,
            component=self.component,
            typical=self.hashed,
            checks=[Check("lengths at the ends of blocks", self._check_padding)],
            benched=True,
        )
        yield step(self.init, (opened,), self._init_samples, needs=(ends,))
        yield step(self.update, (state, data), self._update_samples, needs=(opens, ends))
        states = Check("states that are not open", self._check_states, (self.init, self.update))
        yield step(
            self.final, (state, digest), self._final_samples, needs=(opens,), checks=[states]
        )


SHA512, SHA256 = Hash("sha512", sha512.SHA512, 224), Hash("sha256", sha256.SHA256, 112)
HASHES = {x.name: x for x in (SHA512, SHA256)}
FUNCTIONS = [function for x in HASHES.values() for function in x.functions()]
MAIN_KERNELS = [x.compress for x in HASHES.values()]
