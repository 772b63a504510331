"""Indexing by a traced boolean mask. The number of true elements is a run-time size."""

from collections.abc import Hashable
from typing import Any

from ferrule import dims, dtypes
from ferrule.control.sizes import bound_size
from ferrule.dims import Size
from ferrule.ir import Constant, Var
from ferrule.ops.dynamic_slicing import DynamicSlice
from ferrule.ops.indexing import Gather, Scatter
from ferrule.ops.pointwise import Pointwise, select
from ferrule.ops.shape import Broadcast, Iota, broadcast, full, reshape, size_value
from ferrule.trace.builder import enclosing_builders, producer
from ferrule.trace.tracer import Tracer

#: Masks are compared structurally to this depth, so that the two in `x[x > 0] = f(x[x > 0])` count
#: as the same.
_DEEPEST = 6
#: Bounds the recursion over elementwise work.
_LONGEST_CHAIN = 200


def _identity(x: Var, depth: int = _DEEPEST) -> Hashable:
    source = producer(x)
    if not (depth and source and isinstance(source.primitive, Pointwise | Broadcast | Constant)):
        return x
    return source.primitive, *(_identity(each, depth - 1) for each in source.operands)


def count_of(mask: Var) -> Size:
    most = dims.bounds(mask.spec.size)[1]
    if not most:
        return 0
    return bound_size(_identity(mask), lambda: Tracer(mask).sum().value, (0, most), None)


def true_places(mask: Var) -> Var:
    """Returns the indices of the true elements in the flattened mask."""
    count, flags = count_of(mask), reshape(mask, [mask.spec.size])
    ranks = select(flags, (Tracer(flags).cumsum() - 1).value, -1)
    first = Scatter("set")(full(flags.shape, 0, dtypes.INT64), Iota(flags.shape[0])(), ranks)
    places = DynamicSlice((count,))(first, size_value(0))
    next(enclosing_builders()).masks[places] = mask
    return places


def selected(x: Var, mask: Var) -> Var:
    """Returns `x[mask]`, where the mask has the shape of the leading axes of `x`."""
    return Gather()(reshape(x, (mask.spec.size, *x.shape[mask.ndim :])), true_places(mask))


def in_place(values: Var, mask: Var) -> Var | None:
    """Redoes elementwise work on `x[mask]` as work on all of `x`. Returns None if it cannot.

    So `x[m] = f(x[m])` is one pass, with no gather or scatter.
    """
    identity, found = _identity(mask), dict[Var, Var | None]()

    def spread(x: Var, depth: int) -> Var | None:
        if x in found or not depth:
            return found.get(x)
        shape = (mask.spec.size, *x.shape[1:])
        match producer(x):
            case (Gather(), [whole, places], _, _) if own_mask := places.scope.masks.get(places):
                found[x] = whole if _identity(own_mask) == identity else None
            case (Broadcast(_, axes), [source], _, _):
                inner = source if 0 not in axes else axes[0] == 0 and spread(source, depth - 1)
                found[x] = broadcast(inner, shape, axes) if inner else None
            case (Pointwise() as primitive, operands, _, _):
                own = [spread(each, depth - 1) for each in operands]
                found[x] = primitive(*filter(None, own)) if all(own) else None
        return found.setdefault(x, None)

    whole = spread(values, _LONGEST_CHAIN) if dims.depends_on_data(values.shape[0]) else None
    return whole and reshape(whole, (*mask.shape, *values.shape[1:]))


def among(values: Var, others: Any) -> Var:
    """Puts masked elements back in place, with `others` elsewhere, if that needs no gather.

    So the sum of `x[m]` is one pass. Selected rows are left alone, because a few rows may be far
    less work than the whole array.
    """
    if values.ndim != 1 or not dims.depends_on_data(values.shape[0]):
        return values
    for builder in enclosing_builders():
        for places, mask in reversed(builder.masks.items()):
            if dims.same(places.shape, values.shape) and (whole := in_place(values, mask)):
                filled = select(mask, whole, full(mask.shape, others, values.dtype))
                return reshape(filled, [mask.spec.size])
    return values
