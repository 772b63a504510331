"""Stores a function's booleans in 32 bits if possible, as some Vulkan devices lack 8-bit storage.

That is impossible if the function takes or returns booleans, or exchanges them with foreign code.
"""

from dataclasses import replace

import numpy as np

from ferrule.control.foreign import Foreign
from ferrule.dtypes import BOOL
from ferrule.ir import Constant, Program, Var
from ferrule.ops.elementwise import not_equal
from ferrule.trace.builder import bind
from ferrule_lowering.iree.kernel_calls import KernelCall
from ferrule_lowering.rules import on
from ferrule_lowering.target import Machine


def with_width_of_booleans(machine: Machine, program: Program) -> Machine:
    if not (machine.is_spirv and machine.kernels):
        return machine
    calls = (each for each in program.walk() if isinstance(each.primitive, Foreign))
    passed = (x for each in calls for x in (*each.operands, *each.results))
    shown = (*program.inputs, *program.outputs, *passed)
    return replace(machine, wide_booleans=all(x.dtype != BOOL for x in shown))


def has_wide_booleans(legal: Program) -> bool:
    primitives = (each.primitive for each in legal.walk())
    return any(isinstance(each, KernelCall) and each.machine.wide_booleans for each in primitives)


@on(Constant)
def widen_large_mask(constant: Constant) -> Var | None:
    """Stores a large boolean constant as int32, since the runtime passes it in as an argument."""
    if constant.is_small or constant.value.dtype != BOOL:
        return None
    return not_equal(bind(Constant.of(constant.value.astype(np.int32)))[0], 0)
