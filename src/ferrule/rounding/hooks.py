"""A pass that routes the interpreter's evaluation of each primitive through a hook."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self
from weakref import WeakKeyDictionary

from ferrule.composites.base import Composite
from ferrule.control.sizes import WithSize
from ferrule.dtypes import NumPyArray
from ferrule.ir import Primitive, Program
from ferrule.spec import Spec
from ferrule.trace.interpreter import interpret, specialize

#: Takes a primitive and its operands, and gives what its `evaluate` would.
Hook = Callable[..., Any]


def hooked(program: Program, hook: Hook) -> Program:
    """Returns `program`, for the interpreter only, with `hook` on every nested primitive."""

    def wrapped(primitive: Primitive) -> Primitive:
        if not isinstance(primitive, WithSize):  # its body is hooked once the size is known
            primitive = primitive.map_programs(lambda inner: hooked(inner, hook))
        return _Hooked(primitive, hook)

    equations = (each._replace(primitive=wrapped(each.primitive)) for each in program.equations)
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
        if isinstance(self.inner, WithSize):
            return interpret(
                hooked(_at_size(self.inner, int(operands[0])), self.hook), operands[1:]
            )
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


#: For each `WithSize` body, its last size and specialized program, which most runs reuse.
_latest: WeakKeyDictionary[Program, tuple[dict[str, int], Program]] = WeakKeyDictionary()


def _at_size(scope: WithSize, size: int) -> Program:
    sizes, known = {scope.binds: size}, _latest.get(scope.body)
    if not known or known[0] != sizes:
        known = _latest[scope.body] = sizes, specialize(scope.body, sizes)
    return known[1]
