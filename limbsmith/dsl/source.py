"""Finds the lines of a user's source that Python keeps no record of."""

import ast
import linecache
from collections.abc import Iterator
from functools import lru_cache

from .errors import Line

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@lru_cache(8)
def _definitions(text: str) -> dict[int, _Definition]:
    """Each by its own line, and by that of its first decorator."""
    try:
        found = [x for x in ast.walk(ast.parse(text)) if isinstance(x, _Definition)]
    except SyntaxError:  # the file has changed since it was run
        return {}
    return {at.lineno: x for x in found for at in (x, *x.decorator_list[:1])}


def _definition(line: Line) -> _Definition | None:
    return _definitions("".join(linecache.getlines(line.file))).get(line.number)


def def_line(start: Line) -> Line:
    """`start` is the first line of a function, which is that of its decorator."""
    found = _definition(start)
    return Line(start.file, found.lineno) if found else start


def parameter_line(start: Line, name: str) -> Line:
    found = _definition(start)
    parameters = ast.walk(found.args) if isinstance(found, ast.FunctionDef) else ()
    lines = (x.lineno for x in parameters if isinstance(x, ast.arg) and x.arg == name)
    return Line(start.file, next(lines, start.number))


def member_line(start: Line, name: str) -> Line:
    found = _definition(start)
    members = (x for x in (found.body if found else ()) if isinstance(x, ast.AnnAssign))
    lines = (x.lineno for x in members if ast.unparse(x.target) == name)
    return Line(start.file, next(lines, start.number))


def _returns(node: ast.AST) -> Iterator[int]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Return):
            yield child.lineno
        elif not isinstance(child, _Definition):
            yield from _returns(child)


def return_line(start: Line) -> Line:
    """That of a function's `return`, if it has just one."""
    found = _definition(start)
    lines = [*_returns(found)] if found else []
    return Line(start.file, lines[0]) if len(lines) == 1 else start
