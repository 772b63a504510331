"""Gives large products and reductions the forms that fill a GPU."""

from ferrule import dims, dtypes
from ferrule.dims import Size
from ferrule.dtypes import DType
from ferrule.ir import Equation, Program, Var
from ferrule.ops.base import other_axes
from ferrule.ops.dot import DotGeneral
from ferrule.ops.elementwise import left_shift
from ferrule.ops.pointwise import Bitcast, Convert, Pointwise
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Broadcast, DimensionSize, Transpose, is_all, known_value
from ferrule.trace.builder import append, producer
from ferrule_lowering import cost
from ferrule_lowering.kernels.blocking import shares
from ferrule_lowering.kernels.gpu.products import ENOUGH_GROUPS, SIDES, TiledProduct
from ferrule_lowering.kernels.tiles import PartialReduce
from ferrule_lowering.schedule.forms import Forms, as_sum
from ferrule_lowering.schedule.gpu.kinds import kind_of
from ferrule_lowering.schedule.kinds import Kind
from ferrule_lowering.target import Machine

#: A product with fewer rows or columns is written as a multiply and a sum.
_FEWEST_LINES = 4
#: When a product is split along its depth: the most terms in a part, and the fewest that are
#: worth the second kernel that adds up the parts.
_LONGEST_PART, _SHORTEST_PART = 2**12, 2**9
#: The fewest and the most terms in a part of a reduction.
_ROW_PARTS, _COLUMN_PARTS = (2**13, 2**14), (2**8, 2**12)
#: The most parts that are made to fill a device, and the most that are made to keep parts short.
_SOME_PARTS, _MOST_PARTS = 2**10, 2**14
#: Bounds the search for the array that a reduction reads, so that planning takes linear time.
_MOST_PRODUCERS = 64


class ThreadForms(Forms):
    kind_of = staticmethod(kind_of)

    def needs_dense_operand(self, equation: Equation) -> bool:
        return False

    def is_strided(self, x: Var) -> bool:
        """A device fills memory with patterns of 32 bits. For wider ones IREE writes a kernel."""
        source, filler = producer(x), known_value(x)
        is_size = source is not None and isinstance(source.primitive, DimensionSize)
        is_wide = x.dtype.itemsize == 8 and filler is not None and not filler.ndim and filler != 0
        return is_size or bool(is_wide) or super().is_strided(x)

    def inside_kernel(self, program: Program) -> Program:
        return program

    def other_form(self, equation: Equation, kind: Kind) -> Var | None:
        match equation.primitive:
            case DotGeneral() as product:
                return (
                    None
                    if kind is Kind.SMALL
                    else _tiled(product, equation.operands[0], equation.operands[1], self.machine)
                )
            case Reduce() as reduce:
                return None if kind is Kind.SMALL else _in_parts(reduce, *equation.operands)
        return super().other_form(equation, kind)


def _tiled(product: DotGeneral, x: Var, y: Var, machine: Machine) -> Var:
    """Tiles a product, and splits it along its depth if it has too few tiles to fill a device."""
    (batch, rows, depth), columns = (
        product.as_matrices(0, x.shape)[1],
        product.as_matrices(1, y.shape)[1][2],
    )
    if min(dims.bounds(n)[1] for n in (rows, columns)) < _FEWEST_LINES or not dtypes.is_float(
        x.dtype
    ):
        return as_sum(product, x, y)
    tiles = dims.maximum(batch * shares(rows, SIDES[-1]) * shares(columns, SIDES[-1]), 1)
    parts = _parts(depth, _SHORTEST_PART, _LONGEST_PART, shares(ENOUGH_GROUPS, tiles))
    narrow = _narrow_dtype(x) if machine.has_tensor_cores else None
    found = TiledProduct(product, parts, narrow if narrow is _narrow_dtype(y) else None)(x, y)
    return found if parts is None else append(Reduce("sum", (0,)), (found,))[0]


def _narrow_dtype(x: Var) -> DType | None:
    """The 16-bit float that `x` was widened from, if any. Widening bfloat16 is a shift by now."""
    while (source := producer(x)) and source.operands and kind_of(source) is Kind.FREE:
        x = source.operands[0]
    if not source or x.dtype != dtypes.FLOAT32:
        return None
    if isinstance(source.primitive, Convert) and source.operands[0].dtype == dtypes.FLOAT16:
        return dtypes.FLOAT16
    shift = producer(source.operands[0]) if isinstance(source.primitive, Bitcast) else None
    is_widened = shift and shift.primitive is left_shift and is_all(shift.operands[1], 16)
    return dtypes.BFLOAT16 if is_widened else None


def _parts(terms: Size, shortest: int, longest: int, wanted: Size) -> Size | None:
    enough = dims.minimum(dims.minimum(terms // shortest, wanted), _SOME_PARTS)
    parts = dims.maximum(enough, dims.minimum(shares(terms, longest), _MOST_PARTS))
    return None if dims.bounds(parts)[1] == 1 else parts


def _in_parts(reduce: Reduce, x: Var) -> Var | None:
    """Splits the terms among workgroups, if the results alone would not fill a device.

    Contiguous terms get a workgroup for each result. Otherwise 32 results share a workgroup.
    """
    terms = dims.product(x.shape[axis] for axis in reduce.axes)
    results = dims.maximum(
        dims.product(x.shape[axis] for axis in other_axes(x.ndim, reduce.axes)), 1
    )
    if _contiguous_axis(x) in reduce.axes:
        parts = _parts(terms, *_ROW_PARTS, shares(2 * ENOUGH_GROUPS, results))
    else:
        parts = _parts(terms, *_COLUMN_PARTS, shares(2 * ENOUGH_GROUPS * 32, results))
    if parts is None:
        return None
    return append(Reduce(reduce.kind, (0,)), (PartialReduce(reduce, parts)(x),))[0]


def _contiguous_axis(x: Var) -> int:
    """The axis of `x` along which the largest array that it is computed from lies in memory."""
    pending, seen, stored = [(x, tuple(range(x.ndim)))], {x}, []
    while pending and len(seen) < _MOST_PRODUCERS:
        value, axes = pending.pop()
        source = producer(value)
        match source and source.primitive:
            case Transpose(permutation):
                axes = tuple(axis for _, axis in sorted(zip(permutation, axes, strict=True)))
            case Broadcast(_, kept):
                axes = tuple(axes[axis] for axis in kept)
            case Pointwise():
                pass
            case _:
                longer = (a for a, n in zip(axes, value.shape, strict=True) if not dims.same(n, 1))
                stored.append((cost.elements(value), [x.ndim - 1, *longer][-1]))
                continue
        assert source
        pending += [(each, axes) for each in source.operands if each not in seen]
        seen.update(source.operands)
    return max(stored, default=(0, x.ndim - 1))[1]
