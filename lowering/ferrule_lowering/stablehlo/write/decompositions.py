"""The functions that StableHLO lacks, in terms of those that it has."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ferrule import dtypes
from ferrule.composites.base import Composite
from ferrule.composites.factorizations import Cholesky
from ferrule.composites.matrices import MatrixOperation, TriangularSolve
from ferrule.composites.windows import Conv
from ferrule.ir import Primitive, Var
from ferrule.ops import elementwise as ops
from ferrule.ops.indexing import Scatter
from ferrule.ops.pointwise import add, convert, select
from ferrule.ops.reduce import Reduce
from ferrule.ops.running import Recurrence, Running
from ferrule.spec import Spec, is_static
from ferrule.trace.builder import Function, bind
from ferrule.trace.tracer import Tracer
from ferrule_lowering.decompose.elementary import gaussian
from ferrule_lowering.decompose.functions import absorbing_product
from ferrule_lowering.decompose.linear_algebra.batches import all_at_once
from ferrule_lowering.decompose.running import in_order


def _logarithm(base: int, x: Var) -> Var:
    """Computes a logarithm that is exact for powers of `base`, by dividing out the nearest."""
    estimate = ops.divide(ops.log(x), math.log(base))
    if dtypes.is_complex(x.dtype):
        return estimate
    reach = math.floor(-np.finfo(x.dtype).minexp / math.log2(base)) - 1
    exponent = ops.minimum(ops.maximum(ops.rint(estimate), -reach), reach)
    rest = ops.divide(x, ops.power(base, exponent))
    return add(exponent, ops.divide(ops.log(rest), math.log(base)))


def _sign(x: Var) -> Var:
    """Computes NumPy's `sign`, which gives 0 for -0 where StableHLO's gives -0."""
    return select(ops.greater(x, 0), 1, select(ops.less(x, 0), -1, ops.absolute(x)))


#: Decompositions of elementwise functions, by primitive name.
ELEMENTARY: dict[str, Callable[..., Var]] = {
    "scale": absorbing_product,
    "sign": _sign,
    "log2": partial(_logarithm, 2),
    "log10": partial(_logarithm, 10),
    "erf": lambda x: gaussian.erf(Tracer(x)).value,
    "normal_cdf": lambda x: gaussian.normal_cdf(Tracer(x)).value,
}


def widened(function: Callable[..., Var]) -> Function:
    """Wraps `function` to compute narrow floats in float32 and round once, as targets do."""

    def compute(*operands: Var) -> list[Var]:
        wide = (
            convert(x, dtypes.widened(x.dtype)) if dtypes.is_float(x.dtype) else x for x in operands
        )
        return [convert(function(*wide), operands[0].dtype)]

    return compute


def decomposition(primitive: Primitive, operands: Sequence[Spec]) -> Function | None:
    """Returns the decomposition of `primitive`, or None if StableHLO has an equivalent."""
    match primitive:
        case Running() | Recurrence():
            return widened(partial(in_order, primitive))
        case Reduce(kind="sum" | "prod") | Scatter(kind="add") if _is_narrow(operands[0]):
            # StableHLO would round after each element, and a float16 sum would stick at 2048.
            return widened(lambda *wide: bind(primitive, *wide)[0])
        case Cholesky() | TriangularSolve():
            return None
        case Conv() if all(is_static(spec.shape) for spec in operands):
            return None
        case Composite():
            return lambda *inputs: [primitive.decompose(*inputs)]
        case MatrixOperation():
            return partial(all_at_once, primitive)
    if primitive.name in ELEMENTARY and dtypes.is_inexact(operands[0].dtype):
        return widened(ELEMENTARY[primitive.name])
    return None


def _is_narrow(spec: Spec) -> bool:
    return dtypes.is_float(spec.dtype) and dtypes.widened(spec.dtype) != spec.dtype
