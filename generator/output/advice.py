"""What a user can still change when a library does not fit. Only what would help is named."""

from collections.abc import Callable, Mapping
from typing import Any

from ..curves.registry import FEATURES, SMALLEST, components_of, size_settings
from ..settings import Settings


def _either(ways: list[str]) -> str:
    *first, last = *ways, "a larger chip"
    return f"try {', '.join(first)}, or {last}" if first else f"it needs {last}"


def _advice(
    settings: Settings, feature: str | None, helps: Callable[[Settings], bool], own: bool
) -> str:
    """The feature is None for a bare field, and for a user's `own` kernels.

    `helps` says if other settings would take less.
    """
    ways = []
    if settings.profile != "small":
        ways.append("profile=small")
    if settings.schedule:
        ways.append("the shipped schedule")
    if settings.reserved_registers:
        ways.append("fewer reserved_registers")
    if feature is None:
        return _either([*ways, "smaller kernels" if own else "a smaller prime"])
    for key, value in SMALLEST.items():
        if helps(changed := settings.model_copy(update={key: value})):
            ways.append(f"{key}={changed.spelled()[key]}")
    if len(settings.features) > 1:
        ways.append(f"leaving out {feature}")
    return _either(ways)


def flash_advice(settings: Settings, feature: str | None, own: bool = False) -> str:
    """For a feature that overflows the flash by itself."""
    components = components_of([feature] if feature else [])
    now = [x.defines(settings) for x in components]
    return _advice(
        settings, feature, lambda other: [x.defines(other) for x in components] != now, own
    )


def ram_advice(settings: Settings, feature: str | None, own: bool = False) -> str:
    """For the feature whose runtime takes the most stack."""
    now = runtime_stack(settings, feature)
    return _advice(settings, feature, lambda other: runtime_stack(other, feature) < now, own)


def runtime_stack(settings: Settings, feature: str | None) -> int:
    return max(x.stack(settings) for x in components_of([feature] if feature else []))


def searched_settings(given: Mapping[str, Any], curves: bool) -> list[str]:
    """Those that can change the size of the library that is asked for."""
    return ["profile", *(size_settings(given.get("features", FEATURES[:1])) if curves else ())]


def budget_advice(given: Mapping[str, Any], curves: bool) -> str:
    """When nothing that the search may vary gives an image that the chip holds."""
    keys = searched_settings(given, curves)
    ways = [f"leaving {key} to the search" for key in keys if key in given]
    if not curves:
        ways.append("a smaller prime")
    elif len(given.get("features", ())) > 1:
        ways.append("fewer features")
    return _either(ways)
