"""Schedules: the tuned choices of each kernel, read from TOML."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from limbsmith.generator.dsl.choices import Choices
from limbsmith.generator.errors import InputError
from limbsmith.generator.isa.target import Target
from limbsmith.generator.spelling import plain
from limbsmith.generator.user_input import Integer, read_toml, respell_keys, validate
from pydantic import BaseModel


class _Tables(BaseModel):
    default: dict[str, Any] = {}
    kernel: dict[str, dict[str, Any]] = {}


class _File(_Tables):
    version: Annotated[Literal[1], Integer]
    target: str
    when: dict[str, dict[str, Any]] = {}


@dataclass(frozen=True)
class Vocabulary:
    """All that a schedule may name, whichever chip and library it is for."""

    keys: type[Choices]
    # The present name for each name that a kernel has had, or None if the kernel is no more.
    kernels: Mapping[str, str | None]

    def checked(self, tables: _Tables, path: Path, prefix: str = "") -> _Tables:
        """The same tables, with each name and value in its one spelling."""

        def choices(table: Mapping[str, Any], heading: str) -> dict[str, Any]:
            source = f"{path}, [{prefix}{heading}]"
            return validate(self.keys, table, source).model_dump(exclude_unset=True)

        named = respell_keys(tables.kernel, self.kernels, "kernel", str(path))
        tables_of = {self.kernels[x]: choices(table, f"kernel.{x}") for x, table in named.items()}
        return _Tables(
            default=choices(tables.default, "default"),
            kernel={name: table for name, table in tables_of.items() if name},
        )


@dataclass(frozen=True)
class Schedule:
    """Tables laid one over another: a later one overrides only what it names."""

    keys: type[Choices] = Choices  # those of the chip's ISA; another ISA's key has no effect
    layers: tuple[_Tables, ...] = ()

    def overlaid(
        self, path: Path, target: Target, conditions: Mapping[str, bool], vocabulary: Vocabulary
    ) -> Schedule:
        """`conditions` says whether each [when.NAME] applies, in the order of their layers."""
        file = validate(_File, read_toml(path), str(path))
        if plain(file.target) not in (target.name, target.schedule):
            raise InputError(
                f"{path} is a schedule for {file.target[:60]!r}, not for {target.name}"
            )
        always, sections = vocabulary.checked(file, path), {}
        for name, section in respell_keys(file.when, conditions, "condition", str(path)).items():
            tables = validate(_Tables, section, f"{path}, [when.{name}]")
            sections[name] = vocabulary.checked(tables, path, f"when.{name}.")
        applied = (sections[x] for x, holds in conditions.items() if holds and x in sections)
        return replace(self, layers=(*self.layers, always, *applied))

    def choices(self, kernel: str) -> Choices:
        merged: dict[str, Any] = {}
        for layer in self.layers:
            merged |= layer.default | layer.kernel.get(kernel, {})
        return self.keys(**merged)
