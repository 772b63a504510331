"""What a composite gets from its decomposition."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Program, Var
from ferrule.ops.base import Batched, Operation
from ferrule.ops.shape import with_lanes
from ferrule.spec import Spec
from ferrule.trace.builder import build
from ferrule.trace.interpreter import interpret


@dataclass(frozen=True)
class Composite(Operation):
    """Its axes count from the end, so any more leading axes are a batch."""

    def decompose(self, *operands: Any, **unused: Any) -> Var:
        """The same, in other primitives."""
        raise NotImplementedError

    def body(self, specs: Sequence[Spec]) -> Program:
        return build(lambda *operands: [self.decompose(*operands)], specs)

    def infer(self, *operands: Spec) -> Spec:
        return _remembered_body(self, operands).output_specs[0]

    def evaluate(self, *operands: NumPyArray) -> NumPyArray:
        specs = tuple(Spec(x.shape, x.dtype) for x in operands)
        return interpret(_remembered_body(self, specs), operands)[0]

    def batch(self, lanes: Size, *operands: Batched) -> Var:
        return self(*(with_lanes(operand, lanes) for operand in operands))


@functools.lru_cache(maxsize=256)
def _remembered_body(composite: Composite, specs: tuple[Spec, ...]) -> Program:
    """Not for inlining: its equations have the line of whoever asked first."""
    return composite.body(specs)
