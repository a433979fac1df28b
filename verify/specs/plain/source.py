"""Finds the syntax of a user's function, and names its lines."""

import ast
import linecache
from functools import cache, partial
from types import CodeType

from .terms import Unfollowed

Definition = ast.FunctionDef | ast.Lambda


def at_line(file: str, line: int, problem: str) -> str:
    text = linecache.getline(file, line).strip()
    return f"{file}:{line}: {problem}" + (f"\n    {text}" if text else "")


@cache
def _parsed(text: str) -> tuple[list[Definition], list[CodeType]]:
    """The functions in a file's text: their syntax, and what they compile to."""
    try:
        tree, codes = ast.parse(text), [compile(text, "", "exec", dont_inherit=True)]
    except (SyntaxError, ValueError):
        return [], []
    for code in codes:
        codes += (x for x in code.co_consts if isinstance(x, CodeType))
    return [node for node in ast.walk(tree) if isinstance(node, Definition)], codes


def _holds(node: Definition, code: CodeType) -> bool:
    """Several lambdas may begin on one line, so each instruction must lie in this one's body."""
    if isinstance(node, ast.FunctionDef):
        first = min([node.lineno, *(x.lineno for x in node.decorator_list)])
        return (node.name, first) == (code.co_name, code.co_firstlineno)
    start = node.body.lineno, node.body.col_offset
    end = node.body.end_lineno or 0, node.body.end_col_offset or 0
    inside = [
        start <= (line or 0, column or 0) and (last or 0, last_column) <= end
        for line, last, column, last_column in code.co_positions()
        if last_column
    ]
    begins_here = (code.co_name, code.co_firstlineno) == ("<lambda>", node.lineno)
    return begins_here and bool(inside) and all(inside)


def definition_of(code: CodeType, namespace: dict[str, object]) -> Definition:
    """The text must compile to this very code, since a file may change after it has been run."""
    definitions, codes = _parsed("".join(linecache.getlines(code.co_filename, namespace)))
    if not (found := [node for node in definitions if _holds(node, code)]):
        raise Unfollowed(f"the source of {code.co_name} is not found: write it by `def`, in a file")
    if code not in codes:
        raise Unfollowed(
            f"{code.co_name} is not what its source now says: load it again, or if pytest has "
            "rewritten its `assert`, move it out of the test's file"
        )
    return found[-1]  # the innermost


def first_line(function: object) -> tuple[str, int]:
    while isinstance(function, partial):
        function = function.func
    code = getattr(function, "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else (repr(function), 0)
