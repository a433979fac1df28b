"""What a user can still change when a library does not fit. Only what would help is named."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from limbsmith.generator.features import parts_of
from limbsmith.generator.settings import Feature, Settings

_LEAST: dict[str, dict[str, Any]] = {
    "comb=2,1": {"comb": (2, 1)},
    "endomorphisms=false": {"endomorphisms": False},
}


def _either(ways: list[str]) -> str:
    *first, last = *ways, "a larger chip"
    return f"try {', '.join(first)}, or {last}" if first else f"it needs {last}"


def _for_any(settings: Settings) -> list[str]:
    ways = ["profile=small"] * (settings.profile != "small")
    ways += ["the shipped schedule"] * bool(settings.schedule)
    return ways + ["fewer reserved_registers"] * bool(settings.reserved_registers)


def flash_advice(settings: Settings, feature: Feature | None) -> str:
    """For a feature that overflows the flash by itself, or with None for a bare field."""
    if feature is None:
        return _either([*_for_any(settings), "a smaller prime"])
    parts, ways = parts_of([feature]), _for_any(settings)
    for words, change in _LEAST.items():
        changed = settings.model_copy(update=change)
        if any(part.defines(changed) != part.defines(settings) for part in parts):
            ways.append(words)
    return _either(ways + [f"leaving out {feature}"] * (len(settings.features) > 1))


def ram_advice(settings: Settings, feature: Feature | None) -> str:
    """For the feature whose runtime takes the most stack, or with None for a bare field."""
    if feature is None:
        return flash_advice(settings, None)
    ways = _for_any(settings)
    plain = settings.model_copy(update={"endomorphisms": False})
    ways += ["endomorphisms=false"] * (
        runtime_stack(plain, feature) < runtime_stack(settings, feature)
    )
    return _either(ways + [f"leaving out {feature}"] * (len(settings.features) > 1))


def runtime_stack(settings: Settings, feature: Feature) -> int:
    return max(part.stack(settings) for part in parts_of([feature]))


def budget_advice(given: Mapping[str, Any], curves: bool) -> str:
    """When nothing that the search may vary gives an image that the chip holds."""
    keys = ("profile", "endomorphisms", "comb") if curves else ("profile",)
    ways = [f"leaving {key} to the search" for key in keys if key in given]
    ways += ["fewer features"] * (curves and len(given.get("features", ())) > 1)
    return _either(ways + ["a smaller prime"] * (not curves))
