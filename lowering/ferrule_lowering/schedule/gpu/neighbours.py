"""Merges independent kernels into one dispatch, if each alone would leave the device underused."""

from collections.abc import Sequence
from dataclasses import replace

from ferrule.ir import Equation, Program, Var
from ferrule.ops.base import Effect
from ferrule.spec import is_static
from ferrule_lowering.kernels.gpu.tiles import SideBySideKernel, ThreadTileKernel
from ferrule_lowering.schedule.kinds import MOST_ARRAYS

#: Workgroups per kernel. With more, the launch overhead is negligible.
_MOST_GROUPS = 2**9
#: Kernels per dispatch, capped because the driver's compile time grows with them.
_MOST_KERNELS = 4
#: How many recent dispatches a kernel may join. An earlier one would keep its results live for
# long.
_RECENT = 2


def start_neighbours_together(program: Program) -> Program:
    """Merges each small kernel into the first recent one that runs after its operands are ready."""
    steps: list[list[Equation]] = []
    hosts: list[int] = []
    made_in: dict[Var, int] = {}
    for equation in program.equations:
        primitive, place = equation.primitive, len(steps)
        if _has_few_groups(equation):
            ready = max((made_in.get(x, -1) for x in equation.operands), default=-1)
            fitting = (n for n in hosts[-_RECENT:] if n > ready and _fit([*steps[n], equation]))
            if (place := next(fitting, place)) == len(steps):
                hosts.append(place)
        elif primitive.programs or isinstance(primitive, Effect):
            equation = equation._replace(
                primitive=primitive.map_programs(start_neighbours_together)
            )
            hosts = []
        if place == len(steps):
            steps.append([])
        steps[place].append(equation)
        made_in |= dict.fromkeys(equation.results, place)
    return replace(program, equations=tuple(map(_as_one, steps)))


def _has_few_groups(equation: Equation) -> bool:
    kernel, operands, _, _ = equation
    if not isinstance(kernel, ThreadTileKernel) or kernel.in_place:
        return False
    values = (*operands, *(y for each in kernel.body.equations for y in each.results))
    if not all(is_static(x.shape) for x in values):
        return False
    groups = kernel.launch(*(x.spec for x in operands)).groups
    return isinstance(groups, int) and groups <= _MOST_GROUPS


def _fit(kernels: Sequence[Equation]) -> bool:
    arrays = {x for each in kernels for x in (*each.operands, *each.results)}
    return len(kernels) <= _MOST_KERNELS and len(arrays) <= MOST_ARRAYS


def _as_one(kernels: Sequence[Equation]) -> Equation:
    if len(kernels) == 1:
        return kernels[0]
    own = [x.primitive for x in kernels if isinstance(x.primitive, ThreadTileKernel)]
    operands = tuple(dict.fromkeys(x for each in kernels for x in each.operands))
    results, reasons = sum((x.results for x in kernels), ()), sum((x.reasons for x in own), ())
    body = Program(operands, tuple(kernels), results)
    together = SideBySideKernel(body, (), reasons, machine=own[0].machine)
    return Equation(together, operands, results, kernels[-1].location)
