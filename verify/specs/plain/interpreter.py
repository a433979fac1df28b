"""Runs a user's function on unknowns, from its syntax.

Python itself cannot do this soundly: a function can tell a stand-in from an int, and a loop can
keep state where no stand-in sees it. Here each statement is either given its meaning or refused.
"""

from __future__ import annotations

import ast
import builtins
import inspect
import math
from collections import ChainMap, Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

from .flow import Raised, as_octets
from .operations import BINARY, Function, Operations, is_known, is_number, natively
from .records import is_record_class, require_plain
from .sequences import (
    Octets,
    Once,
    Part,
    Stream,
    Unusable,
    kind_of,
    mapped,
    members_of,
    pieces_of,
    usable,
)
from .source import Definition, definition_of
from .terms import Number, Term, Terms, Unfollowed

Scope = ChainMap[str, Any]
MAX_DEPTH = 40  # of calls
MAX_UNDECIDED = 300  # passes of a `while` that the inputs may or may not come to
MAX_STEPS = 1_000_000  # statements and expressions


class _Left(Exception):
    """Every path that came this way has returned or raised."""


class _Jump(Exception):
    """A `break` or a `continue`."""


@dataclass
class _Frame:
    file: str
    scope: Scope
    returns: list[tuple[Number, Any]] = field(default_factory=list)  # each under its guard
    captured: set[str] = field(default_factory=set)  # the names in its inner functions

    def inner(self) -> _Frame:
        return _Frame(self.file, self.scope.new_child(), captured=self.captured)


