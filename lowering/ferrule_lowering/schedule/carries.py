"""Lets a host-driven loop update its large carries in place.

IREE would otherwise copy each such carry at every step.
"""

from collections.abc import Sequence
from dataclasses import replace

from ferrule.dtypes import INT32
from ferrule.ir import Equation, Program, Var
from ferrule.ops.shape import full
from ferrule.spec import is_static
from ferrule.trace.builder import bind, build, inline
from ferrule_lowering import cost
from ferrule_lowering.barriers import DistinctBarrier
from ferrule_lowering.iree.arguments import updated_in_place
from ferrule_lowering.iree.host_control import HostScan, HostWhile
from ferrule_lowering.iree.kernel_calls import KernelCall
from ferrule_lowering.kernels.fused import SerialKernel
from ferrule_lowering.kernels.gpu.tiles import ThreadSerialKernel
from ferrule_lowering.kernels.loop import LoopKernel
from ferrule_lowering.target import Machine

#: In elements. A smaller carry is copied in less time than the host waits for a step.
_FEWEST_ELEMENTS = 2**16


def carry_in_place(program: Program, machine: Machine) -> Program:
    serial = ThreadSerialKernel if machine.is_gpu else SerialKernel

    def owned(x: Var) -> Var:
        """Applies a no-op in-place kernel, so that IREE copies `x` if it has other users.

        The barrier keeps IREE from merging two such kernels, or hoisting one out of a loop.
        """
        own = DistinctBarrier()(full((), 0, INT32))
        same, reasons = Var(x.spec), ("a loop updates it in place",)
        body = Program((same, Var(own.spec)), (), (same,))
        return bind(serial(body, ((0, 0),), reasons, machine=machine), x, own)[0]

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        primitive = equation.primitive
        if not isinstance(primitive, KernelCall):
            primitive = primitive.map_programs(lambda each: carry_in_place(each, machine))
        if isinstance(primitive, HostScan | HostWhile) and (found := _updated(primitive)):
            primitive = replace(primitive, in_place=found)
        elif not (isinstance(primitive, LoopKernel) and primitive.is_stepped(operands)):
            return bind(primitive, *operands)
        return bind(
            primitive, *(owned(x) if n in primitive.in_place else x for n, x in enumerate(operands))
        )

    loops = HostScan | HostWhile | LoopKernel
    if not any(isinstance(each.primitive, loops) for each in program.walk()):
        return program
    return build(lambda *inputs: inline(program, inputs, rule), program.input_specs)


def _updated(loop: HostScan | HostWhile) -> tuple[int, ...]:
    body = loop.body
    large = [
        n
        for n, x in enumerate(body.inputs[: loop.carries])
        if is_static(x.shape) and cost.elements(x) >= _FEWEST_ELEMENTS
    ]
    found = updated_in_place(body, large, alone=True) if large else {}
    return tuple(sorted(n for n, output in found.items() if n == output))
