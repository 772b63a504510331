"""Finds the strides at which a rearranged array can be read where it already lies."""

from collections.abc import Callable
from typing import NamedTuple

from ferrule import dims
from ferrule.dims import Shape, Size
from ferrule.ir import Equation, Var
from ferrule.ops.shape import Reshape
from ferrule_lowering.index_maps import AffineView, view_map

VIEWS = AffineView | Reshape
Source = Callable[[Var], Equation | None]


class View(NamedTuple):
    """In elements of the dense array `base`."""

    base: Var
    shape: Shape
    strides: Shape
    offset: Size = 0


class RowView(NamedTuple):
    """How a row is found in an operand, in elements."""

    operand: int
    offset: Size
    #: A row's number has a digit for each of these strides. All but the first have a base.
    steps: Shape
    bases: Shape
    strides: Shape


def dense(x: Var) -> View:
    return View(x, x.shape, tuple(dims.product(x.shape[axis + 1 :]) for axis in range(x.ndim)))


def view_of(x: Var, source: Source) -> View:
    """Looks through as many rearrangements as strides can express."""
    chain = []
    while (equation := source(x)) and isinstance(equation.primitive, VIEWS):
        chain.append(equation)
        x = equation.operands[0]
    view = dense(x)
    for equation in reversed(chain):
        view = _rearranged(view, equation) or dense(equation.results[0])
    return view


def _rearranged(view: View, equation: Equation) -> View | None:
    (base, _, strides, offset), shape = view, equation.results[0].shape
    if isinstance(equation.primitive, AffineView):
        moved: list[Size] = [0] * len(shape)
        for stride, index in zip(strides, view_map(equation.primitive, shape), strict=True):
            offset += index.start * stride
            for axis, step in index.steps.items():
                moved[axis] += step * stride
        return View(base, shape, tuple(moved), offset)
    reshaped = _reshaped(runs(view.shape, strides), shape)
    return None if reshaped is None else View(base, shape, reshaped, offset)


def runs(shape: Shape, strides: Shape) -> list[tuple[Size, Size]]:
    """The fewest sizes and strides that visit the same elements in the same order."""
    merged: list[tuple[Size, Size]] = []
    for size, stride in zip(shape, strides, strict=True):
        if merged and dims.same(merged[-1][1], size * stride):
            merged[-1] = merged[-1][0] * size, stride
        elif not dims.same(size, 1):
            merged.append((size, stride))
    return merged


def _reshaped(left: list[tuple[Size, Size]], shape: Shape) -> Shape | None:
    """Strides for `shape`, unless one of its axes would span two runs."""
    strides: list[Size] = []
    taken: Size = 1
    for size in reversed(shape):
        strides.append(left[-1][1] * taken if left else 0)
        taken *= size
        if left and dims.same(taken, left[-1][0]):
            left, taken = left[:-1], 1
    return None if left else tuple(reversed(strides))