class Interpreter(Operations):
    def __init__(self, terms: Terms) -> None:
        super().__init__(terms)
        self.steps = self._depth = self._undecided = 0

    def call(self, function: Any, *given: Any, **named: Any) -> Any:
        if isinstance(function, Function):
            return natively(function.call, *given, **named)
        if isinstance(function, partial):
            return self.call(function.func, *function.args, *given, **function.keywords | named)
        if isinstance(function, MethodType):
            return self.call(function.__func__, function.__self__, *given, **named)
        values = *given, *named.values()
        is_constant = is_known(values) and list not in map(kind_of, pieces_of(values))
        ours = self.built_in(function)
        if ours and (not is_constant or function in (list, bytearray, zip, enumerate, map)):
            for name in named.keys() - inspect.signature(ours).parameters.keys() if named else ():
                raise Unfollowed(f"the argument {name}= cannot be followed: write it another way")
            return natively(ours, *given, **named)
        owner = getattr(function, "__self__", None)
        is_pure = ours or owner is math or isinstance(owner, int | bytes | str | tuple)
        is_run_once = not (self.loop or isinstance(self.guard, Term))
        is_native = is_constant and (is_pure or is_run_once)
        if not is_native and is_record_class(function):
            require_plain(function)
        if is_native or is_record_class(function):
            found = natively(function, *given, **named)
            return self.own(found) if ours and isinstance(found, Iterator) else found
        if isinstance(function, FunctionType):
            return self._call_users(function, given, named)
        name = getattr(function, "__name__", "this")
        raise Unfollowed(f"{name} cannot be followed: write it with operators on integers")

    def _call_users(self, function: FunctionType, given: Any, named: Any) -> Any:
        code = function.__code__
        if code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE):
            raise Unfollowed(f"{code.co_name} is a generator: have it return a list")
        definition = definition_of(code, function.__globals__)
        bound = inspect.signature(function, follow_wrapped=False).bind(*given, **named)
        bound.apply_defaults()
        cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
        outer = {name: cell.cell_contents for name, cell in cells}
        scope = ChainMap(dict(bound.arguments), outer, function.__globals__, vars(builtins))
        return self._body(definition, _Frame(code.co_filename, scope))

    def _closure(self, node: Definition, frame: _Frame) -> Function:
        given = node.args
        is_decorated = isinstance(node, ast.FunctionDef) and bool(node.decorator_list)
        if given.vararg or given.kwarg or given.kwonlyargs or is_decorated:
            raise Unfollowed("an inner function may have only plain parameters")
        frame.captured |= {x.id for x in ast.walk(node) if isinstance(x, ast.Name)}
        names = [x.arg for x in (*given.posonlyargs, *given.args)]
        defaults = [self.value(x, frame) for x in given.defaults]
        defaults[:0] = [inspect.Parameter.empty] * (len(names) - len(defaults))
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        pairs = zip(names, defaults, strict=True)
        signature = inspect.Signature([inspect.Parameter(x, kind, default=y) for x, y in pairs])

        def call(*given: Any, **named: Any) -> Any:
            (bound := signature.bind(*given, **named)).apply_defaults()
            (inner := frame.inner()).scope.update(bound.arguments)
            return self._body(node, inner)

        return Function(call)

    def _body(self, node: Definition, frame: _Frame) -> Any:
        line, self._depth = self.line, self._depth + 1
        if self._depth > MAX_DEPTH:
            raise Unfollowed(f"its calls nest over {MAX_DEPTH} deep: write a loop")
        try:
            value = self._returned(node, frame)
        finally:
            self._depth -= 1
        self.line = line
        return value

    def _returned(self, node: Definition, frame: _Frame) -> Any:
        with self.under(1):
            if isinstance(node, ast.Lambda):
                frame.returns.append((1, self.value(node.body, frame)))
            else:
                try:
                    self._block(node.body, frame)
                    frame.returns.append((1, None))
                except _Left:
                    pass
                except Raised:
                    if not frame.returns:
                        raise
                    self.forbid(1)
        if not frame.returns:
            raise Raised("it raises either way")
        _, value = frame.returns.pop()
        for guard, earlier in reversed(frame.returns):
            value = self.merged(guard, earlier, value)
        return value

    def _visit(self, node: ast.stmt | ast.expr, frame: _Frame) -> None:
        self.line, self.steps = (frame.file, node.lineno), self.steps + 1
        if self.steps > MAX_STEPS:
            raise Unfollowed(f"it has not ended after {MAX_STEPS} steps")

    # Statements.

    def _block(self, statements: Sequence[ast.stmt], frame: _Frame) -> None:
        for statement in statements:
            self._visit(statement, frame)
            self._statement(statement, frame)

    def _statement(self, node: ast.stmt, frame: _Frame) -> None:
        match node:
            case ast.Assign(targets, value):
                found = _stored(self.value(value, frame))
                for target in targets:
                    self._assign(target, found, frame)
            case ast.AnnAssign(target, _, value):
                if value:
                    self._assign(target, _stored(self.value(value, frame)), frame)
            case ast.AugAssign():
                self._update(node, frame)
            case ast.Expr(value):
                self.value(value, frame)
            case ast.Return(value):
                frame.returns.append((self.guards[-1], value and self.value(value, frame)))
                raise _Left
            case ast.If(test):
                self._if(self.truth(self.value(test, frame)), node, frame)
            case ast.For(orelse=[]):
                self._for(node, frame)
            case ast.While(orelse=[]):
                self._while(node, frame)
            case ast.Break() | ast.Continue():
                raise _Jump(node)
            case ast.Assert(test):
                self.require(self.truth(self.value(test, frame)), "AssertionError")
            case ast.Raise():
                raise Raised("an exception of its own")
            case ast.FunctionDef(name):
                frame.scope[name] = self._closure(node, frame)
            case ast.Pass():
                pass
            case _:
                raise Unfollowed(
                    "this statement cannot be followed: keep to assignments, if, for and return"
                )

    def _assign(self, target: ast.expr, value: Any, frame: _Frame) -> None:
        match target:
            case ast.Name(name):
                frame.scope[name] = value
            case ast.Subscript(whole, index):
                self.set_item(self.value(whole, frame), self.value(index, frame), value)
            case ast.Tuple(targets) | ast.List(targets):
                values = [*self.entries(value)]
                for n in (n for n, x in enumerate(targets) if isinstance(x, ast.Starred)):
                    end = max(len(values) - len(targets) + n + 1, n)
                    values[n:end] = [self.own(values[n:end])]
                self.require(len(values) == len(targets), "ValueError: this cannot be unpacked")
                for inner, entry in zip(targets, values, strict=True):
                    self._assign(inner, entry, frame)
            case ast.Starred(inner):
                self._assign(inner, value, frame)
            case _:
                raise Unfollowed("an attribute may not be set: make a new object")

    def _update(self, node: ast.AugAssign, frame: _Frame) -> None:
        name, target = BINARY[type(node.op)], node.target
        if isinstance(target, ast.Subscript):
            whole, index = self.value(target.value, frame), self.value(target.slice, frame)
            old, store = self.item(whole, index), partial(self.set_item, whole, index)
        else:
            old, store = self.value(target, frame), partial(self._assign, target, frame=frame)
        other = self.value(node.value, frame)
        in_place = type(old) is list or (isinstance(old, Octets) and self.owns(old))
        if in_place and name == "add" and not isinstance(other, Stream):
            return self.extend(old, other)
        new = self.binary(name, old, other)
        if kind_of(old) in (list, Octets):
            self.replace(old)
        elif hasattr(old, f"__i{name}__"):
            raise Unfollowed("this changes an object in place: write `a = a + b`")
        return store(new)

    def _if(self, bit: Number, node: ast.If, frame: _Frame) -> None:
        if not isinstance(bit, Term):
            return self._block(node.body if bit else node.orelse, frame)
        variables, before = frame.scope.maps[0], self.guards[-1]
        saved, ways, is_narrowed = dict(variables), [], False
        for condition, block in (bit, node.body), (1 - bit, node.orelse):
            self.guards[-1] = guard = self.terms.all([before, condition])
            try:
                self._block(block, frame)
                ways.append((self.guards[-1], dict(variables)))
            except Raised:
                self.forbid(1)
            except _Left:
                pass
            except _Jump:
                raise Unfollowed(
                    "the data decides a break or a continue: use if and else"
                ) from None
            is_narrowed |= not ways or ways[-1][0] is not guard
            variables.clear()
            variables.update(saved)
        if not ways:
            raise _Left
        (first, one), (second, zero) = ways[0], ways[-1]
        self.guards[-1] = self.terms.logic("or", first, second) if is_narrowed else before
        for name in one.keys() | zero.keys():
            try:
                variables[name] = self.merged(bit, one[name], zero[name])
            except (KeyError, Unfollowed):
                variables[name] = Unusable(f"{name} has no one shape after an `if`: give it one")
        return None

    def _while(self, node: ast.While, frame: _Frame) -> None:
        """If the inputs decide, it is an `if` that holds a pass and then the loop again."""
        while not isinstance(bit := self.truth(value := self.value(node.test, frame)), Term):
            if isinstance(value, Stream):
                break
            if not (bit and self._pass(node.body, frame)):
                return
        if isinstance(value, Stream) or self._undecided >= MAX_UNDECIDED:
            raise Unfollowed(
                "this loop is not seen to end: write `for`, as `for i in range(0, len(data), 16)`"
            )
        self._undecided += 1
        try:
            self._if(bit, ast.If(node.test, [*node.body, node], []), frame)
        finally:
            self._undecided -= 1

    def _pass(self, body: Sequence[ast.stmt], frame: _Frame) -> bool:
        """Says whether the loop goes on."""
        try:
            self._block(body, frame)
        except _Jump as jump:
            return isinstance(jump.args[0], ast.Continue)
        return True

    def _for(self, node: ast.For, frame: _Frame) -> None:
        if isinstance(entries := self.value(node.iter, frame), Stream):
            return self._fold(node, _stored(entries), frame)
        for entry in self.entries(entries):
            self._assign(node.target, entry, frame)
            if not self._pass(node.body, frame):
                break
        return None

    def _fold(self, node: ast.For, entries: Stream, frame: _Frame) -> None:
        """Its state is each variable that it assigns, or whose entries it does."""
        variables = frame.scope.maps[0]
        assigned, changed, grown = _uses(node)
        known = {x for x, value in variables.items() if not isinstance(value, Unusable)}
        known -= {x.id for x in ast.walk(node.target) if isinstance(x, ast.Name)} & assigned
        rewritten = [x for x in changed & known - assigned if isinstance(variables[x], Stream)]
        changed -= {*rewritten}
        grown = grown & known - frame.captured
        built = [x for x in sorted(grown) if kind_of(variables[x]) in (list, Octets)]
        carried = sorted((assigned | changed) & known - {*built})
        mutable = [x for x in carried if x in changed and self._owns_all(variables[x])]
        if len(built + rewritten) > 1:
            raise Unfollowed("this loop builds two lists: build one")
        if rewritten:
            entries, whole, size = self._in_place(node, entries, variables[rewritten[0]], frame)
        before = {x: variables[x] for x in built}
        gone = {x: Unusable(f"{x} is set only inside a loop: set it before too") for x in assigned}

        def enter(state: Sequence[Any]) -> None:
            variables.update(gone | dict(zip(carried, state, strict=True)))
            for piece in pieces_of(tuple(variables[x] for x in mutable)):
                if isinstance(piece, list):
                    self.own(piece)

        def step(state: Sequence[Any], entry: Any, added: list[Any]) -> tuple[Any, ...]:
            enter(state)
            variables.update({x: self.own(kind_of(before[x])()) for x in built})
            if rewritten:
                at = entry[0] if isinstance(entry, tuple) else entry
                part = self.own(self.item(whole, slice(at, at + size)))
                variables[rewritten[0]], count = Part(part, at, whole.length), len(part)
            self._assign(node.target, entry, frame)
            returns = len(frame.returns)
            try:
                goes_on = self._pass(node.body, frame)
            except _Left:
                goes_on = False
            if not goes_on or len(frame.returns) > returns:
                raise Unfollowed("this leaves a loop of run-time length early: let it run out")
            self.guards[-1] = guard  # any path that it has lost is one that raises
            added += (entry for x in built for entry in self.entries(variables[x]))
            if rewritten:
                if len(usable(part)) != count:
                    raise Unfollowed("this loop changes a list's length: build a new list")
                added += part
            after = tuple(variables[x] for x in carried)
            require_apart(after, added)
            return after

        def require_apart(*values: Any) -> None:
            lists = Counter(id(x) for x in pieces_of(values) if self.owns(x))
            is_own = all(self._owns_all(variables[x]) for x in mutable)
            if max(lists.values(), default=1) > 1 or not is_own:
                raise Unfollowed("this loop keeps one list under two names: copy it")

        require_apart(*(variables[x] for x in (*carried, *built)))
        guard, start = self.guards[-1], _copied(tuple(variables[x] for x in carried))
        for name in mutable:
            self.retire(variables[name])
        final, added = self.fold(entries, start, step)
        enter(final)
        if rewritten:
            variables[rewritten[0]] = self.own(as_octets(added) if whole.kind is Octets else added)
        for name, first in before.items():
            more = as_octets(added) if kind_of(first) is Octets else added
            variables[name] = self.binary("add", first, more)
            self.replace(first)

    def _in_place(
        self, node: ast.For, entries: Stream, x: Stream, frame: _Frame
    ) -> tuple[Stream, Stream, int]:
        """Of a loop that changes x block by block: its entries, a copy of x, a block's size."""
        match node.iter:
            case ast.Call(ast.Name(name), [ast.Name(given)], []) if (
                frame.scope[name] is enumerate and frame.scope[given] is x
            ):
                whole = self.taken(x)
                return self.call(enumerate, whole), whole, 1
        size = entries.at(1) if entries.kind is range and entries.at(0) == 0 else 0
        if size > 0 and entries.length is (x.length + size - 1) // size:
            return entries, self.taken(x), size
        raise Unfollowed("change a list of run-time length in `for i in range(len(a))`")

    def _owns_all(self, x: Any) -> bool:
        return self.owns(x) and all(self.owns(y) for y in pieces_of(x) if type(y) is list)

    # Expressions.

    def value(self, node: ast.expr, frame: _Frame) -> Any:
        self._visit(node, frame)
        found = usable(self._expression(node, frame))
        self.has_bytearray |= isinstance(found, bytearray)
        if not isinstance(found, list) and members_of(found) and not is_known(found):
            require_plain(type(found))
        return found

    def _expression(self, node: ast.expr, frame: _Frame) -> Any:
        of = partial(self.value, frame=frame)
        match node:
            case ast.Constant(constant):
                return constant
            case ast.Name(name):
                return natively(frame.scope.__getitem__, name)
            case ast.Attribute(whole, name):
                return self._attribute(of(whole), name)
            case ast.BinOp(left, kind, right):
                return self.binary(BINARY[type(kind)], of(left), of(right))
            case ast.UnaryOp(ast.Not(), operand):
                return 1 - self.truth(of(operand))
            case ast.UnaryOp(kind, operand):
                x = self.number(of(operand))
                return x + 0 if isinstance(kind, ast.UAdd) else -x - isinstance(kind, ast.Invert)
            case ast.BoolOp(kind, operands):
                return self._connected(isinstance(kind, ast.And), operands, of)
            case ast.Compare(left, kinds, others):
                return self._chain(of(left), [*zip(kinds, others, strict=True)], of)
            case ast.IfExp(test, one, zero):
                return self.either(self.truth(of(test)), partial(of, one), partial(of, zero))
            case ast.Subscript(whole, index):
                return self.item(of(whole), of(index))
            case ast.Slice(start, stop, step):
                return slice(*(x and of(x) for x in (start, stop, step)))
            case ast.Tuple(entries):
                return tuple(self._listed(entries, frame))
            case ast.List(entries):
                return self.own(self._listed(entries, frame))
            case ast.ListComp() | ast.GeneratorExp():
                return self._comprehension(node, frame)
            case ast.Lambda():
                return self._closure(node, frame)
            case ast.Call(function, given, named) if all(x.arg for x in named):
                called, values = of(function), self._listed(given, frame)
                keywords = {str(x.arg): of(x.value) for x in named}
                self._visit(node, frame)
                return self.call(called, *values, **keywords)
        raise Unfollowed("this expression cannot be followed: keep to numbers, bytes and lists")

    def _listed(self, nodes: Sequence[ast.expr], frame: _Frame) -> list[Any]:
        found: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                found += self.entries(self.value(node.value, frame))
            else:
                found.append(self.value(node, frame))
        return found

    def _attribute(self, x: Any, name: str) -> Any:
        if method := self.method(x, name):
            return Function(method)
        is_record = not isinstance(x, list) and members_of(x) is not None
        if isinstance(x, list) or not (is_record or is_known(x)) or name.startswith("__"):
            raise Unfollowed(f".{name} cannot be followed: write it with operators on integers")
        if isinstance(found := inspect.getattr_static(type(x), name, None), property):
            return self.call(found.fget, x)
        found = natively(getattr, x, name)
        if isinstance(found, MethodType | BuiltinMethodType) and not is_known(found.__self__):
            if isinstance(found, MethodType):
                return Function(partial(self.call, found))
            raise Unfollowed(f".{name} cannot be followed: write it with operators on integers")
        return found

    def _connected(
        self, is_and: bool, nodes: Sequence[ast.expr], of: Callable[[ast.expr], Any]
    ) -> Any:
        first = of(nodes[0])
        if len(nodes) == 1:
            return first
        bit, rest = self.truth(first), partial(self._connected, is_and, nodes[1:], of)
        if is_and:
            return self.either(bit, rest, lambda: 0 if is_number(first) else first)
        return self.either(bit, lambda: 1 if first is bit else first, rest)

    def _chain(
        self, left: Any, links: Sequence[tuple[ast.cmpop, ast.expr]], of: Callable[[ast.expr], Any]
    ) -> Number:
        (kind, node), *rest = links
        bit = self.compare(kind, left, right := of(node))
        return self.either(bit, lambda: self._chain(right, rest, of), lambda: 0) if rest else bit

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp, frame: _Frame) -> Any:
        inner = frame.inner()

        def results(entry: Any, clauses: Sequence[ast.comprehension]) -> Iterator[Any]:
            self._assign(clauses[0].target, entry, inner)
            for test in clauses[0].ifs:
                if isinstance(bit := self.truth(self.value(test, inner)), Term):
                    raise Unfollowed("a length depends on the data: write `x if c else 0`")
                if not bit:
                    return
            if len(clauses) == 1:
                yield self.value(node.elt, inner)
            for other in self.entries(self.value(clauses[1].iter, inner)) if clauses[1:] else ():
                yield from results(other, clauses[1:])

        if isinstance(first := self.value(node.generators[0].iter, frame), Stream):
            found = self.collected(first, lambda entry: results(entry, node.generators))
            return found if isinstance(node, ast.ListComp) else self.once(found, computes=True)
        lazily = (x for entry in self.entries(first) for x in results(entry, node.generators))
        return self.own(list(lazily) if isinstance(node, ast.ListComp) else lazily)


