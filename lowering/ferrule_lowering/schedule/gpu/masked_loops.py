"""Lets the batch elements of a `vmap` of a `while` run independently.

Only the test of whether any is still active couples them, and a step leaves the stopped ones
unchanged.
"""

from collections.abc import Callable
from functools import partial

from ferrule.control.while_loop import While
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ir.dataflow import sources_of, used_inputs
from ferrule.ops.elementwise import bitwise_and
from ferrule.ops.pointwise import Select, select
from ferrule.ops.shape import Broadcast, Reshape, broadcast, known_value
from ferrule.trace.builder import bind, producer
from ferrule_lowering.kernels.batch_tests import ANY, ANY_GOES_ON, NONE_FAILED
from ferrule_lowering.rules import on


def condition_of(body: Program) -> Equation | None:
    """Returns the equation that decides whether a loop goes on, apart from `NONE_FAILED`."""
    sources = sources_of(body.equations)
    if not (test := sources.get(body.outputs[0])):
        return None
    parts = [sources[x] for x in test.operands if x in sources]
    is_joined = test.primitive is bitwise_and and [x.primitive for x in parts[1:]] == [NONE_FAILED]
    return parts[0] if is_joined else test


def is_masked(loop: While) -> bool:
    """Whether the second carry is a mask of the batch elements that each step may change."""
    body, carries = loop.body, loop.carries
    if carries < 2 or body.inputs[1].ndim != 1:
        return False
    sources = sources_of(body.equations)
    (_, active, *before), (any_goes, goes, *after) = body.inputs[:carries], body.outputs

    def is_active(x: Var) -> bool:
        while (source := sources.get(x)) and isinstance(source.primitive, Broadcast | Reshape):
            if getattr(source.primitive, "axes", (0,))[:1] != (0,):
                return False
            x = source.operands[0]
        return x is active

    def is_kept(x: Var, y: Var) -> bool:
        source = sources.get(y)
        is_chosen = source and isinstance(source.primitive, Select) and source.operands[2] is x
        return x is y or bool(source and is_chosen and is_active(source.operands[0]))

    test, going = condition_of(body), sources.get(goes)
    return (
        test is not None
        and going is not None
        and _is_any(test, goes)
        and (going.primitive is bitwise_and and active in going.operands)
        and all(map(is_kept, before, after))
        and not used_inputs(body)[0]
        and not any(any_goes in each.operands for each in body.equations)
    )


def _is_any(source: Equation, mask: Var) -> bool:
    return source.primitive in (ANY, ANY_GOES_ON) and source.operands == (mask,)


def starts_if_any(starts: Var, active: Var) -> bool:
    source = producer(starts)
    return bool(known_value(starts) or (source and _is_any(source, active)))


def started_by_mask(bind_loop: Callable[..., list[Var]], starts: Var, *operands: Var) -> list[Var]:
    """Binds a masked loop with any other condition for starting moved into its mask."""
    active, *others = operands
    if starts_if_any(starts, active):
        return bind_loop(ANY_GOES_ON(active), active, *others)
    everywhere = broadcast(starts, active.shape)
    begins = bitwise_and(active, everywhere)
    test, last, *results = bind_loop(ANY_GOES_ON(begins), begins, *others)
    return [test, select(everywhere, last, active), *results]


def is_independent(loop: Primitive) -> bool:
    """Whether this is a masked loop whose batch elements were proved to be independent."""
    test = condition_of(loop.body) if isinstance(loop, While) and is_masked(loop) else None
    return test is not None and test.primitive == ANY_GOES_ON


@on(While)
def start_by_mask(loop: While, *operands: Var) -> list[Var] | None:
    """Restores the form of a masked loop whose start now also depends on an earlier check."""
    if not is_independent(loop) or starts_if_any(*operands[:2]):
        return None
    return started_by_mask(partial(bind, loop), *operands)
