"""The code of one elementwise operation, which for an elementary function is a call."""

import functools

from ferrule import dtypes
from ferrule.ir import Constant, Program
from ferrule.ops.elementwise import bitwise_xor
from ferrule.ops.pointwise import Convert, Pointwise, Select, multiply
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.ir import Function, Register, Registers
from ferrule_lowering.codegen.rounding import Rounded, RoundedProduct
from ferrule_lowering.elementary.functions import Elementary
from ferrule_lowering.kernels.elements import across_lanes
from ferrule_lowering.machine import Machine


def applied(code: Code, primitive: Pointwise, operands: Registers) -> Register:
    if isinstance(primitive, RoundedProduct):
        return code.apply(Rounded(), code.apply(multiply, *operands))
    if isinstance(primitive, Elementary):
        return code.call(_function(code.machine, primitive, operands[0].width), operands)
    return code.apply(primitive, *operands)


@functools.lru_cache(256)
def _function(machine: Machine, primitive: Elementary, width: int, quick: bool = True) -> Function:
    code, (general, shortcut) = Code(machine), primitive.definition
    parameters = [code.register(primitive.dtype, width) for _ in general.inputs]
    name = f"{primitive.name}_{dtypes.SHORT_NAMES[primitive.dtype]}x{width}"
    if not (quick and shortcut):
        (result,) = _written(code, general, parameters)
        name += "_general" * bool(shortcut)
        return code.as_function(name, parameters, code.apply(Rounded(), result))
    value, is_right = _written(code, shortcut, parameters)

    def mended(*_: object) -> Registers:
        """Rarely needed, so it is compiled only for scalars."""
        slow = _function(machine, primitive, 1, False)
        if width == 1:
            return [code.call(slow, parameters)]
        lanes = ([code.shuffled([x], [lane]) for x in parameters] for lane in range(width))
        others = code.gathered([code.call(slow, lane) for lane in lanes])
        return [code.apply(Select(), is_right, value, others)]

    is_wrong = code.apply(bitwise_xor, is_right, code.constant(True, dtypes.BOOL, width))
    steps = code.apply(Convert(dtypes.INT32), across_lanes(code, "max", is_wrong))
    (result,) = code.loop(0, code.to_index(steps), 1, mended, [value])
    return code.as_function(name, parameters, result)


def _written(code: Code, program: Program, operands: Registers) -> Registers:
    values = dict(zip(program.inputs, operands, strict=True))
    for primitive, own, (result,), _ in program.equations:
        if isinstance(primitive, Constant):
            values[result] = code.constant(primitive.value, result.dtype, operands[0].width)
        else:
            assert isinstance(primitive, Pointwise)
            values[result] = code.apply(primitive, *map(values.__getitem__, own))
    return [values[x] for x in program.outputs]
