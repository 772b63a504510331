"""Rewrites a depthwise convolution as elementwise work, vectorized across the channels."""

import functools
import itertools

from ferrule import dims, dtypes
from ferrule.composites.windows import Conv
from ferrule.ir import Var
from ferrule.ops.pointwise import add, convert, multiply
from ferrule.ops.shape import broadcast, reshape
from ferrule.ops.slicing import Slice
from ferrule.spec import is_static, static
from ferrule_lowering.rules import on

#: Bounds the length of the kernel.
_MOST_TAPS = 49


@on(Conv)
def depthwise_as_sum(conv: Conv, x: Var, kernel: Var) -> Var | None:
    """Sums one scaled slice per tap. As a product, each channel would have only one column."""
    window, (inner, outer) = kernel.shape[:-2], kernel.shape[-2:]
    shape, rank = conv.infer(x.spec, kernel.spec).shape, len(window)
    if not (conv.groups > 1 and dims.same((inner, outer), (1, conv.groups)) and is_static(window)):
        return None
    if not 0 < dims.product(window) <= _MOST_TAPS or not all(dims.bounds(n)[0] for n in shape[1:]):
        return None
    wide = dtypes.widened(x.dtype)

    def term(place: tuple[int, ...]) -> Var:
        starts = (0, *(n * gap for n, gap in zip(place, conv.dilations, strict=True)), 0)
        tap = Slice((*place, 0, 0), (*[1] * (rank + 1), outer), (1,) * kernel.ndim)(kernel)
        weights = broadcast(convert(reshape(tap, [outer]), wide), shape, [rank + 1])
        return multiply(convert(Slice(starts, shape, (1, *conv.strides, 1))(x), wide), weights)

    terms = map(term, itertools.product(*map(range, static(window))))
    return convert(functools.reduce(add, terms), x.dtype)
