"""A kernel's body as C statements. Each names what it sets, so that unused ones can be dropped."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..dsl.program import Note
from ..output.contract import comment

INDENT = "    "


@dataclass(frozen=True)
class Statement:
    text: str
    sets: str = ""  # a variable; if there is none, the statement is kept for its effect
    size: int = 0  # bytes, if it declares that variable
    depth: int = 0  # of the loops round it
    note: Note | None = None
    remark: str = ""


def words(text: str) -> list[str]:
    return re.findall(r"\b[A-Za-z_]\w*", text)


def mentioned(statements: Iterable[Statement]) -> set[str]:
    return {word for statement in statements for word in words(statement.text)}


def without_unused(statements: Sequence[Statement]) -> list[Statement]:
    setters: dict[str, list[Statement]] = defaultdict(list)
    for statement in statements:
        setters[statement.sets].append(statement)
    used, fresh = set[str](), {""}
    while fresh:
        used |= fresh
        fresh = mentioned(x for name in fresh for x in setters[name]) - used
    return [statement for statement in statements if statement.sets in used]


def lines(statements: Iterable[Statement]) -> Iterator[str]:
    """Each part stands under the line of the description that it comes from."""
    last, is_first = Note(), True
    for statement in statements:
        indent, note = INDENT * statement.depth, statement.note or last
        is_new = note.statement != last.statement
        if is_new:
            if not is_first:
                yield ""
            yield f"{indent}/* {comment(note.statement)} */"
        if note.detail and (is_new or note.detail != last.detail):
            yield f"{indent}/*   {comment(note.detail)} */"
        remark = f" /* {comment(statement.remark)} */" if statement.remark else ""
        yield f"{indent}{statement.text}{remark}"
        last, is_first = note, statement.text.endswith("{")
