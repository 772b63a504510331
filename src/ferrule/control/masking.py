"""Runs a program for only the active batch elements of a `vmap`, with no leaks from the rest.

An inactive element is given the operands of an active one. So it causes no extra failed check, NaN
or loop step, and its results can simply be dropped.
"""

from collections.abc import Sequence
from functools import partial

from ferrule import dims
from ferrule.control.guards import guarded
from ferrule.control.switch import choose
from ferrule.dims import Size
from ferrule.dtypes import BOOL
from ferrule.ir import Program, Var
from ferrule.ops.base import Batched
from ferrule.ops.dot import DotGeneral
from ferrule.ops.elementwise import bitwise_or, equal, invert
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import Detach, select
from ferrule.ops.reduce import ArgReduce, reduce_all
from ferrule.ops.shape import broadcast, full, with_lanes, zeros
from ferrule.spec import Spec
from ferrule.transforms.batch import map_lanes


def where_active(active: Var, x: Var, y: Var) -> Var:
    return select(broadcast(active, x.shape, [0]), x, y)


def _is_harmless(program: Program) -> bool:
    """Whether NaN in an inactive batch element stays there. A matmul's gradient would spread it."""
    primitives = (equation.primitive for equation in program.equations)
    return not any(each.multiple_results or isinstance(each, DotGeneral) for each in primitives)


def map_active_lanes(
    program: Program, lanes: Size, active: Var, operands: Sequence[Batched]
) -> list[Var]:
    """Returns batched outputs that are valid only where `active`, which must not be all false."""
    if not _is_harmless(program):
        first = ArgReduce("max", 0)(active)

        def covered(x: Var) -> Var:
            return where_active(
                active, x, with_lanes(Batched(Detach()(Gather()(x, first)), False), lanes)
            )

        program = guarded(program)
        operands = [
            Batched(active, True),
            *(Batched(covered(x.var), True) if x.mapped else x for x in operands),
        ]
    return [with_lanes(result, lanes) for result in map_lanes(program, lanes, operands)]


def switch_each_lane(
    branches: Sequence[Program], lanes: Size, index: Var, operands: Sequence[Batched]
) -> list[Var]:
    specs = [Spec((lanes, *spec.shape), spec.dtype) for spec in branches[0].output_specs]

    def nothing() -> list[Var]:
        return list(map(zeros, specs))

    if dims.same(lanes, 0):
        return nothing()
    results: list[Var] = []
    taken = full((lanes,), False, BOOL)
    for number, branch in enumerate(branches):
        active = equal(index, number) if number < len(branches) - 1 else invert(taken)
        taken = bitwise_or(taken, active)
        run = partial(map_active_lanes, branch, lanes, active, operands)
        found = run() if _is_harmless(branch) else choose(reduce_all("max", active), [nothing, run])
        results = list(map(partial(where_active, active), found, results)) if number else found
    return results
