"""Runs a loop with a tiny step on one GPU thread, when IREE generates all the other kernels."""

from collections.abc import Sequence

from ferrule import dtypes
from ferrule.control.scan import Scan
from ferrule.control.while_loop import While
from ferrule.ir import Constant, Equation, Program, Var
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Broadcast, Reshape, Reverse, Transpose
from ferrule.ops.slicing import Concatenate, Pad, Slice, UpdateSlice
from ferrule.spec import is_static
from ferrule.trace.builder import bind, build, inline
from ferrule.trace.scopes import free_names
from ferrule_lowering import cost
from ferrule_lowering.kernels.gpu.loops import ThreadLoopKernel
from ferrule_lowering.kernels.packing import MOST_BUFFERS, buffers_needed
from ferrule_lowering.target import Machine

_PLAIN = Constant | Pointwise | Reduce | Broadcast | Reshape | Reverse | Transpose
_CUTS = Concatenate | Pad | Slice | UpdateSlice
#: One thread is slow, and has little memory of its own.
_MOST_ELEMENTS, _MOST_EQUATIONS = 16, 400


def use_small_loop_kernels(program: Program, machine: Machine) -> Program:
    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        primitive = equation.primitive
        if isinstance(primitive, Scan | While) and _is_small(primitive):
            return bind(ThreadLoopKernel(primitive, machine=machine), *operands)
        return bind(primitive.map_programs(lambda x: use_small_loop_kernels(x, machine)), *operands)

    return build(lambda *inputs: inline(program, inputs, rule), program.input_specs)


def _is_small(loop: Scan | While) -> bool:
    body = loop.body
    values = [*body.inputs, *(var for equation in body.equations for var in equation.results)]
    return (
        len(body.equations) <= _MOST_EQUATIONS
        and buffers_needed(loop) <= MOST_BUFFERS // 2
        and all(isinstance(equation.primitive, _PLAIN | _CUTS) for equation in body.equations)
        and not free_names(body)
        and all(is_static(x.shape) and 0 < cost.elements(x) <= _MOST_ELEMENTS for x in values)
        and all(x.dtype.itemsize >= 4 or x.dtype == dtypes.BOOL for x in values)
    )
