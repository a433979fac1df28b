"""Which kernels a library holds, and the schedule that they are built by."""

from __future__ import annotations

from functools import cache
from typing import Any

from limbsmith.generator import resources
from limbsmith.generator.curves.registry import FEATURES, FORMER_NAMES, TRADEOFFS, components_of
from limbsmith.generator.dsl.choices import Choices
from limbsmith.generator.dsl.fitting import fit_kernel
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Kernel
from limbsmith.generator.fields.kernels import field_kernels
from limbsmith.generator.fields.mersenne import Mersenne
from limbsmith.generator.fields.prime import Prime
from limbsmith.generator.isa.registry import ARCHITECTURES
from limbsmith.generator.isa.target import Target
from limbsmith.generator.primitives.known_answers import known_answer_kernel
from limbsmith.generator.schedule import Schedule, Vocabulary
from limbsmith.generator.settings import COMBS, Settings
from limbsmith.generator.targets import architecture_of
from pydantic import create_model

LARGE_BITS = 256  # [when.large] applies to a longer prime
_ISA_KEYS: dict[str, Any] = {
    key: (field.annotation, field)
    for isa in ARCHITECTURES
    for key, field in isa.choices.model_fields.items()
    if key not in Choices.model_fields
}
AnyChoices = create_model("AnyChoices", __base__=Choices, **_ISA_KEYS)


def feature_kernels(traits: Traits, settings: Settings) -> list[Kernel]:
    components = components_of(settings.features)
    kernels = {k.name: k for component in components for k in component.kernels(settings)}
    answers = [
        bytes.fromhex(component.self_test[1]) for component in components if component.self_test
    ]
    return [
        *(fit_kernel(k, traits) for k in kernels.values()),
        *([known_answer_kernel(answers)] if answers else []),
    ]


def library_kernels(traits: Traits, settings: Settings, prime: Prime | None) -> list[Kernel]:
    """Those of a bare field if there is a prime, and otherwise those of the features."""
    return field_kernels(prime, traits) if prime else feature_kernels(traits, settings)


@cache
def kernel_names() -> dict[str, str | None]:
    """All that a schedule may name, whichever library is being made, each with its present name."""
    traits = Traits(32)
    changes = ({key: value} for key, values in TRADEOFFS.items() for value in values[1:])
    kernels = [
        kernel
        for change in ({}, *changes)
        for kernel in feature_kernels(traits, Settings(features=FEATURES, **change))
    ]
    return {k.name: k.name for k in kernels + field_kernels(Mersenne(127), traits)} | FORMER_NAMES


def load_schedule(target: Target, settings: Settings, prime: Prime | None) -> Schedule:
    """The target's own, and over it the user's."""
    own = architecture_of(target)
    conditions = {name: False for isa in ARCHITECTURES for name in isa.conditions}
    conditions |= {name: holds(target, dict(settings)) for name, holds in own.conditions.items()}
    conditions["large"] = prime is not None and prime.bits > LARGE_BITS
    conditions |= {profile: profile == settings.profile for profile in COMBS}
    conditions["crowded"] = len(settings.reserved_registers) > 1
    schedule, vocabulary = Schedule(own.choices), Vocabulary(AnyChoices, kernel_names())
    for path in filter(None, (resources.SCHEDULES / f"{target.schedule}.toml", settings.schedule)):
        schedule = schedule.overlaid(path, target, conditions, vocabulary)
    return schedule
