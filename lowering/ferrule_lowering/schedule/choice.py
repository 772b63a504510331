"""Decides which operations become kernels of our own on the CPU. `row_choice` finds the rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ferrule import dims, dtypes
from ferrule.composites.windows import Fold, Windows
from ferrule.control.loop import Loop
from ferrule.control.scan import Scan
from ferrule.control.switch import choose
from ferrule.control.while_loop import While
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ir.dataflow import prune
from ferrule.ops.dot import DotGeneral
from ferrule.ops.elementwise import bitwise_xor, greater
from ferrule.ops.pointwise import Bitcast, convert
from ferrule.ops.running import Running
from ferrule.ops.shape import Reverse, iota, move_axis, size_value
from ferrule.ops.sorting import Argsort, Sort
from ferrule.trace.builder import Rule, bind, build, inline, producer
from ferrule.transforms.rewrite import apply_rules
from ferrule.transforms.simplify import simplify
from ferrule_lowering import cost
from ferrule_lowering.barriers import viewed
from ferrule_lowering.decompose.linear_algebra.batches import EachMatrix
from ferrule_lowering.decompose.ordering import sort_keys
from ferrule_lowering.iree.workarounds.reductions import (
    multiply_in_stages,
    reduce_in_stages,
)
from ferrule_lowering.kernels.generator import can_generate
from ferrule_lowering.kernels.lanes import find_lanes
from ferrule_lowering.kernels.loop import WORK_PER_CHUNK, LoopKernel, with_carries_in_place
from ferrule_lowering.kernels.packing import MOST_BUFFERS, buffers_needed, packed_loop
from ferrule_lowering.kernels.parallel import ParallelKernel
from ferrule_lowering.kernels.product_forms import as_kernel_product
from ferrule_lowering.kernels.rows import RowKernel, groups_for_rows
from ferrule_lowering.kernels.sequences import LineScan, RadixSort
from ferrule_lowering.kernels.views import RowView, dense
from ferrule_lowering.optimize.independence import ParallelScan
from ferrule_lowering.rules import on
from ferrule_lowering.schedule.block_choice import use_block_kernels
from ferrule_lowering.schedule.formulas import Widenings
from ferrule_lowering.schedule.kinds import is_small_branch
from ferrule_lowering.schedule.product_choice import use_matmul_kernels
from ferrule_lowering.schedule.product_shapes import (
    after_rows,
    before_rows,
    drifts,
    suits_matmul_kernel,
)
from ferrule_lowering.schedule.row_choice import use_row_kernels
from ferrule_lowering.target import Machine

#: A step with more work hides the host's cost of a step, and gains from IREE's threads.
_MOST_STEP_WORK = 2 * cost.THREAD_WAKE_UP
_MOST_STREAMED_BYTES = 2**21
#: The host can unroll a loop of up to this many steps, which makes its cost per step small.
_FEW_STEPS = 32
#: Bounds LLVM's compile time.
_MOST_STEP_EQUATIONS = 5000
#: A shorter sort or running sum is better vectorized across its rows.
_SHORTEST_LINE = 64
#: In elements. The largest matrix that one core factorizes in a single kernel.
_LARGEST_MATRIX = 2**18


def use_kernels(program: Program, machine: Machine) -> Program:
    """Forms kernels from the outermost loops that fit, then row-wise work, then large products."""

    def loops(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        primitive = equation.primitive
        if isinstance(primitive, EachMatrix) and _suits_one_core(primitive):
            return _as_row_kernel(primitive, operands, machine)
        if (
            isinstance(primitive, ParallelScan)
            and _fits_kernel(primitive)
            and buffers_needed(primitive) <= MOST_BUFFERS
        ):
            return _as_loop_kernel(primitive, operands, machine)
        if (
            isinstance(primitive, Loop)
            and not any(isinstance(x.primitive, ParallelScan) for x in primitive.body.walk())
            and _fits_kernel(primitive)
            and not _streams_on_one_core(primitive, equation)
        ):
            return _by_size_of_step(primitive, operands, machine)
        if isinstance(primitive, DotGeneral) and drifts(primitive, *operands):
            return multiply_in_stages(equation, operands)
        if is_small_branch(equation):
            return None
        if isinstance(primitive, DotGeneral):
            return [before_rows(primitive, operands[0], operands[1], widenings)]
        return _on_host(primitive, operands, machine)

    def products(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        primitive = equation.primitive
        if not isinstance(primitive, DotGeneral):
            return None
        result = after_rows(primitive, operands[0], operands[1], widenings)
        return [result] if result else None

    widenings = Widenings(producer)
    program = use_block_kernels(prune(_at_top_level(program, loops)), machine)
    program = use_row_kernels(program, machine, _prepared)
    return use_matmul_kernels(prune(_at_top_level(program, products)), machine, suits_matmul_kernel)


def is_better_whole(machine: Machine, equation: Equation) -> bool:
    """Whether to keep a composite undecomposed.

    Kernels read `Windows` in place, and compute a `Fold` without a scatter.
    """
    primitive, (x, *_) = equation.primitive, equation.operands
    if isinstance(primitive, Fold) and not machine.is_gpu:
        return x.dtype in (dtypes.FLOAT32, dtypes.FLOAT64) and not primitive.windows(x).is_small
    return isinstance(primitive, Windows)


def _at_top_level(program: Program, rule: Rule) -> Program:
    return build(lambda *inputs: inline(program, inputs, rule), program.input_specs)


def _prepared(program: Program) -> Program:
    """Rewrites products and long sums into the forms that the code generator supports."""
    return simplify(
        apply_rules(simplify(apply_rules(program, as_kernel_product)), reduce_in_stages)
    )


@on(Running, Sort, Argsort)
def as_sequence_kernel(primitive: Running | Sort | Argsort, x: Var) -> Var | None:
    """Rewrites a sort or running reduction along a long axis as a `RadixSort` or `LineScan`."""
    axis, last = primitive.axis, x.ndim - 1
    if not _SHORTEST_LINE <= cost.count(x.shape[axis]) < 2**31:
        return None
    if isinstance(primitive, Running):
        if axis != last or primitive.kind not in ("sum", "max", "min"):
            return None  # a scan over an earlier axis is vectorized as it is
        turn = Reverse((last,)) if primitive.reverse else lambda value: value
        wide = convert(x, dtypes.widened(x.dtype))
        return convert(turn(LineScan(primitive.kind)(turn(wide))), x.dtype)
    x = move_axis(x, axis, last)
    keys = sort_keys(convert(x, dtypes.widened(x.dtype)))
    unsigned = Bitcast(np.dtype(f"u{keys.dtype.itemsize}"))(keys)
    if keys.dtype.kind == "i":
        unsigned = bitwise_xor(unsigned, 2 ** (8 * keys.dtype.itemsize - 1))
    values = x if isinstance(primitive, Sort) else iota(x.shape, last)
    return move_axis(RadixSort()(unsigned, values), last, axis)


def _fits_kernel(loop: Loop) -> bool:
    equations = list(loop.body.walk())
    flat_work = sum(cost.equation_work(each) for each in equations if not each.primitive.programs)
    return (
        len(equations) <= _MOST_STEP_EQUATIONS
        and flat_work <= _MOST_STEP_WORK
        and cost.work(loop.body) <= WORK_PER_CHUNK
        and can_generate(loop.body)
    )


def _streams_on_one_core(loop: Loop, equation: Equation) -> bool:
    """Whether the loop's kernel would stream large rows on one core, where all cores are faster.

    The weights of a scan over layers are such rows.
    """
    rows = loop.groups(loop.body.inputs)[1]
    streamed = sum(cost.small_count(x.spec.size) * x.dtype.itemsize for x in rows)
    is_unrolled = isinstance(loop, Scan) and dims.bounds(loop.length)[1] <= _FEW_STEPS
    if streamed <= _MOST_STREAMED_BYTES // (4 if is_unrolled else 1):
        return False
    axis = find_lanes(equation).get(first := equation.results[0])
    return axis is None or dims.same(first.shape[axis], 1)


def _on_host(primitive: Primitive, operands: Sequence[Var], machine: Machine) -> list[Var]:
    return bind(primitive.map_programs(lambda inner: use_kernels(inner, machine)), *operands)


def _by_size_of_step(loop: Loop, operands: Sequence[Var], machine: Machine) -> list[Var]:
    """Makes a loop a kernel. If its step may be large, adds a host loop and picks at run time."""
    in_kernel, on_host = (partial(f, loop, operands, machine) for f in (_as_loop_kernel, _on_host))
    work = cost.run_time_work(loop.body)
    if isinstance(work, int) or dims.bounds(work)[1] <= _MOST_STEP_WORK:
        return in_kernel()
    return choose(greater(size_value(work), _MOST_STEP_WORK), [in_kernel, on_host])


def _suits_one_core(loop: EachMatrix) -> bool:
    """Whether each matrix suits one core. A large one gains more from threads and packing."""
    size = max(map(cost.elements, loop.body.inputs))
    is_shared_out = cost.count(loop.length) > 1
    return size <= _LARGEST_MATRIX * (1 + 3 * is_shared_out)


def _as_row_kernel(loop: EachMatrix, stacks: Sequence[Var], machine: Machine) -> list[Var]:
    body, views = _prepared(loop.body), []
    for position, spec in enumerate(body.input_specs):
        views.append(RowView(position, 0, (spec.size,), (), dense(Var(spec)).strides))
    sums = (False,) * len(body.outputs)
    groups = groups_for_rows(loop.length, body, sums)
    return bind(RowKernel(loop.length, body, tuple(views), sums, groups, machine=machine), *stacks)


def _as_loop_kernel(loop: Loop, operands: Sequence[Var], machine: Machine) -> list[Var]:
    alone = build(lambda *inputs: bind(loop, *inputs), [operand.spec for operand in operands])
    # Simplifying moves the transposes of weights out of the loop.
    prepared = _prepared(alone)

    @on(Loop)
    def pack(inner: Loop, *inputs: Var) -> list[Var] | None:
        if buffers_needed(inner) <= MOST_BUFFERS:
            return None
        return packed_loop(Scan(**inner.params) if isinstance(inner, Scan) else inner, inputs)

    @on(Loop)
    def wrap(inner: Scan | While, *inputs: Var) -> list[Var]:
        if buffers_needed(inner) > MOST_BUFFERS:
            return bind(inner, *inputs)
        # An array that is updated in place must not also be another operand.
        arrays = list(map(viewed, inputs))
        if isinstance(inner, ParallelScan) and all(
            arrays.count(x) == 1 for x in arrays[: inner.carries]
        ):
            return bind(ParallelKernel(inner, machine=machine), *inputs)
        return bind(with_carries_in_place(LoopKernel(inner, machine=machine), inputs), *inputs)

    return inline(
        build(lambda *inputs: inline(prepared, inputs, pack), alone.input_specs), operands, wrap
    )
