"""NumPy's stride arithmetic, in elements. A trace needs it to tell a view from a copy."""

from collections.abc import Sequence

from ferrule import dims
from ferrule.dims import Dim, Shape, Size

#: Axes, from the outermost in memory to the innermost.
Order = Sequence[int]

#: Added to each `Dim`'s minimum to get a stand-in size, where only the order of strides matters.
_TYPICAL_SIZE = 101


def contiguous_strides(shape: Shape) -> Shape:
    return tuple(dims.product(shape[axis + 1 :]) for axis in range(len(shape)))


def strides_in_order(shape: Shape, order: Order) -> Shape:
    strides = contiguous_strides(tuple(shape[axis] for axis in order))
    return tuple(strides[order.index(axis)] for axis in range(len(shape)))


def is_contiguous(shape: Shape, strides: Shape) -> bool:
    """Whether the elements lie in C order without gaps."""
    return any(dims.same(size, 0) for size in shape) or all(
        dims.same(size, 1) or dims.same(stride, wanted)
        for size, stride, wanted in zip(shape, strides, contiguous_strides(shape), strict=True)
    )


def typical(size: Size) -> int:
    if not isinstance(size, Dim):
        return size
    symbols = dims.symbols([size])
    sizes = {name: each.least + _TYPICAL_SIZE for name, each in symbols.items()}
    return int(dims.substitute(size, sizes))


def order_of_copy(shape: Shape, strides: Shape) -> Order:
    """Returns the axis order of a copy made with `order="K"`."""
    return sorted(range(len(shape)), key=lambda axis: -abs(typical(strides[axis])))


def order_of_iteration(rank: int, operands: Sequence[tuple[Shape, Shape]]) -> Order:
    """Returns the axis order in which a ufunc iterates over `operands` and lays out its result.

    An axis moves inside another if it has the smaller stride in every operand that varies along
    both.
    """
    steps = [
        [0] * (rank - len(shape))
        + [0 if dims.same(n, 1) else abs(typical(s)) for n, s in zip(shape, strides, strict=True)]
        for shape, strides in operands
    ]
    order: list[int] = []
    for axis in reversed(range(rank)):
        place = 0
        for position, inner in enumerate(order):
            votes = [each[axis] < each[inner] for each in steps if each[axis] and each[inner]]
            if not all(votes):
                break
            place = position + 1 if votes else place
        order.insert(place, axis)
    return order


def reshaped_strides(shape: Shape, strides: Shape, new: Shape) -> Shape | None:
    """Returns the strides of a view with the shape `new`, or None if NumPy would have to copy."""
    if is_contiguous(shape, strides):
        return contiguous_strides(new)
    runs: list[tuple[Size, Size]] = []  # stretches of evenly spaced elements
    for size, stride in zip(shape, strides, strict=True):
        if not dims.same(size, 1):
            joins = runs and dims.same(runs[-1][1], size * stride)
            runs.append((runs.pop()[0] * size if joins else size, stride))
    result: list[Size] = []
    left: Size = 1
    for size in reversed(new):
        if dims.same(left, 1):
            left, stride = runs.pop() if runs else (1, 1)
        left, rest = (1, 0) if dims.same(left, size) else dims.factor_out(left, size)
        if not dims.same(rest, 0):
            return None
        result.append(stride)
        stride = stride * size
    return tuple(reversed(result))


def joins_axes(shape: Shape, new: Shape) -> bool:
    """Whether a reshape does more than split axes, so that the strides decide if it is a view."""
    with_gaps = contiguous_strides(tuple(2 * size for size in shape))
    return reshaped_strides(shape, with_gaps, new) is None
