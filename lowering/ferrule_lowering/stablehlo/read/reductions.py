"""Reductions and products."""

from collections.abc import Sequence
from functools import partial

from ferrule import dims, dtypes
from ferrule.errors import UnsupportedError
from ferrule.ir import Var
from ferrule.ir.dataflow import chunks
from ferrule.ops.base import other_axes
from ferrule.ops.dot import DotGeneral
from ferrule.ops.pointwise import convert
from ferrule.ops.reduce import REDUCERS, ArgReduce, Reduce
from ferrule.ops.shape import Iota, broadcast, is_all, reshape, transpose, unbroadcast
from ferrule.ops.slicing import Slice, concatenate, slice_axis
from ferrule.trace.builder import Function, build, producer
from ferrule.transforms.simplify import simplify
from ferrule_lowering.stablehlo.read.operations import Operation
from ferrule_lowering.stablehlo.read.reader import Reader, ScalarFunction, reads
from ferrule_lowering.stablehlo.write.reductions import first_extreme

_KINDS = {ufunc.__name__: kind for kind, ufunc in REDUCERS.items()}
_KINDS_ON_BOOLEANS = {"bitwise_or": "max", "bitwise_and": "min"}


def reduction_kind(combine: ScalarFunction) -> str:
    """Returns the kind of the `Reduce` that combines with `combine`, or "" if there is none."""
    program = combine.program
    if len(program.inputs) != 2 or len(program.equations) != 1:
        return ""
    (primitive, operands, results, _), dtype = program.equations[0], program.inputs[0].dtype
    if set(operands) != set(program.inputs) or results != program.outputs:
        return ""
    return (_KINDS_ON_BOOLEANS if dtype == dtypes.BOOL else _KINDS).get(primitive.name, "")


def is_function(found: ScalarFunction, function: Function) -> bool:
    """Returns whether the region `found` is what Ferrule writes for `function`."""
    return not found.captured and found.program == simplify(
        build(function, found.program.input_specs)
    )


def counts_along(x: Var, axis: int) -> bool:
    source, axes = unbroadcast(x)
    equation = producer(source)
    return axes == (axis,) and equation is not None and isinstance(equation.primitive, Iota)


@reads("reduce")
def _reduce(reader: Reader, operation: Operation, *operands: Var) -> list[Var]:
    inputs, starts = chunks(operands, len(operands) // 2)
    combine = reader.scalar_function(operation.regions[0])
    return reduced(combine, inputs, starts, operation.get("dimensions"))


def reduced(
    combine: ScalarFunction, inputs: Sequence[Var], starts: Sequence[Var], axes: tuple[int, ...]
) -> list[Var]:
    inputs, starts = (
        [
            convert(x, spec.dtype)
            for x, spec in zip(group, combine.program.output_specs, strict=True)
        ]
        for group in (inputs, starts)
    )
    x, shape = inputs[0], [inputs[0].shape[axis] for axis in other_axes(inputs[0].ndim, axes)]
    if dims.same(dims.product(x.shape[axis] for axis in axes), 0):
        return [broadcast(start, shape) for start in starts]
    if kind := reduction_kind(combine):
        results = [Reduce(kind, axes)(x)]
        if _is_identity(starts[0], kind):
            return results
    elif kind := _extreme_kind(combine, inputs, starts, axes):
        return [Reduce(kind, axes)(x), ArgReduce(kind, axes[0])(x)]
    else:
        results = _in_pairs(combine, inputs, axes)
    return combine(*(broadcast(start, shape) for start in starts), *results)


def _is_identity(start: Var, kind: str) -> bool:
    return is_all(start, Reduce(kind, ()).identity(start.dtype))


def _extreme_kind(
    combine: ScalarFunction, inputs: Sequence[Var], starts: Sequence[Var], axes: tuple[int, ...]
) -> str:
    """Returns "max" or "min" for an `argmax` or `argmin` as Ferrule writes it, or else ""."""
    if len(inputs) == 2 and len(axes) == 1 and counts_along(inputs[1], axes[0]):
        for kind in ("max", "min"):
            from_nothing = _is_identity(starts[0], kind) and _is_identity(starts[1], "min")
            if from_nothing and is_function(combine, partial(first_extreme, kind)):
                return kind
    return ""


def _in_pairs(combine: ScalarFunction, inputs: Sequence[Var], axes: tuple[int, ...]) -> list[Var]:
    """Reduces as a tree of adjacent pairs, so `combine` need not be commutative."""
    kept = other_axes(inputs[0].ndim, axes)
    shape, count = (
        [inputs[0].shape[a] for a in kept],
        dims.product(inputs[0].shape[a] for a in axes),
    )
    if not isinstance(count, int):
        raise UnsupportedError("Ferrule lacks this reduction over an axis of symbolic size")
    lanes = dims.product(shape)
    rows = [reshape(transpose(x, (*sorted(axes), *kept)), (count, lanes)) for x in inputs]
    while count > 1:
        halves = (Slice((n, 0), (count // 2, lanes), (2, 1))(x) for n in (0, 1) for x in rows)
        left_over = [slice_axis(x, 0, count - count % 2, count % 2) for x in rows]
        rows = [concatenate(pair, 0) for pair in zip(combine(*halves), left_over, strict=True)]
        count -= count // 2
    return [reshape(x, shape) for x in rows]


@reads("map")
def _map(reader: Reader, operation: Operation, *operands: Var) -> list[Var]:
    return reader.scalar_function(operation.regions[0])(*operands)


def for_products(operation: Operation, *operands: Var) -> list[Var]:
    """Converts a product's operands to a dtype that holds both them and the result."""
    result = operation.results[0].type.dtype
    given = [x.dtype for x in operands if dtypes.is_inexact(x.dtype)]
    dtype = dtypes.promoted(*given, *[result] * dtypes.is_inexact(result)) if given else result
    return [convert(x, dtypes.INT32 if dtype == dtypes.BOOL else dtype) for x in operands]


@reads("dot_general", "dot")
def _dot(reader: Reader, operation: Operation, x: Var, y: Var) -> Var:
    product = DotGeneral(((x.ndim - 1,), (0,)))
    if (numbers := operation.get("dot_dimension_numbers")) is not None:
        contracting, batching = (
            (numbers.get(f"lhs_{role}_dimensions", ()), numbers.get(f"rhs_{role}_dimensions", ()))
            for role in ("contracting", "batching")
        )
        product = DotGeneral(contracting, batching)
    return convert(product(*for_products(operation, x, y)), operation.results[0].type.dtype)
