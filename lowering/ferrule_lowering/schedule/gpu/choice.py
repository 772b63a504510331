"""Forms GPU kernels from the outermost loops that fit, and then from row-wise work."""

from collections.abc import Sequence
from functools import partial

from ferrule import dims
from ferrule.control.carrier import holds_while_loop
from ferrule.control.loop import Loop
from ferrule.control.scan import Scan
from ferrule.control.while_loop import While
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ir.dataflow import prune
from ferrule.ops.dot import DotGeneral
from ferrule.trace.builder import bind, build, inline
from ferrule_lowering.kernels.batch_tests import ANY_GOES_ON, AnyGoesOn, NoneFailed
from ferrule_lowering.kernels.generator import can_generate
from ferrule_lowering.kernels.gpu.loops import ThreadLoopKernel
from ferrule_lowering.kernels.gpu.resumable_loops import ResumablePlan
from ferrule_lowering.kernels.gpu.state_machine import can_suspend
from ferrule_lowering.kernels.lanes import find_thread_lanes
from ferrule_lowering.kernels.loop import with_carries_in_place
from ferrule_lowering.kernels.packing import MOST_BUFFERS, buffers_needed, packed_loop
from ferrule_lowering.rules import on
from ferrule_lowering.schedule.gpu.batch_indices import divisible
from ferrule_lowering.schedule.gpu.by_size import by_size
from ferrule_lowering.schedule.gpu.kinds import is_small_branch
from ferrule_lowering.schedule.gpu.resumable_loops import resumable_kernel
from ferrule_lowering.schedule.gpu.rows import use_thread_blocks, use_thread_rows
from ferrule_lowering.schedule.product_shapes import with_batch_first
from ferrule_lowering.target import Machine

#: In loop steps of one thread. A longer step hides the host's cost, and gains from more threads.
_LONGEST_STEP = 2**13
#: Bounds the time that a driver takes to compile a kernel.
_MOST_EQUATIONS = 2000
#: The most batch elements that one workgroup should take.
_MANY_LANES = 2**10


def use_thread_kernels(program: Program, machine: Machine) -> Program:
    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        primitive = equation.primitive
        if isinstance(primitive, Scan | While) and _suits_kernel(primitive):
            if resumed := _as_resumable_kernel(primitive, operands, machine):
                return resumed
            if not holds_while_loop(primitive.body):
                return _as_loop_kernel(primitive, operands, machine)
        if isinstance(primitive, DotGeneral):
            return [with_batch_first(primitive, operands[0], operands[1])]
        return None if is_small_branch(equation) else _on_host(primitive, operands, machine)

    rest = prune(build(lambda *inputs: inline(program, inputs, rule), program.input_specs))
    return use_thread_rows(use_thread_blocks(rest, machine), machine)


def _suits_kernel(loop: Loop) -> bool:
    is_short = sum(1 for _ in loop.body.walk()) <= _MOST_EQUATIONS
    return is_short and can_suspend(loop.body) and can_generate(loop.body)


def _has_batch(loop: Loop, operands: Sequence[Var]) -> bool:
    results = tuple(map(Var, loop.infer(*(x.spec for x in operands))))
    return bool(find_thread_lanes(Equation(loop, tuple(operands), results, None)))


def _holds_wide_loop(loop: Loop) -> bool:
    """Whether an inner loop has a batch for many workgroups."""
    inner = [x for x in loop.body.walk() if isinstance(x.primitive, Loop)]
    sizes = [y.shape[a] for x in inner for y, a in find_thread_lanes(x).items() if y in x.results]
    sizes += [x.operands[0].shape[0] for x in loop.body.walk() if x.primitive == ANY_GOES_ON]
    return any(dims.bounds(n)[1] > _MANY_LANES for n in sizes)


def _on_host(primitive: Primitive, operands: Sequence[Var], machine: Machine) -> list[Var]:
    return bind(primitive.map_programs(partial(use_thread_kernels, machine=machine)), *operands)


def _as_resumable_kernel(
    loop: Scan | While, operands: Sequence[Var], machine: Machine
) -> Sequence[Var]:
    """Returns no results for a loop whose steps are bounded and the same for the whole batch."""
    is_nested = holds_while_loop(loop.body)
    tests = (isinstance(each.primitive, AnyGoesOn | NoneFailed) for each in loop.body.equations)
    if not (is_nested or any(tests)):
        return []
    kernel = resumable_kernel(loop, operands, machine)
    if not (kernel and kernel.axes):
        divided = resumable_kernel(*divisible(loop, operands), machine)
        if divided and divided.axes:
            kernel = divided
        elif not kernel or not is_nested or _holds_wide_loop(loop):
            return []
    in_kernel = partial(bind, kernel, *kernel.body.inputs)
    on_host = partial(_on_host, loop, operands, machine)
    return by_size(ResumablePlan(kernel).steps_inside, _LONGEST_STEP, in_kernel, on_host)


def _as_loop_kernel(loop: Scan | While, operands: Sequence[Var], machine: Machine) -> Sequence[Var]:
    """Returns the loop's results, from one kernel if its steps are short enough."""
    if not _has_batch(loop, operands):
        if _has_batch(*(other := divisible(loop, operands))):
            loop, operands = other
        elif _holds_wide_loop(loop):
            return _on_host(loop, operands, machine)

    @on(Scan, While)
    def chosen(own: Scan | While, *inputs: Var) -> Sequence[Var]:
        kernel = ThreadLoopKernel(own, machine=machine)
        on_host = partial(_on_host, own, inputs, machine)

        def in_kernel() -> list[Var]:
            return bind(with_carries_in_place(kernel, inputs), *inputs)

        if buffers_needed(own) > MOST_BUFFERS:
            return on_host()
        steps = kernel.plan([x.spec for x in inputs]).steps_inside
        return by_size(steps, _LONGEST_STEP, in_kernel, on_host)

    def packed(*inputs: Var) -> list[Var]:
        has_room = buffers_needed(loop) <= MOST_BUFFERS
        return bind(loop, *inputs) if has_room else packed_loop(loop, inputs)

    return inline(build(packed, [x.spec for x in operands]), operands, chosen)
