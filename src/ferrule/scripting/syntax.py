"""Builds the AST of generated code.

Its names are not identifiers, so none clashes with a user's.
"""

import ast
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from ferrule.trace.advice import SCRIPT_RUNTIME

_Node = TypeVar("_Node", bound=ast.AST)

#: The variable that holds the module `runtime`.
RUNTIME = SCRIPT_RUNTIME


def load(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def member(name: str) -> ast.expr:
    return ast.Attribute(load(RUNTIME), name, ast.Load())


def hook(name: str, *args: Any) -> ast.expr:
    return ast.Call(member(name), list(map(_expression, args)), [])


def is_generated(node: ast.AST) -> bool:
    """Whether `node` is a member of `runtime`, or a call of one."""
    match getattr(node, "func", node):
        case ast.Attribute(ast.Name(name)):
            return name == RUNTIME
    return False


def _expression(value: Any) -> ast.expr:
    return value if isinstance(value, ast.expr) else ast.Constant(value)


def assign(name: str, value: Any) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], _expression(value))


def _arguments(names: Iterable[str]) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def thunk(value: ast.expr, parameters: Iterable[str] = ()) -> ast.expr:
    return ast.Lambda(_arguments(parameters), value)


def function(name: str, parameters: Iterable[str], body: Sequence[ast.stmt]) -> ast.FunctionDef:
    node = ast.parse("def f(): pass").body[0]
    assert isinstance(node, ast.FunctionDef)
    node.name, node.args, node.body = name, _arguments(parameters), list(body) or [ast.Pass()]
    return node


def cells(names: Iterable[str]) -> ast.expr:
    """Builds a lambda whose closure holds the cells of these variables."""
    return thunk(ast.Tuple([load(name) for name in sorted(names)], ast.Load()))


def at(node: _Node, original: ast.AST) -> _Node:
    """Gives `node` the source position of `original`, cut to its first line."""
    if getattr(original, "lineno", None) is None:
        return node
    ast.copy_location(node, original)
    if vars(node)["end_lineno"] != vars(node)["lineno"]:
        vars(node).update(end_lineno=vars(node)["lineno"], end_col_offset=vars(node)["col_offset"])
    return node
