"""Which variables Python's statements assign and read."""

import ast
from collections.abc import Iterable, Iterator, Sequence

Names = frozenset[str]
SCOPES = ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef


def in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Walks `nodes`, skipping the insides of functions and classes, and comprehension targets."""
    for node in nodes:
        yield node
        if isinstance(node, ast.comprehension):
            yield from in_scope([node.iter, *node.ifs])
        elif not isinstance(node, SCOPES):
            yield from in_scope(ast.iter_child_nodes(node))


def assigned(nodes: Iterable[ast.AST]) -> Names:
    found: list[str | None] = []
    for node in in_scope(nodes):
        match node:
            case ast.Name(name, ast.Store() | ast.Del()):
                found.append(name)
            case ast.alias(name, alias):
                found.append(alias or name.partition(".")[0])
            case ast.MatchMapping(rest=rest):
                found.append(rest)
            case _:  # a function, a class, an exception's handler or a pattern
                found.append(getattr(node, "name", None))
    return frozenset(filter(None, found))


def loaded(nodes: Iterable[ast.AST]) -> Names:
    found: set[str] = set()
    for node in nodes:
        match node:
            case ast.Name(name, ast.Load() | ast.Del()) | ast.AugAssign(ast.Name(name)):
                found.add(name)
        inner = loaded(ast.iter_child_nodes(node))
        if generators := getattr(node, "generators", None):
            inner = inner - assigned(x.target for x in generators) | loaded([generators[0].iter])
        found |= inner
    return frozenset(found)


def declared(nodes: Iterable[ast.AST], kind: type[ast.Global | ast.Nonlocal]) -> Names:
    return frozenset(name for x in in_scope(nodes) if isinstance(x, kind) for name in x.names)


def parameters(function: ast.AST) -> Names:
    given = ast.iter_child_nodes(function.args) if hasattr(function, "args") else ()
    return frozenset(each.arg for each in given if isinstance(each, ast.arg))


def used_by_closures(body: Sequence[ast.AST]) -> tuple[Names, Names]:
    """Returns the variables that nested functions use, and those that nested functions assign."""
    read: set[str] = set()
    written: set[str] = set()
    for scope in (each for each in in_scope(body) if isinstance(each, SCOPES)):
        inner = [scope.body] if isinstance(scope, ast.Lambda) else scope.body
        outer = declared(inner, ast.Nonlocal)
        own = (assigned(inner) | parameters(scope)) - outer
        read |= loaded(inner) - own
        written |= (outer | used_by_closures(inner)[1]) - own
    return frozenset(read | written), frozenset(written)


def live_before(statements: Sequence[ast.stmt], live: Names = frozenset()) -> Names:
    """Returns the variables that are live before `statements`, given those `live` after them.

    The statements must have no `break`, `continue` or early `return`.
    """
    for statement in reversed(statements):
        match statement:
            case ast.Assign(targets):
                live = live - assigned(targets) | loaded([statement])
            case ast.If(test, body, orelse):
                live = loaded([test]) | live_before(body, live) | live_before(orelse, live)
            case ast.For(target, iterable, body):
                live |= loaded([iterable, target]) | live_before(body) - assigned([target])
            case ast.While(test, body):
                live |= loaded([test]) | live_before(body)
            case _:
                live |= loaded([statement])
    return live
