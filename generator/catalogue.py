"""Which kernels a library holds, and the schedule that they are built by."""

from __future__ import annotations

from functools import cache

from limbsmith.generator import resources
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Kernel
from limbsmith.generator.features import parts_of
from limbsmith.generator.fields.kernels import field_kernels
from limbsmith.generator.fields.prime import Prime
from limbsmith.generator.primitives.known_answers import known_answer_kernel
from limbsmith.generator.schedule import LARGE_BITS, Schedule
from limbsmith.generator.settings import FEATURES, Settings
from limbsmith.generator.targets import Target


def feature_kernels(traits: Traits, settings: Settings) -> list[Kernel]:
    """Callees come before their callers."""
    parts = parts_of(settings.features)
    kernels = {k.name: k for part in parts for k in part.kernels(traits, settings)}
    answers = [bytes.fromhex(part.self_test[1]) for part in parts if part.self_test]
    return [*kernels.values(), *([known_answer_kernel(answers)] if answers else [])]


def library_kernels(traits: Traits, settings: Settings, prime: Prime | None) -> list[Kernel]:
    """Those of a bare field if there is a prime, and otherwise those of the features."""
    return field_kernels(prime, traits) if prime else feature_kernels(traits, settings)


@cache
def kernel_names() -> tuple[str, ...]:
    """All that a schedule may name, whichever library is being made."""
    traits = Traits(32)
    kernels = [
        kernel
        for choice in (True, False)
        for kernel in feature_kernels(traits, Settings(features=FEATURES, endomorphisms=choice))
    ]
    return tuple(dict.fromkeys(k.name for k in kernels + field_kernels(Prime(127, 1), traits)))


def load_schedule(target: Target, settings: Settings, prime: Prime | None) -> Schedule:
    """The target's own, and over it the user's."""
    conditions = [settings.profile, f"multiplier{settings.multiplier}"]
    conditions += ["fpu"] * target.fpu + ["large"] * bool(prime and prime.k > LARGE_BITS)
    schedule, names = Schedule(), kernel_names()
    for path in filter(None, (resources.SCHEDULES / f"{target.schedule}.toml", settings.schedule)):
        schedule = schedule.overlaid(path, target, conditions, names)
    return schedule
