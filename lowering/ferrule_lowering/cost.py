"""Rough costs, for choosing among forms. The unit is one simple operation on one element."""

from ferrule import dims
from ferrule.control.scan import Scan
from ferrule.control.while_loop import While
from ferrule.dims import Size
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.indexing import Gather, Scatter
from ferrule.ops.slicing import Slice, UpdateSlice

#: Multiply-adds in a product are this much cheaper, as they need few loads.
_PRODUCT_DISCOUNT = 4
#: What handing work to other threads costs.
THREAD_WAKE_UP = 2**21
#: Between two polls for Ctrl-C: a few hundredths of a second.
WORK_PER_POLL = 2**29
#: An operation on a scalar takes as long as one on a vector.
_LEAST = 8
#: What a `Dim`, or a count that is known only at run time, is taken to be.
_TYPICAL_COUNT = 100


def count(size: Size) -> int:
    if isinstance(size, int):
        return size
    symbols = dims.symbols([size]).items()
    typical = {name: int(min(max(_TYPICAL_COUNT, s.least), s.bounds()[1])) for name, s in symbols}
    return int(dims.substitute(size, typical))


def elements(x: Var) -> int:
    return int(dims.product(map(count, x.shape)))


def work(program: Program) -> int:
    return sum(map(equation_work, program.equations))


def equation_work(equation: Equation) -> int:
    primitive, operands, results, _ = equation
    if hasattr(primitive, "work"):  # a kernel that holds its program out of sight
        return int(primitive.work)
    product = getattr(primitive, "product", primitive)
    if isinstance(product, DotGeneral):
        depth = count(dims.product(operands[0].shape[axis] for axis in product.contracting[0]))
        return elements(results[0]) * depth // _PRODUCT_DISCOUNT + sum(map(elements, operands))
    if primitive.programs:
        return max(map(work, primitive.programs)) * repeats(primitive)
    if primitive.is_free:
        return 0
    touched = {Gather: results, Slice: results, Scatter: operands[1:], UpdateSlice: operands[1:]}
    return max([_LEAST, *map(elements, touched.get(type(primitive), (*operands, *results)))])


def repeats(primitive: Primitive) -> int:
    """How often an operation runs its program."""
    if isinstance(primitive, Scan):
        return count(primitive.length)
    return _TYPICAL_COUNT if isinstance(primitive, While) else 1
