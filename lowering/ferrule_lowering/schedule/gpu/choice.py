"""Forms GPU kernels from the outermost loops that fit, and then from row-wise work."""

from collections.abc import Sequence
from functools import partial

from ferrule import dims
from ferrule.control.loop import Loop
from ferrule.control.scan import Scan
from ferrule.control.while_loop import While
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ir.dataflow import prune
from ferrule.ops.dot import DotGeneral
from ferrule.trace.builder import bind, build, inline
from ferrule_lowering.kernels.generator import can_generate
from ferrule_lowering.kernels.gpu.loops import ThreadLoopKernel
from ferrule_lowering.kernels.gpu.masked_loops import MaskedPlan
from ferrule_lowering.kernels.lanes import find_thread_lanes
from ferrule_lowering.kernels.loop import with_carries_in_place
from ferrule_lowering.kernels.packing import MOST_BUFFERS, buffers_needed, packed_loop
from ferrule_lowering.rules import on
from ferrule_lowering.schedule.gpu.batch_indices import divisible
from ferrule_lowering.schedule.gpu.by_size import by_size
from ferrule_lowering.schedule.gpu.kinds import is_small_branch
from ferrule_lowering.schedule.gpu.masked_loops import is_masked, masked_kernel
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
            masked = _as_masked_kernel(primitive, operands, machine)
            return masked or _as_loop_kernel(primitive, operands, machine)
        if isinstance(primitive, DotGeneral):
            return [with_batch_first(primitive, operands[0], operands[1])]
        return None if is_small_branch(equation) else _on_host(primitive, operands, machine)

    rest = prune(build(lambda *inputs: inline(program, inputs, rule), program.input_specs))
    return use_thread_rows(use_thread_blocks(rest, machine), machine)


def _suits_kernel(loop: Loop) -> bool:
    """Whether a loop can be one kernel. No chunk of steps would bound an inner `While`'s time."""
    inside = [each.primitive for each in loop.body.walk()]
    is_bounded = not any(isinstance(each, While) for each in inside)
    return is_bounded and len(inside) <= _MOST_EQUATIONS and can_generate(loop.body)


def _has_batch(loop: Loop, operands: Sequence[Var]) -> bool:
    results = tuple(map(Var, loop.infer(*(x.spec for x in operands))))
    return bool(find_thread_lanes(Equation(loop, tuple(operands), results, None)))


def _holds_wide_loop(loop: Loop) -> bool:
    """Whether an inner loop has a batch for many workgroups."""
    inner = (x for x in loop.body.equations if isinstance(x.primitive, Scan))
    sizes = (y.shape[a] for x in inner for y, a in find_thread_lanes(x).items() if y in x.results)
    return any(dims.bounds(n)[1] > _MANY_LANES for n in sizes)


def _on_host(primitive: Primitive, operands: Sequence[Var], machine: Machine) -> list[Var]:
    return bind(primitive.map_programs(partial(use_thread_kernels, machine=machine)), *operands)


def _as_masked_kernel(loop: Loop, operands: Sequence[Var], machine: Machine) -> Sequence[Var]:
    """Returns no results unless this is a `vmap` of a `while` with independent batch elements."""
    if not (isinstance(loop, While) and is_masked(loop)):
        return []
    kernel = masked_kernel(loop, operands, machine)
    if not (kernel := kernel or masked_kernel(*divisible(loop, operands), machine)):
        return []
    in_kernel = partial(bind, kernel, *kernel.body.inputs)
    on_host = partial(_on_host, loop, operands, machine)
    return by_size(MaskedPlan(kernel).steps_inside, _LONGEST_STEP, in_kernel, on_host)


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
