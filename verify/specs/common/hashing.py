"""SHA-512, whole and in pieces.

A state is opaque. So the image's own functions make each one, and judge it by running to the end.
"""

import random
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from hashlib import sha512

from limbsmith.generator.primitives.sha512 import SHA512
from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.chip import Answer, Case, Chip
from limbsmith.verify.harness.machine import Buffer
from limbsmith.verify.harness.prototype import Parameter
from ..function import FAULT, OK, Check, Function, out

STATE_SIZE = 224  # of ls_sha512_state, on every target
INIT, UPDATE, FINAL = "sha512_init", "sha512_update", "sha512_final"
MAIN_KERNELS = (_COMPRESS := "sha512_compress",)


def opaque(name: str, size: int, init: str, update: str) -> tuple[Parameter, Parameter]:
    """A state, as the call that opens it has it, and as the later calls have it."""
    opened = Parameter(name, "out", size, aligned=True, state=(init, update))
    return opened, replace(opened, kind="updated", apart=True)


def fed(chip: Chip, update: str, state: bytes, message: bytes) -> bytes:
    """The state after a message. Its pieces start and end inside blocks, and one is empty."""
    for piece in (message[:1], b"", message[1:20], message[20:]) if message else ():
        state = chip.expect(update, Case((state, piece), (None,))).output
    return state


def _hashed(data: bytes) -> Case:
    return Case((data,), (sha512(data).digest(),))


def whole_samples(_: Chip, k: bytes) -> Iterator[Case]:
    return map(_hashed, (k * 9, b"", (k * 4)[:111], (k * 4)[:112], k * 4))


def _state_after(chip: Chip, data: bytes) -> bytes:
    return fed(chip, UPDATE, chip.expect(INIT, Case((), (None,))).output, data)


def _hashes_to(chip: Chip, whole: bytes, rest: bytes, answer: Answer) -> None:
    state = fed(chip, UPDATE, answer.output, rest)
    chip.expect(FINAL, Case((state,), (None, sha512(whole).digest())))


def _init_samples(chip: Chip, k: bytes) -> Iterator[Case]:
    data = k if chip.machine_for(UPDATE) else b""
    yield Case((), (None,), OK, partial(_hashes_to, chip, data, data))


def _update_samples(chip: Chip, k: bytes) -> Iterator[Case]:
    for head, data in (k, k * 9), (b"", k * 4), (k, k[:1]), (k, b""):
        judge = partial(_hashes_to, chip, head + data, b"")
        yield Case((_state_after(chip, head), data), (None,), OK, judge)


def _final_samples(chip: Chip, k: bytes) -> Iterator[Case]:
    def wiped(answer: Answer) -> None:
        """A user's own hash need not wipe its state, since the library does that after it."""
        if chip.symbol(_COMPRESS) in answer.run.profile and any(answer.output):
            raise Fault("the state is not wiped")

    for length in (32, 111, 112, 128, 0) if chip.machine_for(UPDATE) else (0,):
        data = (k * 4)[:length]
        yield Case((_state_after(chip, data),), (None, sha512(data).digest()), OK, wiped)


def is_replaced(chip: Chip) -> bool:
    """Whether the image was built with LS_OWN_SHA512: its hash then runs no kernel of ours."""
    if not (chip.machine.emulated and chip.machine_for(INIT) and chip.machine_for(FINAL)):
        return False
    try:
        answer = chip.expect(FINAL, next(_final_samples(chip, bytes(32))))
    except Fault:
        return False  # Its own checks say what is wrong.
    return chip.symbol(_COMPRESS) not in answer.run.profile


def _check_padding(chip: Chip, source: random.Random) -> None:
    for length in 0, 111, 112, 128, 257:
        chip.expect("sha512", _hashed(source.randbytes(length)), misalign=length % 4)


def _check_states(chip: Chip, source: random.Random) -> None:
    """A state is refused when it is zeroed, erased or finished. An open one may lie anywhere."""
    data, call = Buffer(source.randbytes(131)), chip.call
    used, digest = Buffer.output(STATE_SIZE, 1), Buffer.output(64)
    statuses = [
        call(INIT, used).value,
        call(UPDATE, used, data, len(data.data)).value,
        call(FINAL, used, digest).value,
    ]
    if statuses != [OK] * 3 or digest.data != sha512(data.data).digest():
        raise Fault(f"{FINAL} is wrong for {data.data.hex()}")
    for contents in used.data, bytes(STATE_SIZE), b"\xff" * STATE_SIZE:
        state, digest = Buffer(contents, True), Buffer.output(64)
        statuses = [call(UPDATE, state, data, length).value for length in (0, 131)]
        statuses.append(call(FINAL, state, digest).value)
        if statuses != [FAULT] * 3 or any(digest.data):
            raise Fault(f"{UPDATE} or {FINAL} accepts a state that is not open")


def _functions() -> Iterator[Function]:
    opened, state = opaque("state", STATE_SIZE, INIT, UPDATE)
    state, data = replace(state, secret=True), Parameter("data", "message", secret=True)
    digest, step = out("digest", 64), partial(Function, replaceable=True)
    padding = Check("lengths at the ends of blocks", _check_padding)
    states = Check("states that are not open", _check_states, (INIT, UPDATE))
    yield Function(
        "sha512", (digest, data), whole_samples, typical=_hashed, checks=[padding], benched=True
    )
    yield step(INIT, (opened,), _init_samples, needs=((FINAL,),))
    yield step(UPDATE, (state, data), _update_samples, needs=((INIT,), (FINAL,)))
    yield step(FINAL, (state, digest), _final_samples, needs=((INIT,),), checks=[states])


FUNCTIONS = [replace(function, component=SHA512) for function in _functions()]
