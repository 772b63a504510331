"""Constants and elementwise operations."""

from collections.abc import Callable

import numpy as np

from ferrule import dtypes
from ferrule.dtypes import DType
from ferrule.ir import Constant, Primitive, Var
from ferrule.ops import elementwise as ops
from ferrule.ops.complexes import Complex, Part
from ferrule.ops.pointwise import Bitcast, Convert, Elementwise, Select
from ferrule_lowering.spellings import SPELLINGS
from ferrule_lowering.stablehlo.write.decompositions import ELEMENTARY
from ferrule_lowering.stablehlo.write.syntax import number
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit, literal


def composition(primitive: Primitive, dtype: DType) -> Callable[..., Var] | None:
    """Returns an exact equivalent of an operation that StableHLO lacks for `dtype`, or None."""
    if primitive == Convert(dtypes.BOOL):
        return lambda x: ops.not_equal(x, 0)
    if primitive is ops.sign and dtypes.kind(dtype) == "u":
        return lambda x: ops.minimum(x, 1)
    return None


@emit.register
def _constant(primitive: Constant, writer: Writer) -> Value:
    if primitive.is_small:
        return literal(primitive.value, primitive.infer())
    return writer.parameters[primitive.digest]


@emit.register
def _elementwise(primitive: Elementwise, writer: Writer, *operands: Value) -> Value:
    if function := composition(primitive, operands[0].spec.dtype):
        return writer.compose(function, *operands)
    if primitive.name not in SPELLINGS:
        return writer.compose(ELEMENTARY[primitive.name], *operands)
    name, x = SPELLINGS[primitive.name].stablehlo, operands[0]
    if primitive.gives_bool:
        return writer.call(name, operands, primitive.infer(x.spec))
    if dtypes.kind(x.spec.dtype) == "u":
        name = name.replace("arithmetic", "logical")
    # Put constant operands in the name, so that a new `x * 2` renumbers only other `* 2`s.
    numbers = (each.literal for each in operands if each.literal is not None)
    reals = (each for each in numbers if not each.ndim and not dtypes.is_complex(each.dtype))
    detail = "".join(f"_{number(each[()])}".removesuffix(".0") for each in reals)
    text = f"stablehlo.{name} {writer.use(*operands)} : {x.type}"
    return writer.assign(text, x.spec, detail.replace(".", "_").replace("+", ""))


@emit.register
def _select(primitive: Select, writer: Writer, condition: Value, x: Value, y: Value) -> Value:
    names = writer.use(condition, x, y)
    return writer.assign(f"stablehlo.select {names} : {condition.type}, {x.type}", x.spec)


@emit.register
def _convert(primitive: Convert, writer: Writer, x: Value) -> Value:
    if function := composition(primitive, x.spec.dtype):
        return writer.compose(function, x)
    return writer.call("convert", [x], primitive.infer(x.spec))


@emit.register
def _parts(primitive: Complex | Part, writer: Writer, *operands: Value) -> Value:
    return writer.call(primitive.name, operands, primitive.infer(*(x.spec for x in operands)))


@emit.register
def _bitcast(primitive: Bitcast, writer: Writer, x: Value) -> Value:
    bits = [dtypes.bit_width(each) for each in (x.spec.dtype, primitive.dtype)]
    if bits[0] == bits[1]:
        return writer.call("bitcast_convert", [x], primitive.infer(x.spec))
    # NumPy holds a narrower element in the low bits of a byte. StableHLO packs several into one.
    old, new = (np.dtype(f"uint{count}") for count in bits)
    return writer.compose(lambda each: primitive(Convert(new)(Bitcast(old)(each))), x)
