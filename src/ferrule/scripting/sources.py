"""Finds the source of a function, and makes sure that it is what Python compiled."""

import ast
import contextlib
import dis
import functools
import linecache
import warnings
from collections.abc import Iterable, Iterator
from types import CodeType
from typing import Any, NamedTuple

Function = ast.FunctionDef | ast.Lambda

#: Opcodes to ignore: they depend on the rest of the module, and notebooks compile by statement.
_INCIDENTAL = frozenset(["PUSH_NULL", "NOP", "EXTENDED_ARG", "RETURN_VALUE", "RETURN_CONST"])


class Definition(NamedTuple):
    node: Function
    #: The innermost enclosing class, whose name Python uses to mangle private names.
    owner: str | None


class NoSource(Exception):
    """A function cannot be rewritten.

    The message continues a sentence that starts with its name.
    """


#: The definitions that were restored from a pickle.
_unpickled: dict[tuple[str, CodeType], Definition] = {}


def definition(code: CodeType, scope: dict[str, Any] | None = None) -> Definition:
    if found := _unpickled.get((code.co_filename, code)):
        return found
    if code.co_name != "<lambda>" and not code.co_name.isidentifier():
        raise NoSource("has no source")
    for is_cached in True, False:  # a module may have been edited and imported again
        if not is_cached:
            linecache.checkcache(code.co_filename)
        text = "".join(linecache.getlines(code.co_filename, scope))
        for candidate, compiled in _parsed(text).get((code.co_name, code.co_firstlineno), ()):
            if _is_compiled_from(code, compiled, candidate.node):
                return candidate
    raise NoSource("differs from its source, which has changed" if text else "has no source")


def packed(codes: Iterable[CodeType]) -> list[tuple[CodeType, Definition]]:
    """Returns the definitions to pickle: only the functions, as their files may be private."""
    found = []
    for code in codes:
        with contextlib.suppress(NoSource):
            found.append((code, definition(code)))
    return found


def unpack(definitions: Iterable[tuple[CodeType, Definition]]) -> None:
    _unpickled.update(((code.co_filename, code), each) for code, each in definitions)


@functools.lru_cache(maxsize=32)
def _parsed(text: str) -> dict[tuple[str, int], list[tuple[Definition, CodeType]]]:
    """Returns the functions in a file's text and their code, by name and first line."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Python showed any warnings at import
            module = ast.parse(text)
            flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
            codes = list(nested_codes(compile(module, "", "exec", flags, dont_inherit=True)))
    except (SyntaxError, ValueError):
        return {}
    nodes: dict[tuple[str, int], list[Definition]] = {}
    for each in _definitions(module, None):
        start = min(x.lineno for x in (each.node, *getattr(each.node, "decorator_list", ())))
        nodes.setdefault((getattr(each.node, "name", "<lambda>"), start), []).append(each)
    found: dict[tuple[str, int], list[tuple[Definition, CodeType]]] = {}
    for code in codes:
        key = code.co_name, code.co_firstlineno
        if inside := [each for each in nodes.get(key, ()) if _encloses(each.node, code)]:
            found.setdefault(key, []).append((inside[-1], code))  # the innermost
    return found


def nested_codes(code: CodeType) -> Iterator[CodeType]:
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield each
            yield from nested_codes(each)


def _definitions(node: ast.AST, owner: str | None) -> Iterator[Definition]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function):
            yield Definition(child, owner)
        yield from _definitions(child, child.name if isinstance(child, ast.ClassDef) else owner)


def _encloses(node: Function, code: CodeType) -> bool:
    """Whether `code` lies within `node`, which tells apart several lambdas on one line."""
    if not isinstance(node, ast.Lambda):
        return True
    start, end = (
        (node.body.lineno, node.body.col_offset),
        (node.body.end_lineno, node.body.end_col_offset),
    )
    places = [each for each in code.co_positions() if each[3]]
    return any(start <= (a, b) and (c, d) <= end for a, c, b, d in places)


def _is_compiled_from(code: CodeType, compiled: CodeType, node: Function) -> bool:
    skipped: set[int] = set()
    if any("@pytest_ar" in each.co_names for each in (code, *nested_codes(code))):
        for each in ast.walk(node):  # skip the asserts, which pytest has rewritten
            if isinstance(each, ast.Assert):
                skipped.update(range(each.lineno, (each.end_lineno or 0) + 1))
    return _outline(code, skipped) == _outline(compiled, skipped)


def _outline(code: CodeType, skipped: set[int]) -> list[Any]:
    found: list[Any] = [code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]]
    for each in dis.get_instructions(code):
        line, value = each.positions and each.positions.lineno, each.argval
        if line in skipped or each.opname in _INCIDENTAL:
            continue
        if isinstance(value, CodeType):
            found.append(_outline(value, skipped))
        elif each.opcode in dis.hasjrel:
            found += [] if skipped else [each.opname]
        elif each.opname != "LOAD_CONST" or value is not None:
            value = sorted(map(repr, value)) if type(value) is frozenset else repr(value)
            found.append((each.opname.replace("METHOD", "ATTR"), value))
    return found
