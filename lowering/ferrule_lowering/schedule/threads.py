"""Tells whether a plan has enough parallel work to wake other threads for."""

from ferrule import dims
from ferrule.dims import Size
from ferrule.ir import Program
from ferrule_lowering import cost
from ferrule_lowering.kernels.fused import SerialKernel
from ferrule_lowering.kernels.loop import LoopKernel
from ferrule_lowering.kernels.rows import RowKernel
from ferrule_lowering.kernels.scatter import ScatterKernel
from ferrule_lowering.kernels.tiles import TileKernel


def wants_threads(program: Program) -> bool:
    return gain_from_threads(program) > 0 or outgrows_its_arrays(program)


def gain_from_threads(program: Program) -> float:
    """Estimates the work that other cores would take over, minus the cost of waking them."""
    gain: float = -cost.THREAD_WAKE_UP
    for equation in program.equations:
        primitive = equation.primitive
        if isinstance(primitive, LoopKernel):
            plan = primitive.plan([operand.spec for operand in equation.operands])
            gain += plan.step_work * cost.repeats(primitive.loop) * (plan.groups > 1)
        elif isinstance(primitive, RowKernel | ScatterKernel | TileKernel):
            gain += primitive.work * (primitive.groups > 1)
        elif isinstance(primitive, SerialKernel):
            continue
        elif primitive.programs:
            gain += cost.repeats(primitive) * max(map(gain_from_threads, primitive.programs))
        else:
            gain += cost.equation_work(equation)
    return gain


def outgrows_its_arrays(program: Program) -> bool:
    """Whether a kernel's work has a higher degree in the `Dim`s than any argument or result.

    Their sizes then do not tell a caller that a call is large. Pairwise distances are an example.
    """

    def degree(size: Size) -> int:
        return max((len(monomial) for monomial, _ in dims.terms(size)), default=0)

    seen = max((degree(x.spec.size) for x in (*program.inputs, *program.outputs)), default=0)
    sizes: list[Size] = []
    for each in (equation.primitive for equation in program.walk()):
        if isinstance(each, RowKernel):
            sizes += [each.rows * x.spec.size for x in each.body.inputs]
        elif isinstance(each, TileKernel):
            sizes += [x.spec.size for step in each.body.equations for x in step.results]
    return any(degree(size) > seen and cost.may_grow(size) for size in sizes)
