"""The schedule that `tune` writes. A digest in its first line shows whether it has been edited."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from limbsmith.generator.catalogue import load_schedule, schedule_names
from limbsmith.generator.dsl.choices import Choices
from limbsmith.generator.edits.key import topmost
from limbsmith.generator.errors import InputError
from limbsmith.generator.library import Library
from limbsmith.generator.user_input import MAX_FILE_LENGTH
from ..folder import require_writable

LINE = 100  # characters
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
        problem = f"{path} was edited, or not written by limbsmith tune"
        raise InputError(f"{problem}: choose another --out")
    require_writable(path)


def _choices(library: Library, schedule: Path | None) -> dict[str, Choices]:
    """Those of every kernel, with `schedule` laid over the shipped one."""
    settings = library.settings.model_copy(update={"schedule": schedule})
    loaded = load_schedule(library.target, settings, library.contents)
    names = schedule_names(library.contents)
    kernels = {name: program.kernel for name, program in library.programs.items()}
    return {x: loaded.choices(kernels.get(x, x)) for x, present in names.items() if x == present}


def shipped(library: Library) -> dict[str, Choices]:
    return _choices(library, None)


def changes(library: Library) -> dict[str, Choices]:
    """The choices of each kernel in which the library's schedule differs from the shipped one."""
    own, usual = _choices(library, library.settings.schedule), shipped(library)
    return {name: choices for name, choices in own.items() if choices != usual[name]}


def _edits_lines(key: str) -> list[str]:
    if len(line := f'edits = "{key}"') <= LINE:
        return [line]
    return ["edits = '''", *(key[at : at + LINE] for at in range(0, len(key), LINE)), "'''"]


def text_of(library: Library, choices: Mapping[str, Choices]) -> str:
    """It names only what differs from the shipped schedule."""
    lines = ["version = 1", f'target = "{library.target.name}"']
    for name, usual in shipped(library).items():
        changed = {key: x for key, x in choices.get(name, usual) if x != getattr(usual, key)}
        edits = changed.pop("edits", None)
        table = [f"{key} = {json.dumps(x)}" for key, x in changed.items()]
        if edits is not None:
            table += _edits_lines(topmost(edits))
        if table:
            lines += ["", f"[kernel.{name}]", *table]
    return _seal("\n".join(lines) + "\n")
