"""A call of a function that holds a secret: its arguments, and what its caller has left behind."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum
from functools import cache
from typing import Literal

from limbsmith.verify.lab.cores import RANDOM, Argument
from limbsmith.verify.lab.cores.core import Bytes
from limbsmith.verify.lab.faults.keys import Bare
from limbsmith.verify.lab.faults.rig import Rig
from limbsmith.verify.lab.faults.scene import STACK
from limbsmith.verify.specs.fourq import schnorrq_reference as schnorrq
from limbsmith.verify.specs.function import OK

# `key` is what Bare.make gives, `sk` the plain secret, and `given` a peer's key or a message.
Buffer = Literal["out", "key", "sk", "given", "pk"]
Layout = tuple[Buffer | Literal["length", "rng"] | int, ...]

_OTHER_SECRET, _OTHER_SEED = bytes(range(200, 232)), 2**40
_public_key = cache(schnorrq.public_key)


class Reply(Enum):
    """What a function returns."""

    STATUS = "ls_status"
    FOURQLIB = "ECCRYPTO_STATUS"
    BOOL = "bool"

    @property
    def success(self) -> int:
        return OK if self is Reply.STATUS else 1

    def is_success(self, value: int) -> bool:
        return bool(value) if self is Reply.BOOL else value == self.success


@dataclass(frozen=True)
class Call:
    symbol: str
    layout: Layout
    keys: Bare
    sk: bytes
    given: bytes  # empty if the function takes none
    seed: int  # of the masks and of the random source
    size: int = 32  # of the output
    reply: Reply = Reply.STATUS
    written: tuple[Buffer, ...] = ()  # the outputs besides `out`, which start as zeros too
    wrong_pk: bool = False  # `pk` is another secret's
    over: Buffer | None = None  # the input whose place the output takes
    odd: bool = False  # every buffer is at an odd address
    # A good call, which has left the stack. The caller's registers then hold the value of success.
    after: Call | None = None

    @property
    def signs(self) -> bool:
        return "length" in self.layout

    @property
    def buffers(self) -> dict[Buffer, bytes]:
        """As they are before the call, in the order of the arguments."""
        contents: dict[Buffer, bytes] = {
            "out": bytes(self.size),
            "key": self.keys.make(self.sk, self.seed),
            "sk": self.sk,
            "given": self.given,
        }
        if "pk" in self.layout:
            contents["pk"] = _public_key(self.sk[::-1] if self.wrong_pk else self.sk)
        contents |= {name: bytes(len(contents[name])) for name in self.written}
        return {name: contents[name] for name in self.layout if name in contents}

    def with_history(self) -> Call:
        """On the stack that this call has left, under another secret."""
        return replace(self, after=replace(self, sk=_OTHER_SECRET, seed=_OTHER_SEED))

    def start(self, rig: Rig) -> dict[Buffer, tuple[int, int]]:
        """Pauses the rig's core at the entry. Returns each buffer's address and size."""
        core, buffers = rig.core, self.buffers
        stack = self.after and self.after._leftovers(rig)
        addresses, cursor = dict[object, int](), core.ram.start + 4
        for name, data in buffers.items():
            addresses[name] = cursor + self.odd
            cursor = (cursor + max(len(data), self.size * (name == self.over)) + 8) // 4 * 4
        if self.over:
            addresses["out"] = addresses[self.over]
        arguments: list[Argument] = []
        for item in self.layout:
            if item == "rng":
                arguments += RANDOM, 0
            else:
                known = addresses | {"length": len(self.given)}
                arguments.append(item if isinstance(item, int) else known[item])
        core.start(self.symbol, *arguments, seeds=self.seed)
        for name in sorted(buffers, key=lambda name: name != "out"):
            core.write(addresses[name], buffers[name])
        if stack:
            core.write(core.ram.end - STACK, stack[: core.stack_pointer - core.ram.end + STACK])
            core.registers[4:13] = self.reply.success
        return {name: (addresses[name], len(data)) for name, data in buffers.items()}

    def enter(self, rig: Rig) -> Bytes:
        self.start(rig)
        return rig.core.snapshot()

    def _leftovers(self, rig: Rig) -> bytes:
        if self not in rig.stacks:
            self.start(rig)
            rig.core.finish()
            rig.stacks[self] = rig.core.peek(rig.core.ram.end - STACK, STACK)
        return rig.stacks[self]
