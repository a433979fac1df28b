"""Reads what users write, and turns each fault in it into one clear message."""

import difflib
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from generator.errors import InputError

MAX_FILE_LENGTH = 250_000
Model = TypeVar("Model", bound=BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_LENGTH + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    if len(text) > MAX_FILE_LENGTH:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_LENGTH:,} characters")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # Escapes show what the eye cannot: a no-break space, or a curly quote.
        found = re.search(r"at line (\d+)", str(error))
        line = ": " + ascii(text.split("\n")[int(found[1]) - 1][:80]) if found else ""
        raise InputError(f"{path} is not valid TOML: {error}{line}") from None


def unknown(what: str, name: str, known: Iterable[str], listed: bool = True) -> str:
    """A message for a name that is not one of `known`, which are `listed` unless too many."""
    known = list(known)
    close = difflib.get_close_matches(name.lower(), known, n=1)
    hint = f" (did you mean {close[0]}?)" if close else ""
    choices = f"; choose from {', '.join(known)}" if listed else ""
    return f"unknown {what} {name[:60]!r}{hint}{choices}"


def validate(model: type[Model], data: dict[str, Any], source: str) -> Model:
    for key in data:
        if key not in model.model_fields:
            raise InputError(f"{source}: {unknown('key', key, model.model_fields)}")
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "missing":
            raise InputError(f"{source}: {first['loc'][0]} is missing") from None
        reason = first["msg"].removeprefix("Value error, ")
        raise InputError(
            f"{source}: {first['loc'][0]} = {first['input']!r:.80}: {reason}"
        ) from None
