"""The base class of composites, which derives their default rules from their decomposition."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ferrule import dims
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Program, Var
from ferrule.ops.base import Batched, Operation
from ferrule.ops.shape import reshape, with_lanes
from ferrule.spec import Spec
from ferrule.trace.builder import Function, build
from ferrule.trace.interpreter import interpret
from ferrule.trace.tracer import Traced, Tracer
from ferrule.transforms.batch import map_lanes


@dataclass(frozen=True)
class Composite(Operation):
    """An operation defined by `decompose`. Axes count from the end, so extra ones are a batch."""

    def decompose(self, *operands: Any, **unused: Any) -> Var:
        """Computes the result with other primitives."""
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


def over_batch(function: Function, operands: Sequence[Var], rank: int) -> list[Var]:
    """Maps `function` over the first `rank` axes, which all the operands share."""
    if not rank:
        return list(function(*operands))
    batch = operands[0].shape[:rank]
    count = dims.product(batch)
    program = build(function, [Spec(x.shape[rank:], x.dtype) for x in operands])
    stacks = [Batched(reshape(x, (count, *x.shape[rank:])), True) for x in operands]
    results = (with_lanes(y, count) for y in map_lanes(program, count, stacks))
    return [reshape(y, batch + y.shape[1:]) for y in results]


def values(arrays: Iterable[Traced]) -> list[Var]:
    return [x.value for x in arrays]


def traced_all(variables: Iterable[Var]) -> list[Traced]:
    return list(map(Tracer, variables))


@functools.lru_cache(maxsize=256)
def _remembered_body(composite: Composite, specs: tuple[Spec, ...]) -> Program:
    """Returns a cached body. Do not inline it: its source lines are the first caller's."""
    return composite.body(specs)
