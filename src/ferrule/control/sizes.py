"""Run-time sizes, which traced integers bind, and the checks that two such sizes are equal."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

from ferrule import dims
from ferrule.control.checks import require
from ferrule.control.loop import row_of
from ferrule.control.loop_simplify import is_cheaper_inside, rebuilt_inside
from ferrule.control.recompute import Sized
from ferrule.control.scan import scan_over
from ferrule.dims import Shape, Size
from ferrule.errors import ShapeError
from ferrule.ir import Program, Var
from ferrule.ir.dataflow import Flow, merge, separate
from ferrule.ops.base import Batched
from ferrule.ops.dynamic_slicing import DynamicSlice
from ferrule.ops.elementwise import bitwise_or, equal, minimum
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import add, select
from ferrule.ops.shape import broadcast, iota, known_value, reshape, size_value, with_lanes
from ferrule.ops.slicing import Slice
from ferrule.spec import Spec
from ferrule.trace.builder import (
    bind,
    build,
    build_open,
    enclosing_builders,
    inline,
    located,
    producer,
    unused_size_number,
)
from ferrule.trace.interpreter import specialize
from ferrule.trace.scopes import (
    OpenSize,
    escaping_names,
    free_names,
    names_in,
    ragged_error,
    ragged_names,
)
from ferrule.transforms.batch import map_lanes
from ferrule.transforms.simplify import simplify


@dataclass(frozen=True)
class WithSize(Sized):
    """Runs its body with `size` bound to the first operand, which must be within its bounds.

    `trace/scopes.py` wraps this operation around the equations that use the size.
    """

    size: Size = 0
    #: The size when the slice is not clamped, such as 4 for `x[k : k + 4]`.
    usual: Size | None = None

    @property
    def binds(self) -> str:  # type: ignore[override]
        return str(self.size)

    def infer(self, *operands: Spec) -> list[Spec]:
        if self.binds in names_in(operands):
            raise ShapeError(
                f"{self.name}: its operands {list(operands)} must not have the size that it binds "
                "in their shapes"
            )
        return super().infer(*operands)

    def reach(self, marked: Sequence[bool], flow: Flow) -> list[bool]:
        return [marked[0] or flag for flag in super().reach(marked, flow)]

    def batch(self, lanes: Size, *operands: Batched) -> list[Batched]:
        """Batches the body. If the size is mapped, the batch elements run one after another."""
        if not operands[0].mapped:
            return super().batch(lanes, *operands)
        if escaping_names(self):
            specs = [row_of(x.var) if x.mapped else x.var.spec for x in operands]
            one_lane = build(lambda *inputs: bind(self, *inputs), specs)
            return map_lanes(with_usual_results("vmap", one_lane), lanes, operands)
        mask = [operand.mapped for operand in operands]
        shared, stacks = separate([operand.var for operand in operands], mask)

        def step(_: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
            if not self.has_effect:
                return [], bind(self, *merge(shared, rows, mask))
            # Effects have their own batching rules, so run each step as a batch of one.
            value, *inputs = merge(shared, rows, mask)
            ones = [Batched(reshape(x, (1, *x.shape)), True) for x in inputs]
            inner = [
                one if flag else Batched(x, False)
                for one, x, flag in zip(ones, inputs, mask[1:], strict=True)
            ]
            results = [with_lanes(y, 1) for y in self.batch(1, Batched(value, False), *inner)]
            return [], [reshape(y, y.shape[1:]) for y in results]

        return [Batched(y, True) for y in scan_over(step, [], stacks, lanes)[1]]

    def simplify(self, value: Var, *operands: Var) -> list[Var] | None:
        if escaping_names(self):  # the builder inlines the body, which is simplified then
            return None
        if (known := known_value(value)) is not None:
            return inline(specialize(self.body, {self.binds: int(known)}), operands)
        if self.binds not in free_names(self.body):
            return inline(self.body, operands)
        if len(set(operands)) == len(operands) and not any(map(is_cheaper_inside, operands)):
            return None
        body, captured = build_open(
            lambda: inline(self.body, list(map(rebuilt_inside, operands))), []
        )
        return bind(replace(self, body=simplify(body)), value, *captured)


def bound_size(
    key: Hashable, value: Callable[[], Var], bounds: tuple[float, float], usual: Size | None
) -> Size:
    """Returns a run-time size for `value()`, within `bounds`. Equal keys share one size."""
    builders = list(enclosing_builders())
    for builder in builders:
        if key in builder.sizes_by_key:
            return builder.sizes_by_key[key]
    computed = value()
    size = builders[0].sizes_by_key[key] = dims.run_time_size(str(unused_size_number()), *bounds)
    bind(OpenSize(WithSize(Program((), (), ()), size, usual)), computed)
    return size


def _value(size: Size) -> Var:
    """Returns the value of `size`, preferring the integer it was bound to, which needs no scope."""
    opened = next(enclosing_builders()).sizes.get(str(size))
    return opened[1] if opened else size_value(size)


def _usual(size: Size) -> Size | None:
    scopes = {name: each[0] for b in enclosing_builders() for name, each in b.sizes.items()}
    usual = {name: getattr(scopes.get(name), "usual", None) for name in names_in(size)}
    known = {name: each for name, each in usual.items() if each is not None}
    return None if dims.depends_on_data(found := dims.substitute(size, known)) else found


def broadcast_size(first: Size, second: Size) -> Size:
    """Returns the size that two data-dependent sizes broadcast to, assuming they are compatible."""
    (low, high), (other_low, other_high) = dims.bounds(first), dims.bounds(second)
    if low > 1 or other_low > 1:
        return first if low > 1 else second

    def value() -> Var:
        return select(equal(_value(first), 1), _value(second), _value(first))

    usual = _usual(first) if dims.same(_usual(first), _usual(second)) else None
    bounds = min(low, other_low), max(high, other_high)
    return bound_size(("broadcast", str(first), str(second)), value, bounds, usual)


def may_be_equal(first: Size, second: Size) -> bool:
    """Whether the sizes may be equal, but one depends on data, so that a check must decide."""
    low, high = dims.bounds(first - second)
    depends = dims.depends_on_data(first) or dims.depends_on_data(second)
    return depends and not dims.same(first, second) and low <= 0 <= high


def require_equal(name: str, first: Size, second: Size) -> None:
    require(equal(_value(first), _value(second)), ShapeError, _mismatch(name, first, second))


def _mismatch(name: str, first: Size, second: Size) -> str:
    fixed = [size for size in (first, second) if not dims.depends_on_data(size)]
    if fixed:
        return f"{name}: the shapes do not match, as a slice's length is not {fixed[0]}"
    return f"{name}: the shapes do not match, as two slices differ in length"


def with_sizes(name: str, x: Var, shape: Shape, *, broadcasts: bool = False) -> Var:
    """Gives the trailing axes of `x` the sizes in `shape`, where a run-time check can decide that.

    Other mismatched axes are left for the caller to reject. With `broadcasts`, a data-dependent
    size may also be 1.
    """
    for axis, wanted in zip(reversed(range(x.ndim)), reversed(shape), strict=False):
        size = x.shape[axis]
        low, high = dims.bounds(size)
        may_stretch = broadcasts and dims.depends_on_data(size) and low <= 1 <= high
        if may_stretch and not dims.same(size, wanted):
            found = _value(size)
            fits = bitwise_or(equal(found, _value(wanted)), equal(found, 1))
            require(fits, ShapeError, _mismatch(name, size, wanted))
            x = _resized(x, axis, wanted, stretches=True)
        elif may_be_equal(size, wanted) and not (broadcasts and dims.same(size, 1)):
            require_equal(name, size, wanted)
            x = _resized(x, axis, wanted, stretches=False)
    return x


def common_size(sizes: Sequence[Size]) -> Size:
    """Picks one of several sizes that must be equal, preferring one that is not data-dependent."""
    return min(sizes, key=dims.depends_on_data)


def of_one_shape(name: str, arrays: Sequence[Var], but: int | None = None) -> list[Var]:
    """Unifies the arrays' data-dependent sizes on every axis except `but`, with run-time checks."""
    columns = zip(*(x.shape for x in arrays), strict=False)
    shape = tuple(map(common_size, columns))
    return [
        with_sizes(name, x, tuple(x.shape[a] if a == but else n for a, n in enumerate(shape)))
        if x.ndim == len(shape)
        else x
        for x in arrays
    ]


