"""The kernels that decide for the protected forms' C.

They start and keep the flow count, release an output, give a success, and wipe.
"""

from dataclasses import replace
from functools import partial

from limbsmith.generator.component import Component
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.signature import Input, Kernel, Output, limb_array, struct
from limbsmith.generator.primitives.copying import BLOCK
from limbsmith.generator.primitives.key_objects import KEY_OBJECTS
from limbsmith.generator.primitives.verdicts import GATE, WORD

_WORD = replace(WORD, c_type="uint32_t")
FLOW_COUNT = struct("ls_flow_count", taken=_WORD, due=_WORD, success=_WORD)
FLOW = struct("ls_limb", **{name: WORD for name, _ in FLOW_COUNT.members})  # as kernels take it
WIPED = limb_array(16, 4)


def _zero(b: Builder, r: Ref) -> None:
    for place in r.cells:
        place.store(0)


def _is_counted(flow: Ref) -> Number:
    """1 if as many steps have been taken as are due."""
    return (flow.taken.load() ^ flow.due.load()).is_zero()


def _is_miscounted(b: Builder, flow: Ref) -> Number:
    return _is_counted(flow) ^ 1


def _release(b: Builder, r: Ref, a: Ref, flow: Ref) -> None:
    mask = _is_counted(flow).mask()
    for place, byte in zip(r, a, strict=True):
        place.store(byte.load() & mask)


def _accept(b: Builder, r: Ref, verdict: Ref, flow: Ref) -> None:
    mask, refusal = _is_counted(flow).mask().repeated(32 // b.bits), verdict.load()
    r.store(refusal ^ (refusal ^ flow.success.load()) & mask)


def _step(b: Builder, r: Ref, steps: Ref) -> None:
    r.store((steps.load() + 1).low(32))


def guard_kernels() -> list[Kernel]:
    flow = Input("flow", FLOW, secret=False)
    deciding = partial(Kernel, scrub="registers", decides=True)
    return [
        Kernel("guard_wipe", "r = 0", (Output("r", WIPED),), _zero, decides=True),
        deciding("guard_start", "r = a count of 0", (Output("r", WORD),), _zero),
        deciding(
            "guard_step",
            "r = steps + 1 modulo 2^32, and the scratch registers are cleared",
            (Output("r", WORD, ("steps",)), Input("steps", WORD, secret=False)),
            _step,
        ),
        Kernel(
            "guard_is_miscounted",
            "checks the count",
            (flow,),
            _is_miscounted,
            "taken is not due",
            decides=True,
        ),
        deciding(
            "guard_release",
            "r = a if taken is due, and otherwise 0, for eight bytes",
            (Output("r", BLOCK), Input("a", BLOCK), flow),
            _release,
        ),
        deciding(
            "guard_accept",
            "r = success if taken is due, and otherwise the verdict so far",
            (Output("r", WORD, ("verdict",)), Input("verdict", WORD, secret=False), flow),
            _accept,
        ),
    ]


GUARD = Component(
    needs=(GATE, KEY_OBJECTS),
    kernels=lambda _: guard_kernels(),
    runtime=("overlap", "guard", "ports", "job"),
    structs=(FLOW_COUNT,),
)
