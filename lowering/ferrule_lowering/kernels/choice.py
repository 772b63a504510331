"""The one place that decides which operations become kernels of our own."""

from collections.abc import Sequence

from ferrule import dims, dtypes
from ferrule.control.loop import Loop
from ferrule.control.scan import Scan
from ferrule.control.while_loop import While
from ferrule.ir import Equation, Program, Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.pointwise import multiply
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import broadcast, reshape, transpose
from ferrule.spec import is_static
from ferrule.trace.builder import bind, build, inline
from ferrule.transforms.rewrite import apply_rules
from ferrule.transforms.simplify import simplify
from ferrule_lowering import cost
from ferrule_lowering.kernels.generator import can_generate
from ferrule_lowering.kernels.loop import WORK_PER_CHUNK, LoopKernel, Plan
from ferrule_lowering.kernels.matmul import as_matmul_kernel
from ferrule_lowering.kernels.packing import MOST_BUFFERS, buffers_needed, packed_loop
from ferrule_lowering.kernels.products import MATRIX_PRODUCT
from ferrule_lowering.legalize.reductions import LONGEST_PRODUCT, as_matrices, reduce_in_stages
from ferrule_lowering.legalize.rules import on
from ferrule_lowering.machine import Machine

#: A step with more work hides the host's cost of a step, and gains from IREE's threads.
_MOST_STEP_WORK = 2 * cost.THREAD_WAKE_UP
#: Bounds the time that LLVM takes.
_MOST_STEP_EQUATIONS = 5000
_FEWEST_MULTIPLY_ADDS = 2**16
#: A product with fewer columns wastes most of each vector.
_FEWEST_COLUMNS = 4


def use_kernels(program: Program, machine: Machine) -> Program:
    """Takes the outermost loops that fit, and the large products outside them."""

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        primitive = equation.primitive
        if isinstance(primitive, Loop) and _fits_kernel(primitive):
            return _as_loop_kernel(primitive, operands, machine)
        if isinstance(primitive, DotGeneral) and _suits_matmul_kernel(primitive, *operands):
            return [as_matmul_kernel(primitive, operands[0], operands[1], machine)]
        return bind(primitive.map_programs(lambda inner: use_kernels(inner, machine)), *operands)

    return build(lambda *inputs: inline(program, inputs, rule), program.input_specs)


def _fits_kernel(loop: Loop) -> bool:
    equations = list(loop.body.walk())
    flat_work = sum(cost.equation_work(each) for each in equations if not each.primitive.programs)
    return (
        len(equations) <= _MOST_STEP_EQUATIONS
        and flat_work <= _MOST_STEP_WORK
        and cost.work(loop.body) <= WORK_PER_CHUNK
        and all(can_generate(each.primitive) for each in equations)
        and all(
            is_static(var.shape) for each in equations for var in (*each.operands, *each.results)
        )
    )


def _suits_matmul_kernel(product: DotGeneral, x: Var, y: Var) -> bool:
    if x.dtype not in (dtypes.FLOAT32, dtypes.FLOAT64):
        return False
    _, rows, depth = map(cost.count, product.as_matrices(0, x.shape)[1])
    columns = cost.count(product.as_matrices(1, y.shape)[1][2])
    is_large = rows * depth * columns >= _FEWEST_MULTIPLY_ADDS
    return is_large and columns >= _FEWEST_COLUMNS and depth <= 128 * LONGEST_PRODUCT


@on(DotGeneral)
def _as_kernel_product(product: DotGeneral, x: Var, y: Var) -> Var:
    """Puts the wider free axis last, where it is vectorized. A narrow product is a plain sum."""
    left, right = as_matrices(product, x, y)
    (batch, rows, depth), columns = left.shape, right.shape[2]
    if dims.maximum(rows, columns) < _FEWEST_COLUMNS or depth > LONGEST_PRODUCT:
        shape = (batch, rows, depth, columns)
        terms = multiply(broadcast(left, shape, [0, 1, 2]), broadcast(right, shape, [0, 2, 3]))
        result = Reduce("sum", (2,))(terms)
    elif columns < min(rows, 2 * _FEWEST_COLUMNS):
        flip = (0, 2, 1)
        result = transpose(MATRIX_PRODUCT(transpose(right, flip), transpose(left, flip)), flip)
    else:
        result = MATRIX_PRODUCT(left, right)
    return reshape(result, product.infer(x.spec, y.spec).shape)


def _as_loop_kernel(loop: Loop, operands: Sequence[Var], machine: Machine) -> list[Var]:
    alone = build(lambda *inputs: bind(loop, *inputs), [operand.spec for operand in operands])
    # Simplifying moves the transposes of weights out of the loop.
    prepared = simplify(apply_rules(alone, _as_kernel_product))
    prepared = simplify(apply_rules(prepared, reduce_in_stages))

    @on(Loop)
    def pack(inner: Loop, *inputs: Var) -> list[Var] | None:
        return packed_loop(inner, inputs) if buffers_needed(inner) > MOST_BUFFERS else None

    @on(Loop)
    def wrap(inner: Scan | While, *inputs: Var) -> list[Var]:
        return bind(
            LoopKernel(inner, machine) if buffers_needed(inner) <= MOST_BUFFERS else inner, *inputs
        )

    return inline(
        build(lambda *inputs: inline(prepared, inputs, pack), alone.input_specs), operands, wrap
    )


def gain_from_threads(program: Program) -> float:
    """The work that other cores would take over, less what it costs to wake them."""
    gain: float = -cost.THREAD_WAKE_UP
    for equation in program.equations:
        primitive = equation.primitive
        if isinstance(primitive, LoopKernel):
            plan = Plan(primitive, [operand.spec for operand in equation.operands])
            gain += plan.step_work * cost.repeats(primitive.loop) * (plan.groups > 1)
        elif primitive.programs:
            gain += cost.repeats(primitive) * max(map(gain_from_threads, primitive.programs))
        else:
            gain += cost.equation_work(equation)
    return gain
