"""Gives the rewritten form of a function, which shares the original's globals and cells."""

import ast
import copy
import functools
import importlib
import types
import warnings

from ferrule.scripting import syntax
from ferrule.scripting.sources import Definition, definition, nested_codes
from ferrule.scripting.statements import rewritten_function
from ferrule.scripting.syntax import RUNTIME

#: The rewritten function's name. Its own name would shadow the global by which it recurses.
_NAME = "<script>"


def is_rewritten(function: types.FunctionType) -> bool:
    return RUNTIME in function.__code__.co_freevars or _NAME in function.__code__.co_qualname


def rewritten(function: types.FunctionType) -> types.FunctionType:
    """Returns the rewritten form of `function`. Raises `NoSource` if it cannot be rewritten."""
    if is_rewritten(function):
        return function
    old = function.__code__
    code = _rewritten_code(old, old.co_filename, _Uncompared(function))
    cells = dict(zip(old.co_freevars, function.__closure__ or (), strict=True))
    # Import `runtime` late, as it depends on this module to rewrite callees.
    cells[RUNTIME] = types.CellType(importlib.import_module(f"{__package__}.runtime"))
    closure = tuple(cells.get(name, types.CellType()) for name in code.co_freevars)
    new = types.FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    new.__kwdefaults__, new.__qualname__ = function.__kwdefaults__, function.__qualname__
    return new


class _Uncompared:
    """Passes a function's globals to a cached function, which must not keep them alive."""

    def __init__(self, function: types.FunctionType) -> None:
        self.scopes = [function.__globals__]

    def __hash__(self) -> int:
        return 0

    def __eq__(self, other: object) -> bool:
        return True


@functools.lru_cache(maxsize=1024)
def _rewritten_code(code: types.CodeType, path: str, function: _Uncompared) -> types.CodeType:
    module = _module(definition(code, function.scopes.pop()), code.co_freevars)
    with warnings.catch_warnings(action="ignore"):  # Python showed any warnings at import
        whole = compile(module, path, "exec", dont_inherit=True)
    new = next(x for x in nested_codes(whole) if x.co_name in (_NAME, "<lambda>"))
    return new.replace(co_name=code.co_name)


def _module(found: Definition, free: tuple[str, ...]) -> ast.Module:
    """Wraps the function in a module that never runs, so free and private names resolve."""
    original = copy.deepcopy(found.node)
    original.args.defaults = []
    original.args.kw_defaults = [None] * len(original.args.kw_defaults)
    for each in ast.walk(original.args):
        if isinstance(each, ast.arg):
            each.annotation = None
    node = rewritten_function(original, frozenset(free))
    if isinstance(node, ast.Lambda):
        body: list[ast.stmt] = [ast.Expr(node)]
    else:
        node.name, node.decorator_list, node.returns, body = _NAME, [], None, [node]
    if found.owner:
        holder = ast.parse(f"class {found.owner}: pass").body[0]
        vars(holder)["body"] = body
        body = [ast.Global([found.owner])] * (found.owner not in free) + [holder]
    factory = syntax.function(f"{_NAME}s", [*free, RUNTIME], body)
    return ast.fix_missing_locations(ast.Module([factory], []))
