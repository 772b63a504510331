"""The same program in float64, where a difference that is only rounding shrinks."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.control.foreign import Foreign
from ferrule.dtypes import DType
from ferrule.ir import Constant, Equation, Primitive, Program, Var
from ferrule.ops.pointwise import Bitcast, convert
from ferrule.spec import Spec
from ferrule.trace.builder import bind, build, inline


@np.errstate(all="ignore")
def in_float64(programs: Sequence[Program], keeps_narrow: bool) -> list[Program]:
    """Returns `programs` computing in float64, on the same inputs.

    With `keeps_narrow`, floats below 32 bits are kept. A float32 constant becomes the float64
    constant that it was rounded from, if one of the programs has that.
    """
    constants = (x.primitive for own in programs for x in own.walk())
    finer = {
        Constant.of(x.value.astype(np.float32)): x
        for x in constants
        if isinstance(x, Constant) and x.value.dtype == dtypes.FLOAT64
    }

    def widened(dtype: DType) -> DType:
        if not dtypes.is_inexact(dtype) or (keeps_narrow and dtype.itemsize < 4):
            return dtype
        return dtypes.COMPLEX128 if dtypes.is_complex(dtype) else dtypes.FLOAT64

    return [_retyped(each, each.input_specs, widened, finer) for each in programs]


def _retyped(
    program: Program,
    specs: Sequence[Spec],
    widened: Callable[[DType], DType],
    finer: Mapping[Any, Constant],
) -> Program:
    def wide(values: Sequence[Var]) -> list[Var]:
        return [convert(x, widened(x.dtype)) for x in values]

    def nested(inner: Program) -> Program:
        return _retyped(
            inner, [Spec(x.shape, widened(x.dtype)) for x in inner.inputs], widened, finer
        )

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        primitive: Primitive = equation.primitive
        if isinstance(primitive, Constant):
            return wide(bind(finer.get(primitive, primitive)))
        if isinstance(primitive, Bitcast | Foreign):  # these have fixed types
            own = map(convert, operands, (x.dtype for x in equation.operands))
            return wide(bind(primitive, *own))
        types: Any = {k: widened(x) for k, x in primitive.params.items() if isinstance(x, np.dtype)}
        primitive = dataclasses.replace(primitive, **types) if types else primitive
        # An input is widened only where it is used, so that few wide weights are alive at once.
        return wide(bind(primitive.map_programs(nested), *wide(operands)))

    return build(lambda *inputs: wide(inline(program, inputs, rule)), specs)
