"""Decorators with which a change registers what unversioned text had in its place."""

from collections.abc import Callable
from typing import Any, TypeVar

from ferrule.ir import Primitive
from ferrule.trace.builder import Rule

Decomposition = TypeVar("Decomposition", bound=Callable[..., Any])

FORMER_TRACES: list[Rule] = []
FORMER_DECOMPOSITIONS: dict[type[Primitive], Callable[..., Any]] = {}


def formerly(rule: Rule) -> Rule:
    """Registers a rule that turns what a function traces to now into what it traced to then.

    A user may have written today's form by hand, so a text is tried with and without the rule.
    """
    FORMER_TRACES.append(rule)
    return rule


def former_decomposition(kind: type[Primitive]) -> Callable[[Decomposition], Decomposition]:
    """Registers a composite's former decomposition, as `f(primitive, *operands)`."""

    def register(function: Decomposition) -> Decomposition:
        FORMER_DECOMPOSITIONS[kind] = function
        return function

    return register
