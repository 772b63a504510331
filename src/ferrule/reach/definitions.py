"""Finds the source of a function, in a form that comments and layout do not change."""

import ast
import functools
import linecache
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, NamedTuple

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

#: A function that calls one of these on an object is writing to it, as to a log.
WRITING_METHODS = frozenset(
    ["append", "appendleft", "extend", "insert", "put", "setdefault", "update", "write"]
)


class Source(NamedTuple):
    text: str
    #: The variables and attributes that the function assigns, such as `count` and `self.count`.
    assigned: frozenset[str] = frozenset()
    #: The containers whose items the function assigns or adds to.
    filled: frozenset[str] = frozenset()


def source_of(function: FunctionType) -> Source:
    code = function.__code__
    lines = linecache.getlines(code.co_filename, function.__globals__)
    candidates = _definitions("".join(lines)).get((code.co_name, code.co_firstlineno), [])
    # Several lambdas may start on one line. Take the innermost that encloses the instructions.
    if len(candidates) > 1:
        candidates = [each for each in candidates if _encloses(each, code)]
    if not candidates:  # as after `exec`, where only the bytecode is left
        return Source(repr(_bytecode(code)))
    nodes = [] if code.co_name in ("__init__", "__post_init__") else list(ast.walk(candidates[-1]))
    assigned = (x for x in nodes if isinstance(getattr(x, "ctx", None), ast.Store))
    names = (frozenset(map(ast.unparse, each)) for each in (assigned, _filled(nodes)))
    return Source(ast.unparse(candidates[-1]), *names)


@functools.lru_cache(maxsize=16)
def _definitions(text: str) -> dict[tuple[str, int], list[Definition]]:
    """Returns the functions in `text` by name and first line, outer before inner."""
    found: dict[tuple[str, int], list[Definition]] = {}
    try:
        module = ast.parse(text)
    except SyntaxError:  # the file has changed since it was imported
        return found
    for node in ast.walk(module):
        if isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            first = min(each.lineno for each in (node, *node.decorator_list))
            found.setdefault((node.name, first), []).append(node)
    return found


def _encloses(node: Definition, code: CodeType) -> bool:
    body = node.body if isinstance(node, ast.Lambda) else node
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    spans: Any = code.co_positions()
    return all(start <= (a, c) and (b, d) <= end for a, b, c, d in spans if d)


def _bytecode(code: CodeType) -> tuple[object, ...]:
    constants = [_bytecode(x) if isinstance(x, CodeType) else x for x in code.co_consts]
    constants = [sorted(map(repr, x)) if type(x) is frozenset else x for x in constants]
    return code.co_code, code.co_names, constants


def _filled(nodes: list[ast.AST]) -> Iterator[ast.AST]:
    for node in nodes:
        match node:
            case ast.Subscript(target, ctx=ast.Store() | ast.Del()):
                yield target
            case ast.Call(ast.Attribute(target, name)) if name in WRITING_METHODS:
                yield target
