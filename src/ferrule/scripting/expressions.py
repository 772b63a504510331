"""Rewrites Python's expressions, so that `runtime` sees each test, call and change."""

import ast
from collections.abc import Sequence
from typing import Any

from ferrule.scripting import names
from ferrule.scripting.names import Names
from ferrule.scripting.syntax import at, hook, load, thunk

_MAKERS = ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.GeneratorExp


def can_wait(*nodes: ast.AST) -> bool:
    """Whether the expressions keep their meaning when moved into a lambda."""
    bound = ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await
    return not any(isinstance(each, bound) for node in nodes for each in ast.walk(node))


class Expressions(ast.NodeTransformer):
    def __init__(self, unsettled: Names, first_parameter: str | None, has_thunks: bool) -> None:
        """`unsettled` are the variables that a loop or branch may assign.

        A class body has no thunks.
        """
        self.unsettled, self._self, self._has_thunks = unsettled, first_parameter, has_thunks

    def visit(self, node: ast.AST) -> Any:
        is_made = isinstance(node, _MAKERS) and not _is_target(node)
        new = super().visit(node)
        new = hook("fresh", new) if is_made else new
        return new if new is node or not isinstance(new, ast.expr) else at(new, node)

    def _are_deferred(self, *nodes: ast.AST) -> bool:
        return self._has_thunks and can_wait(*nodes)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        is_hooked = node.id in self.unsettled and not _is_target(node)
        return hook("read", node) if is_hooked else node

    def visit_Attribute(self, node: ast.Attribute, is_updated: bool = False) -> ast.expr:
        value = at(hook("attributes", self.visit(node.value), _is_target(node), is_updated), node)
        return at(ast.Attribute(value, node.attr, node.ctx), node)

    def visit_Subscript(self, node: ast.Subscript, is_updated: bool = False) -> ast.expr:
        value = at(hook("items", self.visit(node.value), is_updated), node)
        return at(ast.Subscript(value, self.visit(node.slice), node.ctx), node)

    def visit_Starred(self, node: ast.Starred) -> ast.expr:
        value = self.visit(node.value)
        return ast.Starred(value if _is_target(node) else hook("iterated", value), node.ctx)

    def visit_comprehension(self, node: ast.comprehension) -> ast.comprehension:
        self.generic_visit(node)
        node.iter = at(hook("iterated", node.iter), node.iter)
        return node

    def visit_Call(self, node: ast.Call, hook_name: str = "call") -> ast.expr:
        match node:
            case ast.Call(ast.Name("super"), [], []) if self._self:
                return ast.Call(node.func, [load("__class__"), self.visit(load(self._self))], [])
            case ast.Call(
                ast.Name("sum" | "any" | "all" | "min" | "max") as function,
                [ast.GeneratorExp(element, [source]) | ast.ListComp(element, [source]) as whole],
                [] | [ast.keyword("default")] as options,
            ) if self._are_deferred(node) and (targets := _plain_targets(source.target)):
                test = ast.BoolOp(ast.And(), [*source.ifs, ast.Constant(True)])
                steps = [self.test(test) if source.ifs else test.values[0], self.visit(element)]
                given = self.visit(function), self.iterable(source.iter)
                forms = isinstance(source.target, ast.Name), isinstance(whole, ast.GeneratorExp)
                thunks = (thunk(each, targets) for each in steps)
                default = (self.visit(each.value) for each in options)
                return hook("fold", *given, *thunks, *forms, *default)
        visit = self.iterable if hook_name == "loop_call" else self.visit
        callee = at(hook(hook_name, self.visit(node.func)), node)
        return ast.Call(callee, list(map(visit, node.args)), list(map(self.visit, node.keywords)))

    def iterable(self, node: ast.expr) -> Any:
        """Rewrites a loop's iterable, where `range` and the like may take traced values."""
        is_named = isinstance(node, ast.Call) and getattr(
            node.func, "id", getattr(node.func, "attr", "")
        ) in ("range", "enumerate", "zip", "reversed", "ndindex", "product", "count")
        if is_named and isinstance(node, ast.Call):
            return at(self.visit_Call(node, "loop_call"), node)
        return self.visit(node)

    def test(self, node: ast.expr) -> Any:
        """Rewrites an expression of which only the truth value matters."""
        if isinstance(node, ast.BoolOp) and self._are_deferred(node):
            return at(self._joined(node, [hook("truth", self.test(x)) for x in node.values]), node)
        return self.visit(node)

    def _joined(self, node: ast.BoolOp, values: Sequence[ast.expr]) -> ast.expr:
        name, (*others, joined) = "both" if isinstance(node.op, ast.And) else "either", values
        for value in reversed(others):
            joined = hook(name, value, thunk(joined))
        return joined

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        if not self._are_deferred(*node.values[1:]):
            return self.generic_visit(node)
        return self._joined(node, list(map(self.visit, node.values)))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Not):
            return hook("negated", self.test(node.operand))
        return self.generic_visit(node)

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        if not self._are_deferred(node.body, node.orelse):
            return self.generic_visit(node)
        choices = (thunk(self.visit(each)) for each in (node.body, node.orelse))
        return hook("chosen", self.test(node.test), *choices)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        first, *later = node.comparators
        if later and not self._are_deferred(*later):
            return self.generic_visit(node)
        relations = tuple(type(each).__name__ for each in node.ops)
        operands = self.visit(node.left), self.visit(first), *(thunk(self.visit(x)) for x in later)
        return hook("compared", relations, *operands)

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.AST:
        self.generic_visit(node)
        node.value = at(hook("shown", node.value), node.value)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Mod):
            return hook("modulo", node.left, node.right)
        return node

    def visit_arg(self, node: ast.arg) -> ast.arg:
        node.annotation = None  # it may be a postponed annotation, which must not be evaluated
        return node

    def visit_match_case(self, node: ast.match_case) -> ast.match_case:
        node.guard = node.guard and self.visit(node.guard)
        return node


def _is_target(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)


def _plain_targets(target: ast.expr) -> list[str] | None:
    parts = target.elts if isinstance(target, ast.Tuple) else [target]
    found = [each.id for each in parts if isinstance(each, ast.Name)]
    return found if len(names.assigned(parts)) == len(found) == len(parts) else None
