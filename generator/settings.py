"""The settings of one library: a file's and the command line's, over a chip's defaults."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from limbsmith.generator.errors import InputError
from limbsmith.generator.isa.armv7em import Armv7em
from limbsmith.generator.isa.avr import Avr
from limbsmith.generator.isa.machine import Isa
from limbsmith.generator.isa.msp430 import Msp430
from limbsmith.generator.spelling import parse_path, parse_size
from limbsmith.generator.targets import PORTABLE, Target, find_target
from limbsmith.generator.user_input import Integer, Truth, Words, read_toml, unknown, validate
from pydantic import BaseModel, BeforeValidator, ConfigDict, StrictBool, StrictInt, field_validator

ISAS: dict[str, Callable[[Target, tuple[str, ...], int], Isa]] = {
    "armv7em": Armv7em,
    "avr": Avr,
    "msp430": Msp430,
}
Feature = Literal[
    "fourq-ecdh",
    "schnorrq",
    "fourq-protected",
    "x25519",
    "ed25519",
    "x25519-protected",
    "fourqlib-api",
]
FEATURES: tuple[Feature, ...] = get_args(Feature)
LISTS = ("features", "reserved_registers")  # `comb` is one value, of two numbers
MAX_LENGTH = 8_000  # characters, in a file of settings
MAX_RESERVED = 4
MAX_COMB_POINTS = 512
PROFILES: dict[str, dict[str, Any]] = {
    "fast": {"endomorphisms": True, "comb": (5, 5)},
    "balanced": {"endomorphisms": True, "comb": (4, 3)},
    "small": {"endomorphisms": False, "comb": (3, 1)},
}
Bytes = Annotated[int, BeforeValidator(parse_size)]


class Settings(BaseModel):
    """docs/settings.md explains each. `resolve` puts a chip's defaults in place of these."""

    model_config = ConfigDict(frozen=True)

    version: Annotated[Literal[1], Integer] = 1
    features: Annotated[tuple[Feature, ...], Words] = ("fourq-ecdh",)
    profile: Literal["fast", "balanced", "small"] = "fast"
    lookup: Literal["scan", "direct"] = "scan"
    endomorphisms: Annotated[StrictBool, Truth] = True
    comb: Annotated[tuple[StrictInt, ...], Words] = (5, 5)
    randomize_table: Annotated[StrictBool, Truth] = False
    multiplier: Annotated[Literal[16, 32] | None, Integer] = None
    reserved_registers: Annotated[tuple[str, ...], Words] = ()
    max_flash: Bytes | None = None
    max_ram: Bytes | None = None
    prefix: str = "ls"
    schedule: Annotated[Path, BeforeValidator(parse_path)] | None = None

    @field_validator("features")
    @classmethod
    def _some_feature(cls, features: tuple[str, ...]) -> tuple[str, ...]:
        if not features:
            raise ValueError("name at least one feature")
        return tuple(name for name in FEATURES if name in features)

    @field_validator("comb")
    @classmethod
    def _comb_in_range(cls, comb: tuple[int, ...]) -> tuple[int, ...]:
        if len(comb) != 2 or not (2 <= comb[0] <= 8 and 1 <= comb[1] <= 16):
            raise ValueError("give w,v with w from 2 to 8 and v from 1 to 16, such as 5,5")
        if (points := comb[1] << comb[0] - 1) > MAX_COMB_POINTS:
            raise ValueError(f"that is {points} points, and the limit is {MAX_COMB_POINTS}")
        return comb

    @field_validator("reserved_registers")
    @classmethod
    def _few_reserved(cls, registers: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(registers)) > MAX_RESERVED:
            raise ValueError(f"at most {MAX_RESERVED} registers can be reserved")
        return tuple(sorted(set(registers), key=lambda name: (len(name), name)))

    @field_validator("prefix")
    @classmethod
    def _prefix_is_identifier(cls, prefix: str) -> str:
        if not re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,31}", prefix := prefix.strip().strip("'\"")):
            raise ValueError("give a letter, then up to 31 letters, digits or underscores")
        return prefix

    def isa(self, target: Target) -> Isa:
        if target == PORTABLE:
            raise InputError(
                "this needs a chip's instructions and cycle model, and portable is C with neither: "
                "`limbsmith targets` lists the chips"
            )
        return ISAS[target.isa](target, self.reserved_registers, self.multiplier or 0)

    def spelled(self) -> dict[str, str]:
        """Each setting that has a value, as `--set` takes it. A path is given by its role alone."""

        def spell(value: object) -> str:
            if isinstance(value, tuple):
                return ",".join(map(str, value))
            if isinstance(value, Path):
                return "FILE"
            return str(value).lower() if isinstance(value, bool) else str(value)

        return {
            key: spell(value) for key, value in self if key != "version" and value not in (None, ())
        }


class Given(Settings):
    """What a user may write: the settings, and the chip that they are for."""

    target: str | None = None


def given_settings(
    config: Path | None, overrides: Mapping[str, object] | None, target: str | None = None
) -> dict[str, Any]:
    """Those that the user named, with the chip's own name as `target` if any is named.

    The overrides win over the file. But settings for one chip are never taken for another's.
    """
    layers = []
    if config:
        file = validate(Given, read_toml(config, MAX_LENGTH), str(config))
        if file.schedule:
            file = file.model_copy(update={"schedule": config.parent / file.schedule})
        layers.append((str(config), file))
    layers.append(("settings", validate(Given, overrides or {}, "settings")))
    chip = None if target is None else find_target(target).name
    given: dict[str, Any] = {}
    for source, layer in reversed(layers):
        given = layer.model_dump(exclude_unset=True, exclude={"target"}) | given
        if layer.target is not None:
            named = find_target(layer.target).name
            if chip not in (None, named):
                raise InputError(
                    f"{source}: target is {named}, but {chip} is asked for: leave one of them out"
                )
            chip = named
    return given | ({"target": chip} if chip else {})


def resolve(
    target: Target, config: Path | None = None, overrides: Mapping[str, object] | None = None
) -> Settings:
    """What the user named wins over the profile, and that over the chip's defaults."""
    given = given_settings(config, overrides)
    given.pop("target", None)
    profile = given.get("profile", target.profile)
    multiplier = next(iter(target.multipliers), None)
    defaults = {"profile": profile, "lookup": target.lookup, "multiplier": multiplier}
    settings = Settings(**defaults | PROFILES[profile] | given)
    if settings.multiplier not in (target.multipliers or (None,)):
        choice = " or ".join(map(str, target.multipliers)) or "left out: it is for MSP430"
        raise InputError(f"on {target.name}, multiplier must be {choice}")
    if target == PORTABLE and (settings.max_flash or settings.max_ram):
        raise InputError("on portable the compiler sets the sizes: choose a profile instead")
    if target == PORTABLE and settings.reserved_registers:
        raise InputError("on portable the compiler picks the registers: give it -ffixed-REGISTER")
    for register in settings.reserved_registers:
        if register not in (reservable := settings.isa(target).reservable):
            raise InputError(f"reserved_registers: {unknown('register', register, reservable)}")
    return settings
