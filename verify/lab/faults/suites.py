"""The test cases that any key exchange, signing function or key maker gets, whatever its curve."""

import random
from collections.abc import Iterable
from dataclasses import replace

from ..calling import Role
from .calls import KeyedCall, KeyForm, SigningForm
from .keyed import KeyedCase
from .targets import Setup

USUAL, RARE = 12, 1  # the weights of the usual call, and of any other


def call_of(setup: Setup, keys: KeyForm, secret: bytes, given: bytes = b"") -> KeyedCall:
    return KeyedCall(setup.name, setup.prefix, setup.seed, keys, secret, given)


def _around(
    good: KeyedCase, refused: dict[str, KeyedCall], overs: Iterable[Role]
) -> list[KeyedCase]:
    """The usual call and those that must be refused, each after a good call and on a fresh stack.
    Then the output is put over each of `overs` that the function takes as an input."""
    history, roles = good.call.with_history(), good.call.roles
    odd = not any(parameter.aligned for parameter in roles.values())
    fresh = "on a fresh stack and at odd addresses" if odd else "on a fresh stack"
    other = replace(good, weight=RARE, then=good.then or good)
    cases = [replace(good, call=history)]
    for name, call in refused.items():
        cases.append(replace(other, name=name, call=replace(call, after=history.after), right=None))
    for name, call in ({good.name: good.call} | refused).items():
        right, moved = None if name in refused else good.right, replace(call, odd=odd)
        cases.append(replace(other, name=f"{name}, {fresh}", call=moved, right=right))
    for over in overs:
        if over in roles and roles[over].is_input:
            name = f"the output over the {'public input' if over == 'input' else over}"
            cases.append(replace(other, name=name, call=replace(history, over=over), whole=False))
    return cases


def exchange(call: KeyedCall, right: bytes | None, bad_peers: dict[str, bytes]) -> list[KeyedCase]:
    refused = {name: replace(call, input=peer) for name, peer in bad_peers.items()}
    return _around(KeyedCase("a good peer", USUAL, call, right), refused, ["input", "secret"])


def signing(keys: SigningForm, setup: Setup) -> list[KeyedCase]:
    source = random.Random(setup.seed)
    call, refused = call_of(setup, keys, source.randbytes(32), source.randbytes(40)), {}
    if "public key" in call.roles:
        refused["another secret's public key"] = replace(call, wrong_public_key=True)
    good = KeyedCase("a message", USUAL, call, keys.sign(call.secret, call.input))
    return _around(good, refused, ["input"] if keys.masked else [])


def new_key(call: KeyedCall, user: KeyedCase | None = None) -> list[KeyedCase]:
    """For a function that gives a public key, of a secret that it is given or that it draws."""
    right = b"" if call.draws_secret else call.keys.public_key(call.secret, call.size)
    return _around(KeyedCase("a new key", USUAL, call, right, user), {}, ["secret"])


def key_making(keys: KeyForm, setup: Setup) -> list[KeyedCase]:
    """For a function that also makes what its users keep between calls."""
    assert setup.user
    return new_key(call_of(setup, keys, setup.user.call.secret), setup.user)
