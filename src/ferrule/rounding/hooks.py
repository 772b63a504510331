"""A pass that lets a function stand between the interpreter and each primitive."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from ferrule.composites.base import Composite
from ferrule.dtypes import NumPyArray
from ferrule.ir import Primitive, Program
from ferrule.spec import Spec
from ferrule.trace.interpreter import interpret

#: Takes a primitive and its operands, and gives what its `evaluate` would.
Hook = Callable[..., Any]


def hooked(program: Program, hook: Hook) -> Program:
    """`program`, for the interpreter only. The hook also sees inside loops and composites."""
    inside = functools.partial(hooked, hook=hook)
    equations = (
        each._replace(primitive=_Hooked(each.primitive.map_programs(inside), hook))
        for each in program.equations
    )
    return replace(program, equations=tuple(equations))


@dataclass(frozen=True)
class _Hooked(Primitive):
    inner: Primitive
    hook: Hook

    @property
    def programs(self) -> Sequence[Program]:
        return self.inner.programs

    @property
    def binds(self) -> str:  # type: ignore[override]
        return self.inner.binds

    def specialized(
        self, on_sizes: Callable[[Any], Any], on_programs: Callable[[Program], Program]
    ) -> Self:
        return replace(self, inner=self.inner.specialized(on_sizes, on_programs))

    def evaluate(self, *operands: NumPyArray) -> Any:
        if not isinstance(self.inner, Composite):
            return self.hook(self.inner, *operands)
        body = _decomposition(self.inner, tuple(Spec(x.shape, x.dtype) for x in operands))
        results = interpret(hooked(body, self.hook), operands)
        return results if self.inner.multiple_results else results[0]

    def listed(self, results: Any) -> list[Any]:
        return self.inner.listed(results)


@functools.lru_cache(maxsize=256)
def _decomposition(composite: Composite, specs: tuple[Spec, ...]) -> Program:
    return composite.body(specs)