def _resized(x: Var, axis: int, size: Size, stretches: bool) -> Var:
    """Resizes one axis of `x`, staying in bounds even if the check of the size has failed.

    If `x` is a slice, this reads from the sliced array. The slice then often becomes dead code, and
    its size needs no scope.
    """
    shape, (source, starts) = (*x.shape[:axis], size, *x.shape[axis + 1 :]), _origin(x)
    if not stretches:
        return DynamicSlice(shape)(source, *starts)
    cut = [each for each in range(x.ndim) if not dims.same(x.shape[each], source.shape[each])]
    grid = shape[: max([axis, *cut]) + 1]
    indices = [iota(grid, each) for each in range(len(grid))]
    indices[axis] = minimum(indices[axis], broadcast(add(_value(x.shape[axis]), -1), grid))
    for each in cut:
        indices[each] = add(broadcast(starts[each], grid), indices[each])
    return Gather()(source, *indices)


def _origin(x: Var) -> tuple[Var, Sequence[Var]]:
    """Returns the array that `x` is a unit-stride slice of, or else `x`, and the start indices."""
    match producer(x):
        case (DynamicSlice(), [whole, *starts], _, _):
            return whole, starts
        case (Slice(corner, _, steps), [whole], _, _) if set(steps) == {1}:
            return whole, list(map(size_value, corner))
    return x, [size_value(0)] * x.ndim


def with_usual_results(name: str, program: Program) -> Program:
    """Gives ragged outputs their unclamped sizes, so that they can be stacked or merged.

    A slice that was clamped then fails a run-time check.
    """
    if not (ragged := ragged_names(program)):
        return program
    location = program.equations[-1].location

    def usual(size: Size) -> Size:
        if (found := size if ragged.isdisjoint(names_in(size)) else _usual(size)) is None:
            raise ragged_error(name, location)
        return found

    def fixed(*inputs: Var) -> list[Var]:
        outputs = inline(program, inputs)
        with located(location):
            return [with_sizes(name, y, tuple(map(usual, y.shape))) for y in outputs]

    return replace(build(fixed, program.input_specs), signature=program.signature)
