"""Makes a failing case smaller while it fails in the same way."""

import ast
import copy
import re
from dataclasses import replace

import numpy as np

from fuzz import plain
from fuzz.case import quietly
from fuzz.values import MOST_SPELLED_OUT, drawn_text, literal

#: So many are tried as one module.
_AT_A_TIME = 8


def shrink(case, first_failing):
    """`first_failing` gives the first of several cases that still fails, or None."""
    tried = set()
    while True:
        smaller = {_text(each): each for each in _candidates(case) if _size(each) < _size(case)}
        fresh = sorted((each for text, each in smaller.items() if text not in tried), key=_size)
        for start in range(0, len(fresh), _AT_A_TIME):
            tried.update(map(_text, some := fresh[start : start + _AT_A_TIME]))
            if found := first_failing(some):
                case = found
                break
        else:
            return case


def _text(case):
    return case.body, *case.arguments.values(), case.symbolic, case.donates


def _size(case):
    nodes = sum(1 for _ in ast.walk(ast.parse(case.source)))
    return nodes, bool(case.symbolic) + case.donates, sum(np.size(x) for x in case.values)


def _candidates(case):
    yield replace(case, symbolic=None, donates=False)
    if case.symbolic:
        yield replace(case.resized(case.symbolic[0], case.symbolic[2]), symbolic=None)
    for size in {n for x in case.values for n in np.shape(x)}:
        least = case.symbolic[1][0] if case.symbolic and case.symbolic[0] == size else 0
        smaller = (new for new in {min(size, 2), size // 2 + 1} if new >= least)
        yield from (case.resized(size, new) for new in smaller)
    tree = ast.parse(case.source).body[0]
    for edited in _edits(tree):
        yield _with_body(case, edited)
    yield from _with_values_as_arguments(case, tree)


def _with_body(case, function, **arguments):
    _drop_dead(function)
    body = "\n".join(map(ast.unparse, function.body))
    return replace(case, body=body, arguments=case.arguments | arguments).without_unused()


def _variables(node):
    names = (each.id for each in ast.walk(node) if isinstance(each, ast.Name))
    return [name for name in names if re.fullmatch(r"[avpg]\d+", name)]


def _defined(statement):
    if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
        return statement.targets[0].id
    return getattr(statement, "name", None)


def _drop_dead(function):
    for statement in function.body[::-1]:
        if isinstance(statement, ast.FunctionDef):
            _drop_dead(statement)
        later = function.body[function.body.index(statement) + 1 :]
        name = _defined(statement)
        if name and name != "totals" and not any(name in _variables(each) for each in later):
            function.body.remove(statement)


def _edits(tree):
    """Copies of the function with a statement gone, a result changed, or an operation skipped."""

    def functions(root):
        return [node for node in ast.walk(root) if isinstance(node, ast.FunctionDef)]

    for number, function in enumerate(functions(tree)):
        for place, statement in enumerate(function.body[:-1]):
            body = functions(edited := copy.deepcopy(tree))[number].body
            del body[place]
            if not (name := _defined(statement)):
                yield edited
            elif isinstance(statement, ast.Assign):
                for operand in set(_variables(statement.value)):
                    yield ast.parse(re.sub(rf"\b{name}\b", operand, ast.unparse(edited))).body[0]
                if function is tree:
                    for end in {place + 1, len(tree.body) - 1}:
                        edited = copy.deepcopy(tree)
                        edited.body[end:] = ast.parse(f"return [{name}]").body
                        yield edited


def _with_values_as_arguments(case, tree):
    for place, statement in enumerate(tree.body):
        if isinstance(statement, ast.Assign) and (name := _defined(statement)):
            lines = [*map(ast.unparse, tree.body[: place + 1]), f"return {name}"]
            try:
                with quietly():
                    value = replace(case, body="\n".join(lines)).function(fr=plain)(*case.values)
            except Exception:
                continue
            if isinstance(value, np.ndarray | np.generic):
                is_small = value.size <= 4 * MOST_SPELLED_OUT
                text = (
                    literal(value)
                    if is_small
                    else drawn_text("normal", value.shape, value.dtype, 0)
                )
                edited = copy.deepcopy(tree)
                del edited.body[place]
                yield _with_body(case, edited, **{name: text})
