"""Chooses between two schedules by a size, at run time if its bounds leave that open."""

from collections.abc import Callable, Sequence

from ferrule import dims
from ferrule.dims import Size
from ferrule.ir import Var
from ferrule.trace.builder import bind, build_together
from ferrule_lowering.iree.versions import Versions

Form = Callable[[], Sequence[Var]]


def by_size(size: Size, limit: int, small: Form, large: Form) -> Sequence[Var]:
    least, greatest = dims.bounds(size)
    if greatest <= limit or least > limit:
        return small() if greatest <= limit else large()
    programs, captured = build_together([small, large], [[], []])
    return bind(Versions(size, dims.symbolic("the deciding size", 0, limit), *programs), *captured)
