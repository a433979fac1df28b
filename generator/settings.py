"""The settings of one library: a file's and the command line's, over a chip's defaults."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, StrictBool, field_validator

from generator.curves.fixed_base import Comb
from generator.curves.fourq.constants import ORDER
from generator.curves.fourq.method import Method
from generator.errors import InputError
from generator.isa.armv7em import Armv7em
from generator.isa.avr import Avr
from generator.isa.machine import Isa
from generator.isa.msp430 import Msp430
from generator.targets import PORTABLE, Target
from generator.user_input import read_toml, unknown, validate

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
MAX_RESERVED = 4
MAX_COMB_POINTS = 512
PROFILES: dict[str, dict[str, Any]] = {
    "fast": {"endomorphisms": True, "comb": (5, 5)},
    "balanced": {"endomorphisms": True, "comb": (4, 3)},
    "small": {"endomorphisms": False, "comb": (3, 1)},
}


def _word(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _words(value: object) -> object:
    """A list may also be typed as one string, with commas."""
    if isinstance(value, str):
        value = re.findall(r"""[^\s,\[\]'"]+""", value)
    return [_word(item) for item in value] if isinstance(value, list | tuple) else value


def _literal(value: object) -> object:
    """A number or a truth value that was typed as text."""
    if not isinstance(value, str):
        return value
    word = value.strip().lower()
    if re.fullmatch("[0-9]{1,12}", word):
        return int(word)
    return {"true": True, "false": False}.get(word, value)


def _bytes(value: object) -> object:
    number = _literal(value)
    if number is not None and (type(number) is not int or not 0 < number < 2**32):
        raise ValueError("give a whole number of bytes in digits alone, such as 32768")
    return number


Word, Words, Typed = BeforeValidator(_word), BeforeValidator(_words), BeforeValidator(_literal)
Bytes = Annotated[int | None, BeforeValidator(_bytes)]


class Settings(BaseModel):
    """docs/settings.md explains each. `resolve` puts a chip's defaults in place of these."""

    model_config = ConfigDict(frozen=True)

    version: Annotated[Literal[1], Typed] = 1
    features: Annotated[tuple[Feature, ...], Words] = ("fourq-ecdh",)
    profile: Annotated[Literal["fast", "balanced", "small"], Word] = "fast"
    lookup: Annotated[Literal["scan", "direct"], Word] = "scan"
    endomorphisms: Annotated[StrictBool, Typed] = True
    comb: Annotated[tuple[int, ...], Words] = (5, 5)
    randomize_table: Annotated[StrictBool, Typed] = False
    multiplier: Annotated[Literal[16, 32] | None, Typed] = None
    reserved_registers: Annotated[tuple[str, ...], Words] = ()
    max_flash: Bytes = None
    max_ram: Bytes = None
    prefix: str = "ls"
    schedule: Path | None = None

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
        if not re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,31}", prefix := prefix.strip()):
            raise ValueError("give a letter, then up to 31 letters, digits or underscores")
        return prefix

    @property
    def method(self) -> Method:
        window = None if self.endomorphisms else 3 if self.profile == "small" else 4
        comb = Comb(self.comb[0], self.comb[1], ORDER)
        return Method(self.lookup, comb, window, 32 if self.profile == "fast" else 4)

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


def given_settings(config: Path | None, overrides: Mapping[str, object] | None) -> dict[str, Any]:
    """Those that the user named. The overrides win over the file."""
    given: dict[str, Any] = {}
    if config:
        given = validate(Settings, read_toml(config), str(config)).model_dump(exclude_unset=True)
        if given.get("schedule"):
            given["schedule"] = config.parent / given["schedule"]
    named = validate(Settings, dict(overrides or {}), "settings")
    return given | named.model_dump(exclude_unset=True)


def resolve(
    target: Target, config: Path | None = None, overrides: Mapping[str, object] | None = None
) -> Settings:
    """What the user named wins over the profile, and that over the chip's defaults."""
    given = given_settings(config, overrides)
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
