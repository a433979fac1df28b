"""Reads what users write, and turns each fault in it into one clear message."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ValidationError

from .errors import InputError
from .spelling import integer, parse_path, plain, respell, truth, words

MAX_FILE_LENGTH = 400_000  # characters, which is more than a schedule that names every choice
MAX_KEY_PARTS = 16  # the parser's time and memory grow as the square of their number
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(f"(?:{_KEY_PART}){{{MAX_KEY_PARTS}}}")

Model = TypeVar("Model", bound=BaseModel)
Value = TypeVar("Value")
Words, Integer, Truth = BeforeValidator(words), BeforeValidator(integer), BeforeValidator(truth)


def read_text(path: Path, limit: int) -> str:
    """Reads a file or a pipe, and refuses one of more than `limit` characters."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    if len(text) > limit:
        raise InputError(f"{path} is larger than the limit of {limit:,} characters")
    return text


def read_toml(path: Path, limit: int = MAX_FILE_LENGTH) -> dict[str, Any]:
    text = read_text(path, limit)
    if deep := _DEEP_KEY.search(text):
        number = text.count("\n", 0, deep.start()) + 1
        raise InputError(f"{path}, line {number}: a key has more than {MAX_KEY_PARTS} parts")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # Escapes show what the eye cannot: a no-break space, or a curly quote.
        found = re.search(r"\(at line (\d+), column \d+\)$", str(error))
        line = ": " + ascii(text.split("\n")[int(found[1]) - 1][:80]) if found else ""
        raise InputError(f"{path} is not valid TOML: {error!s:.200}{line}") from None


def given_path(name: str, value: object) -> Path:
    """Parses a path that was passed to the Python API. An error names the argument."""
    try:
        return parse_path(value)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def unknown(what: str, name: str, known: Iterable[str], listed: bool = True) -> str:
    """A message for a name that is not one of `known`, which are `listed` unless too many."""
    spellings = {plain(candidate): candidate for candidate in known}
    close = difflib.get_close_matches(plain(name[:60]), spellings, n=1)
    hint = f" (did you mean {spellings[close[0]]}?)" if close else ""
    choices = f"; choose from {', '.join(spellings.values())}" if listed else ""
    return f"unknown {what} {name[:60]!r}{hint}{choices}"


def choose(what: str, name: str, known: Iterable[str]) -> str:
    """The one of `known` that a user means by `name`."""
    known = list(known)
    if (name := respell(name, known)) not in known:
        raise InputError(unknown(what, name, known))
    return name


def respell_keys(
    table: Mapping[str, Value], known: Iterable[str], what: str, source: str
) -> dict[str, Value]:
    """The table under the names in `known`, however its keys are spelled."""
    known, respelled = list(known), {}
    for key, value in table.items():
        if (name := respell(str(key), known)) not in known:
            raise InputError(f"{source}: {unknown(what, name, known)}")
        if name in respelled:
            raise InputError(f"{source}: {name} is given twice, once as {key[:60]!r}")
        respelled[name] = value
    return respelled


def _named_values(annotation: object) -> list[str]:
    """The strings of each Literal within a type."""
    if isinstance(annotation, str):
        return [annotation]
    return [name for part in get_args(annotation) for name in _named_values(part)]


def _quoted(value: object) -> str:
    try:
        return f"{value!r:.80}"
    except ValueError:  # Python refuses to print thousands of digits
        return "a huge number"


def validate(model: type[Model], data: Mapping[str, Any], source: str) -> Model:
    """Keys, and values that are names, may be in any letter case, with - or _."""
    fields = model.model_fields
    data = {
        key: respell(value, _named_values(fields[key].annotation)) if type(value) is str else value
        for key, value in respell_keys(data, fields, "key", source).items()
    }
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        where, reason = f"{source}: {first['loc'][0]}", first["msg"].removeprefix("Value error, ")
        if first["type"] == "missing":
            raise InputError(f"{where} is missing") from None
        raise InputError(f"{where} = {_quoted(first['input'])}: {reason}") from None