def _stored(x: Any) -> Any:
    """Its entries have been worked out at once, and by the time Python does, names may change."""
    if any(isinstance(piece, Once) and piece.computes for piece in pieces_of(x)):
        raise Unfollowed("a generator or a map is used later than it is made: make it a list")
    return x


def _copied(x: Any) -> Any:
    return mapped(lambda number: number, x)


def _uses(loop: ast.For) -> tuple[set[str], set[str], set[str]]:
    """The names that it assigns, those whose entries it assigns, and those that it only adds to."""
    assigned, changed, uses, growths = set(), set(), Counter[str](), Counter[str]()
    for node in (x for part in (loop.target, *loop.body) for x in ast.walk(part)):
        match node:
            case ast.Name(name, context):
                uses[name] += 1
                if isinstance(context, ast.Store):
                    assigned.add(name)
            case ast.FunctionDef(name):
                assigned.add(name)
            case ast.Subscript(ast.Name(name), _, ast.Store()):
                changed.add(name)
            case ast.Expr(ast.Call(ast.Name(), given)):  # it is called for what it changes
                changed |= {x.id for x in given if isinstance(x, ast.Name)}
            case ast.AugAssign(ast.Name(name), ast.Add()):
                growths[name] += 1
            case ast.Call(ast.Attribute(ast.Name(name), "append" | "extend")):
                growths[name] += 1
    return assigned, changed, {name for name in growths if growths[name] == uses[name]}
