"""Lays out a product inside a kernel so that its tiles are full and its operands need no copy."""

from ferrule import dims
from ferrule.dims import Shape
from ferrule.ir import Program, Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.pointwise import multiply
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Reshape, broadcast, reshape, transpose
from ferrule.trace.builder import producer
from ferrule_lowering import cost
from ferrule_lowering.iree.workarounds.reductions import LONGEST_PRODUCT, as_matrices
from ferrule_lowering.kernels.products import matrix_product
from ferrule_lowering.rules import on, run_pass

#: A product with fewer columns wastes most of each vector.
FEWEST_COLUMNS = 4
#: Rows whose contiguous pieces are shorter than this are copied instead of read in place.
_SHORTEST_PIECE = 8


@on(DotGeneral)
def as_kernel_product(product: DotGeneral, x: Var, y: Var) -> Var:
    """Rewrites a product so that its last free axis is wide enough to vectorize.

    A product that is too narrow for register tiles, or very deep, becomes a multiply and a sum.
    """
    left, right = as_matrices(product, x, y)
    (batch, rows, depth), columns = left.shape, right.shape[2]
    height, width = cost.count(rows), cost.count(columns)
    if max(height, width) < FEWEST_COLUMNS or (
        isinstance(depth, int) and depth > 128 * LONGEST_PRODUCT
    ):
        shape = (batch, rows, depth, columns)
        terms = multiply(broadcast(left, shape, [0, 1, 2]), broadcast(right, shape, [0, 2, 3]))
        result = Reduce("sum", (2,))(terms)
    elif width < min(height, 2 * FEWEST_COLUMNS):
        flip = (0, 2, 1)
        result = transpose(matrix_product(transpose(right, flip), transpose(left, flip)), flip)
    else:
        result = _from_pieces(product, x, right) or matrix_product(left, right)
    return reshape(result, product.infer(x.spec, y.spec).shape)


def _from_pieces(product: DotGeneral, x: Var, right: Var) -> Var | None:
    """Multiplies a reshaped input, such as convolution windows, without copying it, if possible."""
    source = producer(x)
    if x.ndim != 2 or product.batching[0] or not (source and isinstance(source.primitive, Reshape)):
        return None
    (whole,) = source.operands
    if producer(whole) or whole.ndim < 3 or not dims.same(whole.shape[0], x.shape[0]):
        return None
    pieces: Shape = whole.shape[1:]
    if cost.count(pieces[-1]) < _SHORTEST_PIECE:
        return None
    if product.contracting[0] == (1,):
        left = reshape(whole, (1, *whole.shape))
        return matrix_product(left, reshape(right, (1, *pieces, right.shape[2])))
    if product.contracting[0] == (0,):
        left = transpose(whole, (*range(1, whole.ndim), 0))
        return matrix_product(reshape(left, (1, *left.shape)), right)
    return None


def with_kernel_products(program: Program) -> Program:
    return run_pass(program, as_kernel_product)
