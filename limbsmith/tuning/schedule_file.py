"""The schedule that `tune` writes. A digest in its first line shows whether it has been edited."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from limbsmith.folder import require_writable
from limbsmith.generator.catalogue import kernel_names, load_schedule
from limbsmith.generator.dsl.choices import Choices
from limbsmith.generator.errors import InputError
from limbsmith.generator.library import Library
from limbsmith.generator.schedule import Schedule
from limbsmith.generator.user_input import MAX_FILE_LENGTH

_MARK = "# Written by limbsmith tune, which replaces it only while this digest fits: "


def _seal(body: str) -> str:
    return f"{_MARK}{hashlib.sha256(body.encode()).hexdigest()[:16]}\n{body}"


def _is_ours(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size > MAX_FILE_LENGTH:
        return False
    text = path.read_text("utf-8", errors="replace")
    return text == _seal(text.partition("\n")[2])


def require_replaceable(path: Path) -> None:
    if os.path.lexists(path) and not _is_ours(path):
        raise InputError(
            f"{path} was edited, or not written by limbsmith tune: choose another --out"
        )
    require_writable(path)


def _shipped(library: Library) -> Schedule:
    settings = library.settings.model_copy(update={"schedule": None})
    return load_schedule(library.target, settings, library.prime)


def _present_names() -> list[str]:
    return [name for name, present in kernel_names().items() if name == present]


def changes(library: Library) -> dict[str, Choices]:
    """The choices of each kernel in which the library's schedule differs from the shipped one."""
    own, shipped = load_schedule(library.target, library.settings, library.prime), _shipped(library)
    return {x: own.choices(x) for x in _present_names() if own.choices(x) != shipped.choices(x)}


def text_of(library: Library, choices: Mapping[str, Choices]) -> str:
    """It names only what differs from the shipped schedule."""
    shipped, lines = _shipped(library), ["version = 1", f'target = "{library.target.name}"']
    for name in _present_names():
        usual = shipped.choices(name)
        changed = [
            f"{key} = {json.dumps(value)}"
            for key, value in choices.get(name, usual)
            if value != getattr(usual, key)
        ]
        if changed:
            lines += ["", f"[kernel.{name}]", *changed]
    return _seal("\n".join(lines) + "\n")
