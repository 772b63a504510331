"""Rewrites a function's statements. The body of each loop and branch becomes a closure."""

import ast
from collections.abc import Sequence
from typing import Any

from ferrule.scripting import names, syntax
from ferrule.scripting.exits import stop_flag, without_exits
from ferrule.scripting.expressions import Expressions, can_wait
from ferrule.scripting.names import Names
from ferrule.scripting.sources import Function
from ferrule.scripting.syntax import assign, at, cells, hook, load, member, thunk

_NONE: Names = frozenset()


def rewritten_function(node: Function, outside: Names) -> Any:
    """Rewrites `node`. `outside` has its free variables, which belong to unrewritten code."""
    compound = (each for each in ast.walk(node) if isinstance(each, ast.If | ast.For | ast.While))
    shared = (each.names for each in ast.walk(node) if isinstance(each, ast.Nonlocal))
    is_early = any(isinstance(x, ast.Return | ast.Break | ast.Continue) for x in ast.walk(node))
    # After an early exit, any later statement may end up inside a branch.
    blocks = (
        [each for each in ast.walk(node) if isinstance(each, ast.stmt)] if is_early else compound
    )
    return _Scope(names.assigned(blocks).union(*shared), outside, node).rewritten()


class _Scope(Expressions):
    """A function, a lambda or the body of a class."""

    def __init__(self, unsettled: Names, outside: Names, node: Any) -> None:
        self._node, body = node, [node.body] if isinstance(node, ast.Lambda) else node.body
        given = [*node.args.posonlyargs, *node.args.args] if hasattr(node, "args") else []
        is_class = isinstance(node, ast.ClassDef)
        super().__init__(unsettled, given[0].arg if given else None, has_thunks=not is_class)
        pauses = any(isinstance(x, ast.Yield | ast.YieldFrom) for x in names.in_scope(body))
        #: False for generators, async functions, lambdas and classes, whose statements stay
        #: Python's.
        self._is_staged = isinstance(node, ast.FunctionDef) and not pauses
        self._globals, self._nonlocals = (
            names.declared(body, x) for x in (ast.Global, ast.Nonlocal)
        )
        own = (names.assigned(body) | names.parameters(node)) - self._globals - self._nonlocals
        self._outside = outside - own
        self._captured, self._shared = names.used_by_closures(body)
        #: The variables that may be read at any time, as by a closure or an exception's handler.
        self._always = self._captured | self._nonlocals
        self._live = _NONE

    def rewritten(self) -> Any:
        node = self._node
        if isinstance(node, ast.Lambda):
            node.body = self.visit(node.body)
            return node
        body = without_exits(node.body) if self._is_staged else node.body
        own = names.assigned(body) - self._globals - self._nonlocals - names.parameters(node)
        # An annotation keeps a variable local to the function, though only closures now assign it.
        marks = [
            ast.AnnAssign(ast.Name(x, ast.Store()), ast.Constant(0), None, 1) for x in sorted(own)
        ]
        docstring = node.body[:1] * bool(ast.get_docstring(node))
        start = self._declarations(self._nonlocals) + marks * self._is_staged
        node.body = docstring + start + self._block(body, _NONE)
        return node

    def _declarations(self, nonlocals: Names) -> list[Any]:
        groups = (ast.Global, self._globals), (ast.Nonlocal, nonlocals - self._globals)
        return [kind(sorted(group)) for kind, group in groups if group]

    def _nested(self, node: Any) -> Any:
        for field in vars(node).keys() & {"decorator_list", "bases", "keywords"}:
            setattr(node, field, list(map(self.visit, getattr(node, field))))
        if hasattr(node, "args"):
            node.args, node.returns = self.visit(node.args), None
        return _Scope(self.unsettled, self._outside, node).rewritten()

    visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef = visit_Lambda = _nested

    def _block(self, statements: Sequence[ast.stmt], live: Names) -> list[ast.stmt]:
        done: list[ast.stmt] = []
        for statement in reversed(statements):
            self._live, live = live | self._always, names.live_before([statement], live)
            new = self._outer_writes(statement)
            found = self.visit(statement)
            new += found if isinstance(found, list) else [found]
            done[:0] = (each if each is statement else at(each, statement) for each in new)
        return done or [ast.Pass()]

    def _outer_writes(self, statement: ast.stmt) -> list[ast.stmt]:
        parts = [
            x for x in ast.iter_child_nodes(statement) if isinstance(x, ast.expr | ast.withitem)
        ]
        written = names.assigned(parts if hasattr(statement, "body") else [statement])
        effects = [
            hook("effect", f"assigns `{name}` outside its function")
            if name in self._globals | self._outside
            else hook("rebinding", cells([name]))
            for name in sorted(written & (self._globals | self._nonlocals))
        ]
        return list(map(ast.Expr, effects))

    def _closure(self, name: str, parameters: list[str], body: list[ast.stmt], live: Names) -> Any:
        start = self._declarations(names.assigned(body))
        return syntax.function(name, parameters, start + self._block(body, live))

    def _variables(self, parts: Sequence[ast.AST], *groups: Names) -> ast.expr:
        """Builds the `variables` call: the names that `parts` may assign, and each subset."""
        own = (names.assigned(parts) | self._shared) - self._globals - self._outside
        return hook("variables", cells(own), *(cells(own & group) for group in groups))

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if not isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case):
            return super().generic_visit(node)
        # Keep all that this statement reads live, as an exception or a plain jump may reach any
        # part.
        live, always = self._live, self._always
        self._always |= live | names.loaded([node])
        for field, value in ast.iter_fields(node):
            if field in ("body", "orelse", "finalbody"):
                setattr(node, field, value and self._block(value, live))
            elif isinstance(value, list):
                setattr(
                    node, field, [self.visit(x) if isinstance(x, ast.AST) else x for x in value]
                )
            elif isinstance(value, ast.expr):
                setattr(node, field, self.visit(value))
        self._always = always
        return node

    def visit_match_case(self, node: ast.match_case) -> Any:
        return self.generic_visit(node)

    def visit_If(self, node: ast.If) -> Any:
        if not self._is_staged:
            node.body = node.body or [ast.Pass()]
            return self.generic_visit(node)
        live = self._live
        variables = self._variables([*node.body, *node.orelse], live, _NONE)
        sides = {"<if>": node.body, "<else>": node.orelse}
        closures = [self._closure(name, [], body, live) for name, body in sides.items()]
        call = hook("branch", self.test(node.test), *map(load, sides), variables)
        return [*closures, ast.Expr(call)]

    def visit_For(self, node: ast.For) -> Any:
        if not self._is_staged:
            self.generic_visit(node)
            node.iter = at(hook("iterated", node.iter), node.iter)
            return node
        live, stops = self._live, _stops(node)
        body = [at(ast.Assign([node.target], load(".item")), node), *node.body]
        head = live | names.live_before(body)
        variables = self._variables(body, live, names.live_before(body, head) | self._always)
        closure = self._closure("<for>", [".item"], body, head)
        call = hook("for_loop", self.iterable(node.iter), load("<for>"), stops, variables)
        return [closure, ast.Expr(call)]

    def visit_While(self, node: ast.While) -> Any:
        if not self._is_staged:
            return self.generic_visit(node)
        live, stops = self._live, _stops(node)
        head = live | names.live_before([node])
        carried = names.live_before(node.body, head) | self._always
        variables = self._variables([node.test, *node.body], live, carried)
        start = self._declarations(names.assigned([node.test]))
        test = syntax.function("<test>", [], [*start, ast.Return(self.test(node.test))])
        closure = self._closure("<while>", [], node.body, head)
        call = hook("while_loop", load("<test>"), load("<while>"), stops, variables)
        return [test, closure, ast.Expr(call)]

    def visit_Expr(self, node: ast.Expr) -> Any:
        if not isinstance(node.value, ast.Call):
            return self.generic_visit(node)
        return ast.Expr(at(self.visit_Call(node.value, "statement_call"), node))

    def visit_Assign(self, node: ast.Assign) -> Any:
        self.generic_visit(node)
        if any(isinstance(each, ast.Tuple | ast.List) for each in node.targets):
            node.value = at(hook("iterated", node.value), node.value)
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        if isinstance(self._node, ast.ClassDef):  # keep the annotation, which a dataclass reads
            node.value = node.value and self.visit(node.value)
            return node
        return self.visit(ast.Assign([node.target], node.value)) if node.value else ast.Pass()

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        target, node.value = node.target, self.visit(node.value)
        if isinstance(target, ast.Name):
            return [assign(target.id, hook("updated", load(target.id))), node]
        node.target = getattr(self, f"visit_{type(target).__name__}")(target, is_updated=True)
        return node

    def visit_Assert(self, node: ast.Assert) -> Any:
        if not (self._is_staged and can_wait(node.msg or ast.Pass())):
            return self.generic_visit(node)
        text = f"assert {ast.unparse(node.test)}" + (
            f", {ast.unparse(node.msg)}" if node.msg else ""
        )
        message = thunk(self.visit(node.msg)) if node.msg else None
        call = hook("asserted", self.test(node.test), message, text)
        return ast.If(load("__debug__"), [ast.Expr(call)], [])

    def visit_Raise(self, node: ast.Raise) -> Any:
        if not (self._is_staged and node.exc and can_wait(node.exc)):
            return self.generic_visit(node)
        text, kind = ast.unparse(node.exc), getattr(node.exc, "func", None)
        is_named = isinstance(kind, ast.Name)
        kind = thunk(self.visit(load(kind.id))) if is_named and kind else None
        node.exc = at(hook("raised", thunk(self.visit(node.exc)), kind, text), node)
        node.cause = node.cause and self.visit(node.cause)
        return node

    def visit_Try(self, node: ast.Try) -> Any:
        self.generic_visit(node)
        for handler in node.handlers:
            handler.body.insert(0, at(ast.Expr(hook("handling")), handler))
        return [ast.Expr(hook("effect", "has a `try`"))] * bool(node.handlers) + [node]

    visit_TryStar = visit_Try  # type: ignore[assignment]

    def visit_withitem(self, node: ast.withitem) -> Any:
        super().generic_visit(node)
        node.context_expr = at(hook("entered", node.context_expr), node.context_expr)
        return node

    def visit_Global(self, node: ast.stmt) -> Any:
        return ast.Pass()  # `_declarations` repeats these at the start of each closure

    visit_Nonlocal = visit_Global

    def visit(self, node: ast.AST) -> Any:
        return node if syntax.is_generated(node) else super().visit(node)


def _stops(loop: ast.For | ast.While) -> ast.expr:
    return thunk(load(flag)) if (flag := stop_flag(loop)) else member("never")
