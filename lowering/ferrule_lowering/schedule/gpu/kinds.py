"""Classifies operations by how they can be fused on a GPU."""

from ferrule import dims
from ferrule.ir import Equation, Program
from ferrule.ops.reduce import Reduce
from ferrule.ops.slicing import Pad
from ferrule_lowering.kernels.gpu.frame import THREADS
from ferrule_lowering.kernels.gpu.products import TiledProduct
from ferrule_lowering.kernels.gpu.sequences import FoldRuns, ParallelScatter, ThreadScan
from ferrule_lowering.kernels.gpu.steps import Steps
from ferrule_lowering.schedule import kinds
from ferrule_lowering.schedule.kinds import Kind

#: In loop steps of one thread. Longer work is not left to one workgroup.
_LONGEST_SMALL = 2**9


def steps_of(equation: Equation) -> float:
    return dims.bounds(Steps(THREADS).of(Program(equation.operands, (equation,), ())))[1]


def is_small_branch(equation: Equation) -> bool:
    return kinds.is_small_branch(equation) and steps_of(equation) <= 8 * _LONGEST_SMALL


def kind_of(equation: Equation) -> Kind:
    primitive = equation.primitive
    if isinstance(primitive, Pad):
        return Kind.FREE
    if isinstance(primitive, TiledProduct):
        return Kind.MAP if primitive.parts is None else Kind.TILED
    if primitive.programs:
        return Kind.SMALL if is_small_branch(equation) else Kind.HOST
    kind = kinds.kind_of(equation)
    if kind is Kind.SMALL and steps_of(equation) > _LONGEST_SMALL:
        kind = kinds.kind_if_large(primitive)
    if kind in (Kind.TILED, Kind.SERIAL) and isinstance(primitive, Reduce | ThreadScan | FoldRuns):
        return Kind.MAP
    return Kind.TILED if kind is Kind.SERIAL and isinstance(primitive, ParallelScatter) else kind
