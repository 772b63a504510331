"""Helpers for writing and running rewrite rules."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.trace.builder import Rule
from ferrule.transforms.rewrite import apply_rules


class _Selective:
    """A rule that applies only to the given primitives, or classes of primitives."""

    def __init__(
        self, kinds: Sequence[type[Primitive] | Primitive], function: Callable[..., Any]
    ) -> None:
        self._classes = tuple(kind for kind in kinds if isinstance(kind, type))
        self._primitives = {id(kind): kind for kind in kinds if isinstance(kind, Primitive)}
        self.__wrapped__ = function

    def matches(self, primitive: Primitive) -> bool:
        return isinstance(primitive, self._classes) or id(primitive) in self._primitives

    def __call__(self, equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        primitive = equation.primitive
        result = self.__wrapped__(primitive, *operands) if self.matches(primitive) else None
        return None if result is None else primitive.listed(result)


def on(*kinds: type[Primitive] | Primitive) -> Callable[[Callable[..., Any]], Rule]:
    """Makes a rule for these primitives, or classes of them, from `f(primitive, *operands)`."""
    return partial(_Selective, kinds)


def run_pass(program: Program, *rules: Rule) -> Program:
    """Like `apply_rules`, but does not rebuild a program in which no rule can match."""
    primitives = [equation.primitive for equation in program.walk()]
    needed = [
        rule
        for rule in rules
        if not isinstance(rule, _Selective) or any(map(rule.matches, primitives))
    ]
    return apply_rules(program, *needed) if needed else program
