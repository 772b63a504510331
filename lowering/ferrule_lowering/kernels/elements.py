"""Elementwise primitives on registers."""

from collections.abc import Sequence

from ferrule import dtypes
from ferrule.dtypes import DType
from ferrule.ops.pointwise import ELEMENTWISE, Bitcast, Convert, Elementwise, Pointwise, Select
from ferrule.ops.reduce import REDUCERS
from ferrule_lowering.kernels.code import Code, Register, register_type
from ferrule_lowering.spellings import arithmetic_name
from ferrule_lowering.stablehlo.syntax import joined


def apply(code: Code, primitive: Pointwise, *operands: Register) -> Register:
    x, names = operands[-1], joined(operand.name for operand in operands)
    match primitive:
        case Select():
            return code.compute(
                f"arith.select {names} : {operands[0].type}, {x.type}", x.dtype, x.width
            )
        case Bitcast(dtype):
            return _cast(code, "bitcast", x, dtype)
        case Convert(dtype):
            return convert(code, x, dtype)
    assert isinstance(primitive, Elementwise)
    dtype = dtypes.BOOL if primitive.gives_bool else x.dtype
    return code.compute(
        f"{arithmetic_name(primitive.name, x.dtype)} {names} : {x.type}", dtype, x.width
    )


def convert(code: Code, x: Register, dtype: DType) -> Register:
    """To booleans it keeps the lowest bit, so a comparison must have come first."""
    grows = dtype.itemsize > x.dtype.itemsize or x.dtype == dtypes.BOOL
    if dtypes.is_float(x.dtype):
        if dtypes.is_float(dtype):
            return _cast(code, "extf" if grows else "truncf", x, dtype)
        return _cast(code, "fptosi" if dtype.kind == "i" else "fptoui", x, dtype)
    if dtypes.is_float(dtype):
        return _cast(code, "sitofp" if x.dtype.kind == "i" else "uitofp", x, dtype)
    return _cast(
        code, ("extsi" if x.dtype.kind == "i" else "extui") if grows else "trunci", x, dtype
    )


def _cast(code: Code, name: str, x: Register, dtype: DType) -> Register:
    if (target := register_type(dtype, x.width)) == x.type:
        return x._replace(dtype=dtype)
    return code.compute(f"arith.{name} {x.name} : {x.type} to {target}", dtype, x.width)


def combiner(kind: str, dtype: DType) -> Elementwise:
    """The primitive that a reduction of this kind folds with."""
    if dtype == dtypes.BOOL:
        return ELEMENTWISE[{"max": "bitwise_or", "min": "bitwise_and"}[kind]]
    return ELEMENTWISE[REDUCERS[kind].__name__]


def across_lanes(code: Code, kind: str, x: Register) -> Register:
    """Folds a vector by halves, which is both faster and more accurate than lane by lane."""
    combine = combiner(kind, x.dtype)
    left_over = []
    while x.width > 1:
        half = x.width // 2
        if x.width % 2:
            left_over.append(lanes_of(code, x, [x.width - 1]))
        x = apply(
            code, combine, lanes_of(code, x, range(half)), lanes_of(code, x, range(half, 2 * half))
        )
    for element in left_over:
        x = apply(code, combine, x, element)
    return x


def transposed(code: Code, vectors: Sequence[Register]) -> Sequence[Register]:
    """Of as many vectors as each has lanes, a power of two. Each round interleaves the halves."""
    count, half = len(vectors), len(vectors) // 2
    halves = [[n + side for n in range(at, at + half) for side in (0, count)] for at in (0, half)]
    for _ in range(count.bit_length() - 1):
        pairs = zip(vectors[:half], vectors[half:], strict=True)
        vectors = [shuffled(code, x, y, lanes) for x, y in pairs for lanes in halves]
    return vectors


def lanes_of(code: Code, x: Register, lanes: Sequence[int]) -> Register:
    if len(lanes) == 1:
        element = register_type(x.dtype, 1)
        return code.compute(
            f"vector.extract {x.name}[{lanes[0]}] : {element} from {x.type}", x.dtype, 1
        )
    return shuffled(code, x, x, lanes)


def shuffled(code: Code, x: Register, y: Register, lanes: Sequence[int]) -> Register:
    """Lanes of the two, numbered as if they stood side by side."""
    text = f"vector.shuffle {x.name}, {y.name} [{joined(lanes)}] : {x.type}, {y.type}"
    return code.compute(text, x.dtype, len(lanes))
