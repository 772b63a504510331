"""Keeps a read of an array ahead of the in-place update that follows it.

IREE splits a block's kernels into submissions wherever the host has work, and orders submissions
only by their results. So an update that the host waits for can overtake a read that it does not
wait for.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ops.base import Effect
from ferrule.ops.shape import Reshape
from ferrule_lowering.barriers import Barrier, JointBarrier
from ferrule_lowering.iree.fence import Fence
from ferrule_lowering.iree.host_values import KeepAlive
from ferrule_lowering.iree.kernel_calls import KernelCall, gives_new_arrays
from ferrule_lowering.iree.workarounds.aliases import written


def _is_on_host(primitive: Primitive) -> bool:
    is_control = primitive.multiple_results and not gives_new_arrays(primitive)
    return is_control or isinstance(primitive, Effect | Barrier | JointBarrier)


def _is_irees(primitive: Primitive) -> bool:
    """Whether IREE generates the code for `primitive`, and may fuse it with its neighbours."""
    return not (_is_on_host(primitive) or isinstance(primitive, KernelCall | Fence))


def _submissions(program: Program) -> list[tuple[int, int]]:
    """Returns a key for each equation. Equations with equal keys share a submission.

    The key is the number of host operations from there on, and a bit set of those that it feeds.
    """
    awaited: defaultdict[Var, int] = defaultdict(int)
    found, count = [], 0
    for primitive, operands, results, _ in reversed(program.equations):
        feeds = 0
        for y in results:
            feeds |= awaited[y]
        if _is_on_host(primitive):
            feeds, count = feeds | 1 << count, count + 1
        for x in operands:
            awaited[x] |= feeds
        found.append((count, feeds))
    return found[::-1]


def finish_reads(program: Program) -> Program:
    """Makes the host wait for each read that may be in a different submission from the update."""
    submissions, equations = _submissions(program), list[Equation]()
    #: Bit sets of the equations that each value depends on, and of those the host has waited for.
    ancestors: defaultdict[Var, int] = defaultdict(int)
    finished, awaited = 0, set[Var]()
    shown: dict[Var, Var] = {}
    readers: defaultdict[Var, list[int]] = defaultdict(list)
    for place, equation in enumerate(program.equations):
        primitive, operands, results, location = equation
        before = 1 << place
        for x in operands:
            before |= ancestors[x]
        ancestors.update(dict.fromkeys(results, before))
        arrays = [shown.get(x, x) for x in operands]
        for reader in reversed([n for own in written(equation) for n in readers[arrays[own]]]):
            is_ordered = (before | finished) >> reader & 1
            if not is_ordered and submissions[reader] != submissions[place]:
                read = program.equations[reader]
                waits = read.results if _is_on_host(read.primitive) else read.results[:1]
                equations += (Equation(KeepAlive(), (y,), (), location) for y in waits)
                awaited.update(waits)
                finished |= ancestors[waits[0]]
        if isinstance(primitive, Effect):
            finished |= before
        if isinstance(primitive, Reshape | Fence):
            shown[results[0]] = arrays[0]
        elif results and not isinstance(primitive, Barrier | JointBarrier):
            for x in arrays:
                readers[x].append(place)
        if not isinstance(primitive, KernelCall):
            equation = equation._replace(primitive=primitive.map_programs(finish_reads))
        equations.append(equation)
    return replace(program, equations=tuple(_with_fences(equations, awaited)))


def _with_fences(equations: list[Equation], awaited: set[Var]) -> Iterator[Equation]:
    """Fences each awaited value that lies inside one of the groups that IREE compiles.

    IREE would compute it twice, and the second time unfused, which races on Vulkan.
    """
    readers = (x for x in equations if _is_irees(x.primitive))
    inside = awaited.intersection(x for each in readers for x in each.operands)
    for equation in equations:
        primitive, _, results, location = equation
        if inside.isdisjoint(results) or not _is_irees(primitive):
            yield equation
        else:
            yield equation._replace(results=(before := (Var(results[0].spec),)))
            yield Equation(Fence("the host waits for it"), before, results, location)
