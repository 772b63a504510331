"""Replaces `break`, `continue` and an early `return` by flags, which a trace can hold."""

import ast
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ferrule.scripting.names import in_scope
from ferrule.scripting.sources import NoSource
from ferrule.scripting.syntax import assign, at, hook, load, member

_RESULT, _RETURNED = ".result", ".returned"
#: The prefix of the flag that ends a loop. The last statement of the loop's body reads the flag.
STOPS = ".stops"


class _Loop(NamedTuple):
    stops: str
    #: The flag that skips the rest of a step.
    skips: str


def without_exits(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Rewrites a function body to have no loop `else`, and at most one `return`, at its end."""
    numbers = itertools.count()
    if not any(isinstance(x, ast.Return) and x is not body[-1] for x in in_scope(body)):
        last = list(body[-1:]) if isinstance(body[-1], ast.Return) else []
        return _Exits(numbers).block(body[: len(body) - len(last)], ()) + last
    result = hook("result", load(_RESULT), _always_exits(body))
    return [*_not_returned(), *_Exits(numbers).block(body, ()), at(ast.Return(result), body[-1])]


def stop_flag(loop: ast.For | ast.While) -> str | None:
    match loop.body[-1]:
        case ast.Expr(ast.Name(name)) if name.startswith(STOPS):
            return name
    return None


def _not_returned() -> list[ast.stmt]:
    return [assign(_RETURNED, False), assign(_RESULT, member("UNBOUND"))]


def _returns(statements: Sequence[ast.AST]) -> bool:
    return any(isinstance(each, ast.Return) for each in in_scope(statements))


def _has(kinds: tuple[type, ...], nodes: Sequence[ast.AST]) -> bool:
    """Whether `nodes` hold a `break` or `continue`, as `kinds` says, of the enclosing loop."""
    for node in nodes:
        if isinstance(node, kinds):
            return True
        is_loop = isinstance(node, ast.For | ast.While)
        inner = vars(node)["orelse"] if is_loop else list(ast.iter_child_nodes(node))
        if not isinstance(node, ast.expr | ast.FunctionDef | ast.ClassDef) and _has(kinds, inner):
            return True
    return False


def _may_exit(statements: Sequence[ast.stmt]) -> bool:
    return _returns(statements) or _has((ast.Break, ast.Continue), statements)


def _always_exits(statements: Sequence[ast.stmt]) -> bool:
    match statements[-1:]:
        case [ast.If(_, body, orelse)]:
            return _always_exits(body) and _always_exits(orelse)
        case [ast.While(ast.Constant(value), body)]:
            return bool(value) and not _has((ast.Break,), body)
        case [ast.Return() | ast.Raise() | ast.Break() | ast.Continue()]:
            return True
    return False


def _unless(flag: str, statements: list[ast.stmt]) -> list[ast.stmt]:
    return [at(ast.If(load(flag), [], statements), statements[0])] if statements else []


class _Exits(NamedTuple):
    numbers: "itertools.count[int]"

    def block(self, statements: Sequence[ast.stmt], loops: tuple[_Loop, ...]) -> list[ast.stmt]:
        done: list[ast.stmt] = []
        for place, statement in enumerate(statements):
            rest = list(statements[place + 1 :])
            if not _may_exit([statement]):
                done += self._statement(statement, loops)
                continue
            if isinstance(statement, ast.If):  # then the rest can move into the other arm
                for own, other in itertools.permutations([statement.body, statement.orelse]):
                    if _always_exits(own):
                        other += rest
                        rest = []
            guarded = _unless(loops[-1].skips if loops else _RETURNED, self.block(rest, loops))
            return done + self._statement(statement, loops) + guarded
        return done

    def _statement(self, node: ast.stmt, loops: tuple[_Loop, ...]) -> list[ast.stmt]:
        flags: Sequence[str]
        match node:
            case ast.Return(value):
                flags = [_RETURNED, *itertools.chain(*loops)]
                first = [assign(_RESULT, value)]
            case ast.Break():
                flags, first = loops[-1], []
            case ast.Continue():
                flags, first = [loops[-1].skips], []
            case ast.For() | ast.While():
                return self._loop(node, loops)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return [node]
            case _:
                return [self._compound(node, loops)]
        return [at(each, node) for each in (*first, *(assign(flag, True) for flag in flags))]

    def _compound(self, node: ast.stmt, loops: tuple[_Loop, ...]) -> ast.stmt:
        if _may_exit(getattr(node, "finalbody", ())):
            raise NoSource("leaves a `finally` by return, break or continue")
        skips_else = isinstance(node, ast.Try) and _may_exit(node.body)
        for part in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            for field in vars(part).keys() & {"body", "orelse", "finalbody"}:
                setattr(part, field, self.block(getattr(part, field), loops))
        if skips_else and isinstance(node, ast.Try):
            node.orelse = _unless(loops[-1].skips if loops else _RETURNED, node.orelse)
        return node

    def _loop(self, node: ast.For | ast.While, loops: tuple[_Loop, ...]) -> list[ast.stmt]:
        number = next(self.numbers)
        own, returns = _Loop(f"{STOPS}{number}", f".skips{number}"), _returns(node.body)
        stops = returns or _has((ast.Break,), node.body)
        # Resetting the flags at the start of each step keeps them out of the loop's carries.
        flags = [*own, *itertools.chain(*loops * returns)] * _may_exit(node.body)
        start = [*(assign(flag, False) for flag in flags), *_not_returned() * returns]
        node.body = start + self.block(node.body, (*loops, own))
        orelse, node.orelse = self.block(node.orelse, loops), []
        if not stops:
            return [node, *orelse]
        node.body.append(ast.Expr(load(own.stops)))
        return [at(assign(own.stops, False), node), node, *_unless(own.stops, orelse)]
