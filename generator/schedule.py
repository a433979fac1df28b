"""Schedules: the tuned choices of each kernel, read from TOML."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from limbsmith.generator.errors import InputError
from limbsmith.generator.spelling import plain
from limbsmith.generator.targets import Target
from limbsmith.generator.user_input import Integer, Truth, Words, read_toml, respell_keys, validate
from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt

FieldOperation = Literal["mul", "sqr", "add", "sub", "neg", "canonical"]
Multiply = Literal[
    "schoolbook",
    "product-scanning",
    "operand-caching",
    "karatsuba",
    "karatsuba-2",
    "rolled",
    "refined-karatsuba",
    "refined-karatsuba-2",
]
Whole = Annotated[StrictInt, Integer]
Switch = Annotated[StrictBool, Truth]
Steps = Annotated[tuple[Annotated[StrictInt, Field(ge=1, le=64)], ...], Field(max_length=64), Words]


class Choices(BaseModel):
    """What one kernel is built with. docs/tuning.md explains each."""

    model_config = ConfigDict(frozen=True)

    multiply: Multiply = "schoolbook"
    square: Literal["sbd", "sbd-rows", "multiply", "called"] = "sbd"
    reduce: Literal["mersenne", "pseudo-mersenne"] = "pseudo-mersenne"
    fp2_products: Annotated[Literal[3, 4], Integer] = 4
    inline_last: Switch = False
    block: Whole = Field(4, ge=1, le=66)
    sweep: Whole = Field(0, ge=0, le=66)
    burst: Whole = Field(1, ge=1, le=66)
    unroll: Annotated[Literal[1, 2, 4, 8, 16], Integer] = 8
    call: Annotated[tuple[FieldOperation, ...], Words] = ()
    order: Steps = ()
    swap: Steps = ()
    reload: Switch = True
    keep: Whole = Field(16, ge=0, le=999)
    spill_cost: Whole = Field(3, ge=1, le=99)
    idle: Whole = Field(0, ge=0, le=999)
    lookahead: Whole = Field(4, ge=0, le=16)
    reach: Whole = Field(48, ge=1, le=64)
    fpu_registers: Whole = Field(16, ge=0, le=32)
    result_pointer: Switch = False


class _Tables(BaseModel):
    default: dict[str, Any] = {}
    kernel: dict[str, dict[str, Any]] = {}


class _File(_Tables):
    version: Annotated[Literal[1], Integer]
    target: str
    when: dict[str, dict[str, Any]] = {}


# A [when.NAME] section applies only with that multiplier, with an FPU, to a prime of more than
# LARGE_BITS bits, or under that profile.
CONDITIONS = ("multiplier16", "multiplier32", "fpu", "large", "fast", "balanced", "small")
LARGE_BITS = 256


def _checked(tables: _Tables, path: Path, prefix: str, kernels: Mapping[str, str]) -> _Tables:
    """The same tables, with each name and value as `Choices` spells it."""

    def choices(table: Mapping[str, Any], heading: str) -> dict[str, Any]:
        source = f"{path}, [{prefix}{heading}]"
        return validate(Choices, table, source).model_dump(exclude_unset=True)

    named = respell_keys(tables.kernel, kernels, "kernel", str(path))
    return _Tables(
        default=choices(tables.default, "default"),
        kernel={kernels[name]: choices(table, f"kernel.{name}") for name, table in named.items()},
    )


@dataclass(frozen=True)
class Schedule:
    """Tables laid one over another: a later one overrides only what it names."""

    layers: tuple[_Tables, ...] = ()

    def overlaid(
        self, path: Path, target: Target, conditions: Collection[str], kernels: Mapping[str, str]
    ) -> Schedule:
        """`kernels` gives the present name for each name that a schedule may use."""
        file = validate(_File, read_toml(path), str(path))
        if plain(file.target) not in (target.name, target.schedule):
            raise InputError(
                f"{path} is a schedule for {file.target[:60]!r}, not for {target.name}"
            )
        sections = {"": _checked(file, path, "", kernels)}
        for name, section in respell_keys(file.when, CONDITIONS, "condition", str(path)).items():
            tables = validate(_Tables, section, f"{path}, [when.{name}]")
            sections[name] = _checked(tables, path, f"when.{name}.", kernels)
        applied = ["", *(name for name in CONDITIONS if name in conditions)]
        return Schedule((*self.layers, *(sections[key] for key in applied if key in sections)))

    def choices(self, kernel: str) -> Choices:
        merged: dict[str, Any] = {}
        for layer in self.layers:
            merged |= layer.default | layer.kernel.get(kernel, {})
        return Choices(**merged)
