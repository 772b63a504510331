"""Elementwise functions that a target lacks or computes badly, in terms of plainer ones."""

from collections.abc import Callable
from typing import Any

from ferrule import dtypes
from ferrule.ir import Var
from ferrule.ops import elementwise as ops
from ferrule.ops.pointwise import (
    Elementwise,
    multiply,
    negative,
    scale,
    select,
    subtract,
)
from ferrule.trace.builder import Rule
from ferrule.trace.tracer import Tracer
from ferrule_lowering.decompose.elementary import exponentials, gaussian, remainder, trigonometry
from ferrule_lowering.decompose.elementary.floats import keeping_order
from ferrule_lowering.rules import on
from ferrule_lowering.target import Machine


def absorbing_product(x: Var, y: Var) -> Var:
    return select(ops.bitwise_or(ops.equal(x, 0), ops.equal(y, 0)), 0, multiply(x, y))


OWN_FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        *(exponentials.exp, exponentials.expm1, exponentials.tanh, exponentials.power),
        *(exponentials.log, exponentials.log1p, exponentials.log2, exponentials.log10),
        *(trigonometry.sin, trigonometry.cos, trigonometry.arctan2, remainder.fmod),
        exponentials.logistic,
    )
}


def is_sound_on_cpu(primitive: Elementwise, dtype: dtypes.DType) -> bool:
    """Whether IREE's own CPU implementation is as accurate as Ferrule's, and faster."""
    return primitive is ops.tanh and dtype == dtypes.FLOAT32


@on(ops.erf, ops.normal_cdf)
def expand_gaussians(primitive: Elementwise, x: Var) -> Var:
    return getattr(gaussian, primitive.name)(Tracer(x)).value


@on(ops.normal_cdf)
def expand_quick_cdf(primitive: Elementwise, x: Var) -> Var:
    """Expands `normal_cdf` with `quick_bell`. The portable text keeps the slower `_bell`."""
    return gaussian.normal_cdf(Tracer(x), gaussian.quick_bell).value


def own_functions(machine: Machine) -> Rule:
    @on(Elementwise)
    def rule(primitive: Elementwise, *operands: Var) -> Var | None:
        dtype, function = operands[0].dtype, OWN_FUNCTIONS.get(primitive.name)
        is_sound = not machine.is_gpu and is_sound_on_cpu(primitive, dtype)
        if function is None or is_sound or not dtypes.is_float(dtype):
            return None
        with keeping_order(not machine.is_gpu):
            return function(*map(Tracer, operands)).value

    return rule


@on(scale, ops.sign, ops.invert, negative)
def spell_out(primitive: Elementwise, x: Var, *others: Var) -> Var | None:
    """Expands the primitives for which generated kernels have no single operation."""
    if primitive is scale:
        return absorbing_product(x, *others)
    if primitive is ops.invert:
        return ops.bitwise_xor(x, ~x.dtype.type(0))
    if primitive is negative:
        return None if dtypes.is_float(x.dtype) else subtract(0, x)
    if x.dtype.kind == "u":
        return ops.minimum(x, 1)
    return select(ops.greater(x, 0), 1, select(ops.less(x, 0), -1, ops.absolute(x)))
