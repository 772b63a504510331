"""Classifies operations by how they can be fused."""

from enum import Enum, auto

from ferrule import dims
from ferrule.control.sizes import WithSize
from ferrule.control.switch import Switch
from ferrule.ir import Constant, Equation, Primitive, Program, Var
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import DimensionSize, Iota
from ferrule.ops.slicing import Concatenate, UpdateSlice
from ferrule.trace.scopes import escaping_names
from ferrule_lowering import cost
from ferrule_lowering.barriers import Barrier, JointBarrier
from ferrule_lowering.kernels.generator import can_generate, has_code
from ferrule_lowering.kernels.packing import MOST_BUFFERS
from ferrule_lowering.kernels.tiles import PartialReduce
from ferrule_lowering.kernels.views import VIEWS

#: In elements. Such arrays stay in the first-level cache, and are not worth a second core.
LARGEST_SMALL = 2**13
#: One binding is kept for scratch memory.
MOST_ARRAYS = MOST_BUFFERS - 1


class Kind(Enum):
    #: A view, an iota, a size or a small constant. Each kernel that reads it recomputes it.
    FREE = auto()
    #: Any work on small arrays. Consecutive operations of this kind share a kernel.
    SMALL = auto()
    #: Each element can be computed alone, so it can be fused into its reader.
    MAP = auto()
    #: The last operation of a kernel whose workgroups divide up tiles. Maps can be fused into it.
    TILED = auto()
    #: An operation that becomes a kernel of one workgroup.
    SERIAL = auto()
    #: A kernel that is already formed, control flow or foreign code.
    HOST = auto()


def kind_of(equation: Equation) -> Kind:
    primitive = equation.primitive
    if isinstance(primitive, VIEWS | Iota | DimensionSize):
        return Kind.FREE
    if isinstance(primitive, Constant):
        return Kind.FREE if primitive.is_small else Kind.HOST
    if primitive.programs:
        return Kind.SMALL if is_small_branch(equation) else Kind.HOST
    if isinstance(primitive, PartialReduce):
        return Kind.TILED
    if isinstance(primitive, JointBarrier) or not has_code(equation):
        return Kind.HOST
    return Kind.SMALL if is_small(equation) else kind_if_large(primitive)


def kind_if_large(primitive: Primitive) -> Kind:
    if isinstance(primitive, Pointwise | Gather | DynamicSlice | Barrier):
        return Kind.MAP
    is_tiled = isinstance(primitive, Reduce | Concatenate | UpdateSlice | DynamicUpdateSlice)
    return Kind.TILED if is_tiled else Kind.SERIAL


def is_small_array(x: Var) -> bool:
    return dims.bounds(x.spec.size)[1] <= LARGEST_SMALL


def is_small(equation: Equation) -> bool:
    primitive, operands, results, _ = equation
    return all(map(is_small_array, (*cost.touched(primitive, operands, results), *results)))


def is_small_branch(equation: Equation) -> bool:
    """Whether a branch or a size's scope is small enough to run inside a kernel.

    The host then need not wait for the predicate or the size.
    """
    primitive, operands, results, _ = equation
    return (
        isinstance(primitive, Switch | WithSize)
        and len(operands) + len(results) <= MOST_ARRAYS
        and all(map(is_small_array, results))
        and not escaping_names(primitive)
        and all(
            kind_of(each) in (Kind.FREE, Kind.SMALL)
            for program in primitive.programs
            for each in program.equations
        )
        and can_generate(Program(operands, (equation,), results))
    )
