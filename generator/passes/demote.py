"""Moves loop variables into the frame where a loop carries more than the registers can hold."""

from dataclasses import replace

from ..dsl.program import (
    Access,
    Address,
    Limb,
    Load,
    Loop,
    Operation,
    Program,
    Region,
    Store,
    While,
)


def demote(program: Program, room: int) -> Program:
    """Leave at most `room` limbs in the registers of any loop. Pointers stay."""
    return replace(program, body=_demote(program.body, room, program.traits.bits // 8))


def _demote(body: tuple[Operation, ...], room: int, size: int) -> tuple[Operation, ...]:
    result: list[Operation] = []
    for loop in body:
        if not isinstance(loop, Loop):
            result.append(loop)
            continue
        head: list[Operation] = []
        tail: list[Operation] = []
        after: list[Operation] = []
        limbs = [carried for carried in loop.carried if isinstance(carried.current, Limb)]
        moved = limbs[max(room, 1) if isinstance(loop, While) else room :]  # its branch reads one
        for x in moved:
            assert isinstance(x.first, Limb) and isinstance(x.current, Limb)
            assert isinstance(x.next, Limb) and isinstance(x.final, Limb)
            place = Address(Region("carried", "scratch", size))
            read, write = Access(place, size, writes=False), Access(place, size, writes=True)
            result.append(Store(x.first, write, "loop variable"))
            head.append(Load(x.current, read, "loop variable"))
            tail.append(Store(x.next, write, "loop variable"))
            after.append(Load(x.final, read, "loop variable"))
        inner = _demote(loop.body, max(room - len(limbs), 0), size)
        kept = tuple(carried for carried in loop.carried if carried not in moved)
        result += [replace(loop, carried=kept, body=(*head, *inner, *tail)), *after]
    return tuple(result)
