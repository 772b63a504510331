"""In unversioned text, NumPy functions skipped edge cases, and accumulated in the operand dtype."""

import functools
from collections.abc import Callable

from ferrule import dtypes
from ferrule.composites.markers import AccumulatorCast, EdgeCase, ReducePrecision
from ferrule.control.checks import Check
from ferrule.control.switch import Switch
from ferrule.dtypes import DType
from ferrule.errors import IndexingError
from ferrule.ir import Constant, Equation, Primitive, Var
from ferrule.numpy.selection import NOTHING_TO_CLIP_TO
from ferrule.ops.dot import DotGeneral
from ferrule.ops.elementwise import divide, equal
from ferrule.ops.indexing import Gather, Scatter
from ferrule.ops.pointwise import Convert, Select, add, convert, multiply, scale
from ferrule.ops.reduce import Reduce
from ferrule.ops.running import Recurrence, Running
from ferrule.ops.shape import Broadcast, Reshape, Transpose, full, unbroadcast
from ferrule.ops.slicing import Concatenate, Pad, Slice
from ferrule.trace.builder import bind, constant, producer
from ferrule.trace.known import computed_now
from ferrule_lowering.migration.entries import formerly
from ferrule_lowering.rules import on

_MOVES = Broadcast, Concatenate, Gather, Pad, Reshape, Select, Slice, Transpose
_STEPS = *_MOVES, DotGeneral, Recurrence, Reduce, Running, Scatter


@formerly
@on(EdgeCase, ReducePrecision, add)
def without_edge_cases(primitive: Primitive, x: Var, *others: Var) -> Var | None:
    if primitive == add:
        return (
            x if _is_of_unused_branch(*others) else others[0] if _is_of_unused_branch(x) else None
        )
    return full(x.shape, False, x.dtype) if isinstance(primitive, EdgeCase) else x


@formerly
@on(Check)
def unchecked_clipping(check: Check, *operands: Var) -> list[Var] | None:
    return [] if (check.error, check.message) == (IndexingError, NOTHING_TO_CLIP_TO) else None


def _is_of_unused_branch(x: Var) -> bool:
    """Whether `x` is the zeros from a branch under vmap that no batch element takes."""
    while (source := producer(x)) and isinstance(source.primitive, Reshape):
        x = source.operands[0]
    if not (source and isinstance(source.primitive, Switch)):
        return False
    steps = [each.primitive for each in source.primitive.branches[0].walk()]
    gives_zeros = all(
        not step.value.any() if isinstance(step, Constant) else isinstance(step, Broadcast)
        for step in steps
    )
    return gives_zeros and bool(computed_now(source.operands[0]) == 0)


@formerly
@on(AccumulatorCast)
def narrow_accumulator(cast: AccumulatorCast, x: Var) -> Var | None:
    if cast.dtype.itemsize > x.dtype.itemsize:
        return None
    return _narrowed(
        x, cast.dtype, AccumulatorCast, lambda step: isinstance(step.primitive, AccumulatorCast)
    )


@formerly
@on(Convert)
def narrow_derivative_of_reduction(cast: Convert, x: Var) -> Var | None:
    """Narrows the count of ties, or the product of other elements, in a reduction's derivative."""

    def is_proof(step: Equation) -> bool:
        if isinstance(step.primitive, Running):
            return step.primitive.kind == "prod" and step.primitive.reverse
        source = isinstance(step.primitive, Convert) and producer(unbroadcast(step.operands[0])[0])
        return bool(source and source.primitive == equal and source.operands[0].dtype == cast.dtype)

    is_narrowing = x.dtype == dtypes.FLOAT32 == dtypes.with_wide_range(cast.dtype)
    return _narrowed(x, cast.dtype, Convert, is_proof) if is_narrowing else None


def _narrowed(
    result: Var, dtype: DType, widening: type[Primitive], is_proof: Callable[[Equation], bool]
) -> Var | None:
    """Recomputes `result` in `dtype`, from the values that were widened for it.

    Returns None if `result` depends on anything else, or if `is_proof` accepts none of its steps.
    """
    proofs = []

    @functools.cache
    def narrow(x: Var) -> Var | None:
        if x.dtype != result.dtype:
            return x
        if (source := producer(x)) is None:
            return None
        primitive = source.primitive
        if isinstance(primitive, Constant):
            return constant(primitive.value.astype(dtype))
        proofs.append(is_proof(source))
        if isinstance(primitive, widening):
            return convert(source.operands[0], dtype)
        if not (isinstance(primitive, _STEPS) or primitive in (add, divide, multiply, scale)):
            return None
        operands = list(filter(None, map(narrow, source.operands)))
        return bind(primitive, *operands)[0] if len(operands) == len(source.operands) else None

    narrowed = narrow(result)
    return narrowed if any(proofs) else None
