"""What a library holds: the features that its settings name, a bare field, or a user's kernels."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from .component import Component
from .curves.registry import components_of, stack_wipes_of
from .dsl.fitting import fit_kernel
from .dsl.program import Traits
from .dsl.signature import Kernel
from .fields.kernels import EXTRAS, field_kernels
from .fields.prime import Prime
from .primitives.known_answers import known_answer_kernel
from .settings import Settings


class UserKernels(Protocol):
    """A user's kernels. A worker process gets them by pickling."""

    def kernels(self, traits: Traits) -> list[Kernel]:
        """Theirs, and all that those may call, with each callee before its callers."""

    def specifications(self, traits: Traits) -> Mapping[str, Any]:
        """One for each of `kernels`, by its name. The generator never reads them."""


def feature_kernels(traits: Traits, settings: Settings) -> list[Kernel]:
    components = components_of(settings.features)
    kernels = {k.name: k for component in components for k in component.kernels(settings)}
    fitted = [fit_kernel(kernel, traits) for kernel in kernels.values()]
    answers = [bytes.fromhex(x.self_test[1]) for x in components if x.self_test]
    return [*fitted, known_answer_kernel(answers)] if answers else fitted


@dataclass(frozen=True)
class Contents:
    """With neither a prime nor a user's kernels, it is the settings' features alone."""

    prime: Prime | None = None  # of a bare field
    user: UserKernels | None = None
    features_named: bool = False  # only then does a library of a user's kernels have features too

    @property
    def curves(self) -> bool:
        """Whether it has the settings' features, and so the C runtime."""
        return not self.prime and (not self.user or self.features_named)

    @property
    def extras(self) -> list[str]:
        """The kernels that count towards neither the chip's flash nor a budget."""
        return EXTRAS if self.prime else []

    def features(self, settings: Settings) -> tuple[str, ...]:
        return settings.features if self.curves else ()

    def components(self, settings: Settings) -> tuple[Component, ...]:
        return components_of(settings.features) if self.curves else ()

    def stack_wipes(self, settings: Settings) -> dict[str, tuple[Component, ...]]:
        """Those that the C calls. Any kernel that a user calls wipes for itself."""
        return stack_wipes_of(settings.features) if self.curves else {}

    def kernels(self, traits: Traits, settings: Settings) -> list[Kernel]:
        """All but the stack wipes, whose depths are known only when these have been compiled."""
        if self.prime:
            return field_kernels(self.prime, traits)
        ours = feature_kernels(traits, settings) if self.curves else []
        return ours + self.user.kernels(traits) if self.user else ours


CURVES = Contents()
