"""A rough cost model for scheduling. The unit is one simple operation on one element."""

from collections.abc import Sequence

from ferrule import dims
from ferrule.control.scan import Scan
from ferrule.control.while_loop import While
from ferrule.dims import Size
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule.ops.indexing import Gather, Scatter
from ferrule.ops.slicing import Slice, UpdateSlice
from ferrule.spec import Spec

#: Multiply-adds in a product are this much cheaper, as they need few loads.
_PRODUCT_DISCOUNT = 4
#: The cost of waking other threads and handing them work.
THREAD_WAKE_UP = 2**21
#: The work between two polls for Ctrl-C, which takes a few hundredths of a second.
WORK_PER_POLL = 2**29
#: The fewest elements that an operation is charged for, as a scalar takes as long as a vector.
_LEAST = 8
#: The assumed value of a `Dim`, or of a count that is known only at run time.
_TYPICAL_COUNT = 100
#: A lower estimate, for where a product of typical counts would seem too large for a kernel.
_SMALL_COUNT = 16


def count(size: Size, likely: int = _TYPICAL_COUNT) -> int:
    if isinstance(size, int):
        return size
    symbols = dims.symbols([size]).items()
    typical = {name: int(min(max(likely, s.least), s.bounds()[1])) for name, s in symbols}
    return int(dims.substitute(size, typical))


def small_count(size: Size) -> int:
    return count(size, _SMALL_COUNT)


def elements(x: Var) -> int:
    return int(dims.product(map(count, x.shape)))


def may_grow(*values: Size | Var | Spec) -> bool:
    """Whether any of these sizes or arrays can be far larger than is typical."""
    sizes = (dims.product(x.shape) if isinstance(x, Var | Spec) else x for x in values)
    return any(dims.bounds(size)[1] > 8 * max(count(size), 1) for size in sizes)


def most_elements(x: Var) -> float:
    return dims.bounds(x.spec.size)[1]


def run_time_work(program: Program) -> Size:
    """Estimates the work as an expression in the `Dim`s. It is rougher than `work`."""
    total: Size = 0
    for primitive, operands, results, _ in program.equations:
        if primitive.programs:
            inner: Size = sum(map(run_time_work, primitive.programs))
            inner = dims.substitute(inner, {primitive.binds: count(getattr(primitive, "size", 1))})
            total += inner * (
                primitive.length if isinstance(primitive, Scan) else repeats(primitive)
            )
        elif isinstance(primitive, DotGeneral):
            depth = dims.product(operands[0].shape[axis] for axis in primitive.contracting[0])
            total += results[0].spec.size * depth
        elif not primitive.is_free:
            total += (
                _PRODUCT_DISCOUNT
                * operations(primitive)
                * max(touched(primitive, operands, results), key=elements).spec.size
            )
    return total // _PRODUCT_DISCOUNT


def touched(primitive: Primitive, operands: Sequence[Var], results: Sequence[Var]) -> Sequence[Var]:
    if isinstance(primitive, Gather | Slice | DynamicSlice):
        return results
    is_update = isinstance(primitive, Scatter | UpdateSlice | DynamicUpdateSlice)
    return operands[1:] if is_update else (*operands, *results)


def work(program: Program) -> int:
    return sum(map(equation_work, program.equations))


def equation_work(equation: Equation) -> int:
    primitive, operands, results, _ = equation
    if hasattr(primitive, "work"):  # a kernel, whose body is not among its `programs`
        return int(primitive.work)
    product = getattr(primitive, "product", primitive)
    if isinstance(product, DotGeneral):
        depth = count(dims.product(operands[0].shape[axis] for axis in product.contracting[0]))
        return elements(results[0]) * depth // _PRODUCT_DISCOUNT + sum(map(elements, operands))
    if primitive.programs:
        return max(map(work, primitive.programs)) * repeats(primitive)
    if primitive.is_free:
        return 0
    most = max([_LEAST, *map(elements, touched(primitive, operands, results))])
    return most * operations(primitive)


def operations(primitive: Primitive) -> int:
    """Returns the number of simple operations that a primitive costs per element."""
    return int(getattr(primitive, "operations", 1))


def repeats(primitive: Primitive) -> int:
    """Estimates how many times an operation runs its nested program."""
    if isinstance(primitive, Scan):
        return count(primitive.length)
    return _TYPICAL_COUNT if isinstance(primitive, While) else 1


def length(equation: Equation) -> int:
    """Returns the code size of an equation, in operations, including its nested programs."""
    return 1 + sum(
        length(each) for inner in equation.primitive.programs for each in inner.equations
    )
