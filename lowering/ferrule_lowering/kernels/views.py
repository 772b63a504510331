"""Finds the strides with which a rearranged array can be read without a copy."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ferrule import dims
from ferrule.dims import Shape, Size
from ferrule.ir import Equation, Var
from ferrule.ops.shape import Reshape
from ferrule_lowering.index_maps import AffineView, view_map

VIEWS = AffineView | Reshape
Source = Callable[[Var], Equation | None]
#: The (size, stride) pairs of one axis, outermost first. An index has a digit for each pair.
Runs = tuple[tuple[Size, Size], ...]
#: A rearrangement, and the shape of its result.
Step = tuple[VIEWS, Shape]


class View(NamedTuple):
    """A strided view of the dense array `base`. An axis merged by a reshape has several runs."""

    base: Var
    axes: tuple[Runs, ...]
    offset: Size = 0

    @property
    def shape(self) -> Shape:
        return tuple(dims.product(size for size, _ in axis) for axis in self.axes)

    def is_strided(self, first: int = 0) -> bool:
        """Returns whether every axis from `first` on has a single stride."""
        return all(len(axis) <= 1 for axis in self.axes[first:])

    @property
    def strides(self) -> Shape:
        return tuple(axis[-1][1] if axis else 0 for axis in self.axes)


class RowView(NamedTuple):
    """The position of each row in an operand, as an offset and strides in elements."""

    operand: int
    offset: Size
    #: A row number is split into mixed-radix digits. `steps` has each digit's stride, and `bases`
    #: the radix of each digit but the first.
    steps: Shape
    bases: Shape
    strides: Shape


def row_view(view: View, operand: int, leading: int) -> RowView:
    """Converts `view` to a `RowView` whose rows are numbered by the first `leading` axes."""
    digits = _merged(chain(*view.axes[:leading]))
    steps, bases = tuple(x for _, x in digits), tuple(n for n, _ in digits[1:])
    return RowView(operand, view.offset, steps, bases, view.strides[leading:])


def dense(x: Var) -> View:
    runs = ([(size, dims.product(x.shape[axis + 1 :]))] for axis, size in enumerate(x.shape))
    return View(x, tuple(map(_merged, runs)))


def view_chain(x: Var, source: Source) -> tuple[Var, list[Equation]]:
    """Returns the array that `x` is a view of, and the view equations in program order."""
    found: list[Equation] = []
    while (equation := source(x)) and isinstance(equation.primitive, VIEWS):
        found.insert(0, equation)
        x = equation.operands[0]
    return x, found


def steps_of(equations: Iterable[Equation]) -> tuple[Step, ...]:
    return tuple((x.primitive, x.results[0].shape) for x in equations)  # type: ignore[misc]


def views_of(x: Var, source: Source, later: Sequence[Step] = ()) -> Iterator[View]:
    """Yields each view that gives `x` followed by the `later` steps, fewest copies first."""
    root, equations = view_chain(x, source)
    steps = (*steps_of(equations), *later)
    for start, base in enumerate([root, *(each.results[0] for each in equations)]):
        may_be_stored = not start or base is x or isinstance(steps[start - 1][0], Reshape)
        if may_be_stored and (view := rearranged(dense(base), steps[start:])):
            yield view


def rearranged(view: View, steps: Iterable[Step]) -> View | None:
    for primitive, shape in steps:
        is_reshape = isinstance(primitive, Reshape)
        after = _reshaped(view, shape) if is_reshape else _moved(view, primitive, shape)  # type: ignore[arg-type]
        if after is None:
            return None
        view = after
    return view


def _moved(view: View, primitive: AffineView, shape: Shape) -> View | None:
    axes, offset = [_merged([(size, 0)]) for size in shape], view.offset
    for runs, size, stride, index in zip(
        view.axes, view.shape, view.strides, view_map(primitive, shape), strict=True
    ):
        offset += index.start * stride
        for axis, step in index.steps.items():
            if len(runs) <= 1:
                axes[axis] = _merged([(shape[axis], step * stride)])
            elif step == len(index.steps) == 1 and dims.same((index.start, shape[axis]), (0, size)):
                axes[axis] = runs
            else:
                return None
    return View(view.base, tuple(axes), offset)


def _merged(runs: Iterable[tuple[Size, Size]]) -> Runs:
    """Returns the fewest runs that visit the same elements in the same order."""
    merged: list[tuple[Size, Size]] = []
    for size, stride in runs:
        if merged and dims.same(merged[-1][1], size * stride):
            merged[-1] = merged[-1][0] * size, stride
        elif not dims.same(size, 1):
            merged.append((size, stride))
    return tuple(merged)


def quotient(whole: Size, part: Size) -> Size | None:
    """Returns `whole // part` if the division is known to be exact, and otherwise None."""
    if dims.same(whole, part):
        return 1
    return whole // part if dims.bounds(part)[0] > 0 and dims.same(whole % part, 0) else None


def _reshaped(view: View, shape: Shape) -> View | None:
    """Reshapes a view, or returns None, by assigning its runs to the new axes from the last.

    `taken` is the factor of the innermost remaining run that is already assigned.
    """
    left, axes = list(_merged(chain(*view.axes))), list[Runs]()
    taken: Size = 1
    for size in reversed(shape):
        own: list[tuple[Size, Size]] = []
        while len(left) > 1 and (rest := quotient(left[-1][0], taken)) is not None:
            if (more := quotient(size, rest)) is None or dims.among(more, (0, 1)):
                break
            own.insert(0, (rest, left.pop()[1] * taken))
            size, taken = more, 1
        own.insert(0, (size, left[-1][1] * taken if left else 0))
        taken *= size
        if left and dims.same(taken, left[-1][0]):
            left, taken = left[:-1], 1
        axes.insert(0, _merged(own))
    return None if left else View(view.base, tuple(axes), view.offset)
