"""Writes one elementwise operation. An elementary function becomes a call."""

import functools

from ferrule import dtypes
from ferrule.ir import Constant, Program
from ferrule.ops.pointwise import Convert, Pointwise, Select, multiply
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.ir import Function, Register, Registers
from ferrule_lowering.codegen.rounding import Rounded, RoundedProduct
from ferrule_lowering.decompose.tables import TABLE_LANES, Decode
from ferrule_lowering.kernels.elementary import Elementary
from ferrule_lowering.kernels.elements import across_lanes, joined_vectors
from ferrule_lowering.target import Machine


def applied(code: Code, primitive: Pointwise, operands: Registers) -> Register:
    if isinstance(primitive, RoundedProduct):
        return code.apply(Rounded(), code.apply(multiply, *operands))
    if isinstance(primitive, Elementary):
        return _called(code, primitive, operands)
    if isinstance(primitive, Decode) and operands[0].width != TABLE_LANES:
        return _decoded_in_parts(code, primitive, *operands)
    return code.apply(primitive, *operands)


def _decoded_in_parts(code: Code, primitive: Decode, codes: Register) -> Register:
    """Decodes in pieces of `TABLE_LANES`, as the lookup instruction takes a whole register."""
    width, parts = codes.width, []
    codes = code.splat(codes, max(width, 2))
    for start in range(0, width, TABLE_LANES):
        lanes = [min(start + n, width - 1) for n in range(TABLE_LANES)]
        parts.append(code.apply(primitive, code.shuffled([codes], lanes)))
    return code.shuffled([joined_vectors(code, parts)], range(width))


def _called(code: Code, primitive: Elementary, operands: Registers) -> Register:
    """Calls an elementary function's fast path, and the general path if the test fails.

    The kernel makes both calls itself: IREE mistakes two call paths to one function for recursion.
    """
    width, (_, shortcut, test) = operands[0].width, primitive.definition
    value = code.call(_function(code.machine, primitive, width, bool(shortcut)), operands)
    if not test:
        return value
    (is_right,) = _written(code, test, operands)

    def mended(*_: object) -> Registers:
        """Recomputes the lanes that failed the test. This is rare, so the code is scalar."""
        general = _function(code.machine, primitive, 1, False)
        if width == 1:
            return [code.call(general, operands)]
        lanes = ([code.shuffled([x], [lane]) for x in operands] for lane in range(width))
        others = code.gathered([code.call(general, lane) for lane in lanes])
        return [code.apply(Select(), is_right, value, others)]

    first = code.to_index(code.apply(Convert(dtypes.INT32), across_lanes(code, "min", is_right)))
    return code.loop(first, 1, 1, mended, [value])[0]


@functools.lru_cache(256)
def _function(machine: Machine, primitive: Elementary, width: int, is_shortcut: bool) -> Function:
    code, (general, shortcut, _) = Code(machine), primitive.definition
    parameters = [code.register(primitive.dtype, width) for _ in general.inputs]
    (result,) = _written(code, shortcut if shortcut and is_shortcut else general, parameters)
    name = f"{'moderate_' * is_shortcut}{primitive.name}_{dtypes.SHORT_NAMES[primitive.dtype]}"
    return code.as_function(f"{name}x{width}", parameters, code.apply(Rounded(), result))


def _written(code: Code, program: Program, operands: Registers) -> Registers:
    values = dict(zip(program.inputs, operands, strict=True))
    for primitive, own, (result,), _ in program.equations:
        if isinstance(primitive, Constant):
            values[result] = code.constant(primitive.value, result.dtype, operands[0].width)
        else:
            assert isinstance(primitive, Pointwise)
            values[result] = code.apply(primitive, *map(values.__getitem__, own))
    return [values[x] for x in program.outputs]
